#include "fuzz/campaign_state.h"

#include <bit>

#include "formats/file.h"
#include "fuzz/checkpoint.h"

namespace tosafuzz::fuzz {
namespace {

/// Rounds a case count down to the last feedback update. Updates are frequent early on, when most groups are new.
uint64_t last_update(uint64_t count) {
  const uint64_t step = std::clamp<uint64_t>(std::bit_floor(count) / 8, 8, 4096);
  return count / step * step;
}

}  // namespace

uint64_t cases_behind(uint64_t position) { return last_update(position - std::min<uint64_t>(position / 4, 16384)); }

CampaignState::CampaignState(const Campaign& campaign, std::span<const results::KnownFault> known,
                             const Retries& retries)
    : campaign_(campaign), findings_(campaign.out, known, retries.results), code_(campaign.targets.size()) {
  if (campaign.generator.uses_edges && !campaign.generator.invalid && !campaign.store.empty()) {
    const auto folder = kept_folder_in(std::filesystem::absolute(campaign.store), *campaign.targets.front(),
                                       *campaign.generator.source);
    if (formats::is_folder(folder)) std::ranges::copy(tosa::find_cases(folder), std::back_inserter(earlier_kept_));
  }
  counts_.timing.total = counts_.timing.known = retries.seconds;
  update_feedback();
}

CampaignState::CampaignState(const Campaign& campaign, std::string_view packed)
    : campaign_(campaign), findings_(campaign.out) {
  formats::unpack_into(packed, *this);
}

std::string CampaignState::pack() const { return formats::pack(*this); }

void CampaignState::update_feedback() {
  // A trigger also matches the cases of new faults, so known ones are avoided only once they cost time. Steering then
  // stays on: feedback lags, so switching it off would let thousands of failures through.
  const results::Groups& groups = findings_.groups();
  int64_t known_failures = 0;
  for (size_t i = 0; i < groups.known_count(); ++i) known_failures += groups.all()[i].count;
  avoids_known_ = avoids_known_ || known_failures > 10 + counts_.cases / 100;
  // Pack the members of a Feedback directly, since building one would be a large copy.
  std::string& packed = feedback_[counts_.cases] =
      formats::pack(groups.all(), groups.known_count(), coverage_, avoids_known_, code_, kept_);
  packed.shrink_to_fit();
  feedback_.erase(feedback_.begin(), feedback_.find(cases_behind(counts_.cases)));
}

const Feedback& CampaignState::feedback_for(uint64_t position) const {
  const uint64_t count = cases_behind(position);
  if (!unpacked_ || unpacked_->first != count) {
    formats::unpack_into(feedback_.at(count), unpacked_.emplace(count, Feedback()).second);
  }
  return unpacked_->second;
}

void CampaignState::add(const Record& record, double seconds) {
  place(record);
  if (!record.coverage.features.empty() || !record.coverage.layer_features.empty()) cover(record);
  cover_code(record);
  count(record);
  counts_.seconds = seconds;
  if (std::cmp_equal(last_update(counts_.cases), counts_.cases)) update_feedback();
}

void CampaignState::place(const Record& record) {
  results::Groups& groups = findings_.groups();
  for (const auto& [finding, index, guilty] : record.triggers) {
    triage::Trigger& trigger = groups.trigger(finding, index);
    ++trigger.met;
    trigger.guilty += static_cast<int64_t>(guilty);
  }
  int64_t group = record.group;
  results::Timing& timing = counts_.timing;
  const int64_t variants_before = findings_.new_variant_count();
  if (record.investigation) {
    triage::Investigation investigation = *record.investigation;
    investigation.finding.seed = campaign_.generator.seed;
    investigation.finding.case_number = campaign_.shard.number_at(counts_.cases);
    investigation.finding.original_operators = record.operators;
    if (!campaign_.builds.empty()) {
      investigation.finding.build = campaign_.builds[campaign_.target_index(counts_.cases)].name;
    }
    const size_t before = groups.all().size();
    group = static_cast<int64_t>(findings_.place(std::move(investigation)));
    if (groups.all().size() > before) timing.first_seen[groups.all().back().name] = timing.total;
  }
  if (group >= 0) {
    triage::Finding failure;
    if (!record.npu.empty()) failure.npus.insert(record.npu);
    groups.join(group, failure);
  }
  if (record.reduction_seconds > 0) timing.reductions.push_back(record.reduction_seconds);
  timing.total += record.seconds;
  timing.worker_cpu += record.cpu.own;
  timing.tool_cpu += record.cpu.others;
  if (group >= 0 && std::cmp_less(group, groups.known_count())) {
    (findings_.new_variant_count() > variants_before ? timing.new_variants : timing.known) += record.seconds;
  }
}

targets::TargetPtr CampaignState::target_of(const TargetOnNpu& where) const {
  const auto& [index, npu] = where;
  return npu.empty() ? campaign_.targets[index] : campaign_.targets[index]->on(npu_sim::npu_named(npu));
}

void CampaignState::cover(const Record& record) {
  const std::pair where(campaign_.target_index(counts_.cases), record.npu);
  const auto [entry, is_new] = coverage_names_.try_emplace(where);
  if (is_new) {
    entry->second = Coverage::name_for(*target_of(where), *campaign_.generator.source);
    covered_.emplace(entry->second, where);
  }
  coverage_[entry->second].add(record.coverage);
}

void CampaignState::cover_code(const Record& record) {
  if (record.module.empty()) return;
  const size_t index = campaign_.target_index(counts_.cases);
  CodeCoverage& code = code_.at(index);
  code.module = record.module;
  code.reached.add(record.new_edges);
  if (!code.steady.add(record.steady_edges)) return;
  const auto folder =
      kept_folder_in(std::filesystem::absolute(campaign_.out), *campaign_.targets[index], *campaign_.generator.source);
  kept_.push_back(record.kept ? save_kept(folder, *record.kept).string() : record.kept_folder);
}

void CampaignState::count(const Record& record) {
  using triage::Kind;
  const triage::Outcome& outcome = record.outcome;
  ++counts_.cases;
  digest_ = formats::derive_seed(digest_, record.hash);
  ++(outcome.kind == Kind::kSkipped ? counts_.skipped[outcome.reason] : counts_.compared);
  if (outcome.failed()) ++counts_.failed[std::string(name_of(outcome.kind))];
  if (outcome.kind == Kind::kAgreed || outcome.kind == Kind::kWrongResult || outcome.kind == Kind::kHazard) {
    results::StageCounts& stage = counts_.stages[outcome.stage];
    ++stage.cases;
    ++stage.by_operators[record.operators];
    if (!outcome.reason.empty()) ++stage.stopped_because[outcome.reason];
  }
}

results::Summary CampaignState::summary(bool interrupted) const {
  results::Summary summary = counts_;
  summary.probable_fails = campaign_.probable_fails;
  summary.findings = findings_.groups().findings();
  summary.known = findings_.known();
  summary.new_variants = findings_.new_variants();
  results::Shard& shard = summary.shards.emplace_back(results::Shard{
      campaign_id(campaign_, summary.known), campaign_.generator.seed, static_cast<int64_t>(campaign_.shard.index),
      static_cast<int64_t>(campaign_.shard.count), counts_.cases, fmt::format("{:016x}", digest_), interrupted});
  for (const targets::TargetPtr& target : campaign_.targets) {
    shard.targets.push_back(target->name());
    shard.releases.push_back(target->version());
  }
  for (const targets::Build& build : campaign_.builds) shard.builds.push_back(build.name);
  shard.hide_folders();
  summary.targets = shard.targets;
  return summary;
}

results::Summary CampaignState::finish(bool interrupted) {
  results::Summary whole = summary(interrupted);
  whole.timing.ended = results::utc_text(std::time(nullptr));
  for (const auto& [name, where] : covered_) {
    whole.coverage[name] =
        coverage_[name].reaches(*target_of(where), *campaign_.generator.source, campaign_.generator.scope);
  }
  // Of several builds of one program, the first gives the lines.
  for (size_t i = 0; i < code_.size(); ++i) {
    const targets::Target& target = *campaign_.targets[i];
    const std::string name = target.backend().name + std::string(results::kSourceEnding);
    if (code_[i].module.empty() || whole.coverage.contains(name)) continue;
    // The module may be gone by now, which must not cost the campaign its other results.
    if (auto lines = attempt([&] { return code_[i].lines(target.info().source_scope); })) whole.coverage[name] = *lines;
  }
  return whole;
}

}  // namespace tosafuzz::fuzz
