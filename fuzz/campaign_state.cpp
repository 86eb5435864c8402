#include "fuzz/campaign_state.h"

#include <bit>

#include "fuzz/checkpoint.h"

namespace tosafuzz::reports {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StageCounts, cases, by_operators, stopped_because)

}  // namespace tosafuzz::reports

namespace tosafuzz::fuzz {
namespace {

/// The last count of cases up to `count` at which the feedback is brought up to date. Early steps are short, since that
/// is when most groups are new.
uint64_t last_update(uint64_t count) {
  const uint64_t step = std::clamp<uint64_t>(std::bit_floor(count) / 8, 8, 4096);
  return count / step * step;
}

/// The members of a Summary that a checkpoint holds.
auto counts_in(auto& s) {
  return std::tie(s.cases, s.compared, s.failures, s.seconds, s.skipped, s.failed, s.stages, s.digest, s.timing.total,
                  s.timing.known, s.timing.reductions, s.timing.first_seen, s.timing.worker_cpu, s.timing.tool_cpu,
                  s.timing.campaign_cpu);
}

}  // namespace

uint64_t cases_behind(uint64_t position) { return last_update(position - std::min<uint64_t>(position / 4, 16384)); }

CampaignState::CampaignState(const Campaign& campaign, std::vector<KnownFault> known, double checking_seconds)
    : campaign_(campaign), groups_(std::move(known), campaign.out) {
  describe_campaign();
  summary_.timing = {checking_seconds, checking_seconds};
  update_feedback();
}

CampaignState::CampaignState(const Campaign& campaign, const nlohmann::json& packed)
    : campaign_(campaign),
      groups_(Groups::unpack(packed.at("groups"), campaign.out)),
      coverage_(packed.at("coverage").get<decltype(coverage_)>()),
      covered_(packed.at("covered").get<decltype(covered_)>()) {
  describe_campaign();
  for (const nlohmann::json& each : packed.at("feedback")) {
    feedback_[each.at(0)] = each.at(1).get_binary();
  }
  size_t next = 0;
  std::apply([&](auto&... members) { (packed.at("counts").at(next++).get_to(members), ...); }, counts_in(summary_));
}

nlohmann::json CampaignState::pack() const {
  nlohmann::json json{
      {"groups", groups_.pack()}, {"coverage", coverage_}, {"covered", covered_}, {"counts", counts_in(summary_)}};
  for (const auto& [count, feedback] : feedback_) {
    json["feedback"].push_back({count, nlohmann::json::binary(feedback)});
  }
  return json;
}

void CampaignState::describe_campaign() {
  summary_.seed = campaign_.generator.seed;
  summary_.shard = campaign_.shard;
  summary_.fail_on = campaign_.fail_on;
  summary_.campaign = campaign_id(campaign_, groups_.known());
  for (const targets::TargetPtr& target : campaign_.targets) {
    summary_.targets.push_back(target->name());
    summary_.releases.push_back(target->version());
  }
}

void CampaignState::update_feedback() {
  Bytes& packed = feedback_[summary_.cases] =
      nlohmann::json::to_cbor({triage::pack_findings(groups_.all()), coverage_});
  packed.shrink_to_fit();
  feedback_.erase(feedback_.begin(), feedback_.find(cases_behind(summary_.cases)));
}

const Feedback& CampaignState::feedback_for(uint64_t position) const {
  const uint64_t count = cases_behind(position);
  if (!unpacked_ || unpacked_->first != count) {
    unpacked_.reset();
    const nlohmann::json packed = nlohmann::json::from_cbor(feedback_.at(count));
    unpacked_.emplace(count, Feedback{triage::unpack_findings(packed.at(0)), groups_.known_count(), packed.at(1)});
  }
  return unpacked_->second;
}

void CampaignState::settle(const Record& record, double seconds) {
  place(record);
  if (!record.visit.features.empty()) cover(record);
  count(record);
  summary_.seconds = seconds;
  if (std::cmp_equal(last_update(summary_.cases), summary_.cases)) update_feedback();
}

void CampaignState::place(const Record& record) {
  for (const auto& [finding, index, guilty] : record.triggers) {
    triage::Trigger& trigger = groups_.trigger({finding, index});
    ++trigger.met;
    trigger.guilty += static_cast<int64_t>(guilty);
  }
  int64_t group = record.group;
  Timing& timing = summary_.timing;
  if (!record.investigation.is_null()) {
    triage::Investigation investigation = record.investigation;
    investigation.finding.seed = summary_.seed;
    investigation.finding.case_number = campaign_.shard.number_at(summary_.cases);
    investigation.finding.original_operators = record.operators;
    const size_t before = groups_.all().size();
    group = static_cast<int64_t>(groups_.place(investigation));
    if (groups_.all().size() > before) timing.first_seen[groups_.all().back().name] = timing.total;
  }
  for (const triage::Trigger& trigger : record.new_triggers) groups_.learn(group, trigger);
  if (record.reduction_seconds > 0) timing.reductions.push_back(record.reduction_seconds);
  if (group >= 0) groups_.count(group, record.npu);
  timing.total += record.seconds;
  timing.worker_cpu += record.cpu.own;
  timing.tool_cpu += record.cpu.others;
  if (group >= 0 && std::cmp_less(group, groups_.known_count())) timing.known += record.seconds;
}

targets::TargetPtr CampaignState::target_of(const std::pair<size_t, std::string>& index_and_npu) const {
  const auto& [index, npu] = index_and_npu;
  return npu.empty() ? campaign_.targets[index] : campaign_.targets[index]->on(npu_sim::npu_named(npu));
}

void CampaignState::cover(const Record& record) {
  const std::pair where(campaign_.target_index(summary_.cases), record.npu);
  const auto [entry, is_new] = coverage_names_.try_emplace(where);
  if (is_new) {
    entry->second = Coverage::name_for(*target_of(where));
    covered_.emplace(entry->second, where);
  }
  coverage_[entry->second].add(record.visit);
}

void CampaignState::count(const Record& record) {
  using triage::Kind;
  const triage::Outcome& outcome = record.outcome;
  ++summary_.cases;
  summary_.digest = formats::derive_seed(summary_.digest, record.hash);
  ++(outcome.kind == Kind::kSkipped ? summary_.skipped[outcome.reason] : summary_.compared);
  if (outcome.failed()) {
    ++summary_.failures;
    ++summary_.failed[std::string(name_of(outcome.kind))];
  }
  if (outcome.kind == Kind::kAgreed || outcome.kind == Kind::kWrongResult || outcome.kind == Kind::kHazard) {
    StageCounts& stage = summary_.stages[outcome.stage];
    ++stage.cases;
    ++stage.by_operators[record.operators];
    if (!outcome.reason.empty()) ++stage.stopped_because[outcome.reason];
  }
}

Summary CampaignState::summary_so_far() const {
  Summary summary = summary_;
  summary.interrupted = true;
  summary.findings = groups_.new_findings();
  summary.known = groups_.known();
  return summary;
}

Summary CampaignState::finish() {
  groups_.finish();
  Summary summary = summary_so_far();
  for (const auto& [name, where] : covered_) {
    summary.coverage[name] = coverage_[name].reaches(*target_of(where), campaign_.generator.scope);
  }
  return summary;
}

}  // namespace tosafuzz::fuzz
