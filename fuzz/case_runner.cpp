#include "fuzz/case_runner.h"

#include <xxhash.h>

#include "formats/json.h"
#include "fuzz/packing.h"

namespace tosafuzz::fuzz {
namespace {

using Clock = std::chrono::steady_clock;
using targets::Reply;
using triage::Kind;

uint64_t mix(uint64_t hash, ByteView bytes) { return XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash); }

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

/// With a Packer or an Unpacker. The outcome has no more than this by now.
void transfer_record(auto& archive, auto& r) {
  archive(r.outcome.kind, r.outcome.stage, r.outcome.reason, r.operators, r.hash, r.npu, r.triggers, r.group, r.seconds,
          r.reduction_seconds, r.cpu);
}

std::string pack_record(const Record& record) {
  Packer packer;
  transfer_record(packer, record);
  pack_visit(packer, record.visit);
  const bool has_news = !record.new_triggers.empty() || !record.investigation.is_null();
  packer(has_news ? formats::to_cbor(nlohmann::json::array({record.new_triggers, record.investigation})) : "");
  return std::string(as_text(std::move(packer).finish()));
}

Record unpack_record(std::string_view packed) {
  Unpacker unpacker(as_bytes(packed));
  Record record;
  transfer_record(unpacker, record);
  record.visit = unpack_visit(unpacker);
  if (const auto text = unpacker.take<std::string>(); !text.empty()) {
    nlohmann::json news = formats::from_cbor(text);
    news.at(0).get_to(record.new_triggers);
    record.investigation = std::move(news.at(1));
  }
  return record;
}

void keep(const triage::Investigation& investigation, Record& record) {
  if (investigation.finding.outcome.failed()) {
    record.investigation = investigation;
  } else {
    record.outcome = investigation.finding.outcome;
  }
}

}  // namespace

FuzzCase CaseRunner::trial(uint64_t position) const {
  return make_case(*campaign_.targets[campaign_.target_index(position)], campaign_.generator,
                   campaign_.shard.number_at(position), feedback_for_(position));
}

/// Only agreement is taken from a batch. Anything else is run again alone, so that no result depends on which cases
/// happened to share one.
void CaseRunner::run_batch(std::span<const uint64_t> positions) {
  const Clock::time_point start = Clock::now();
  for (size_t index = 0; index < campaign_.targets.size() && !campaign_.generator.invalid; ++index) {
    const targets::Target& target = *campaign_.targets[index];
    std::vector<uint64_t> own(positions.begin(), positions.end());
    std::erase_if(own, [&](uint64_t position) { return campaign_.target_index(position) != index; });
    if (!target.runs_batches() || own.size() < 2) continue;

    std::vector<FuzzCase> trials(own.size());
    std::ranges::transform(own, trials.begin(), [&](uint64_t position) { return trial(position); });
    std::vector<targets::Target::Member> members;
    members.reserve(trials.size());
    for (const FuzzCase& t : trials) members.push_back({*t.target, {t.test.graph, t.test.inputs}});
    const std::vector<std::optional<targets::Execution>> results = target.run_batch(members);
    for (size_t i = 0; i < results.size(); ++i) {
      const std::optional<targets::Execution>& result = results[i];
      if (!result) continue;
      triage::Outcome outcome = judge_widely(*trials[i].target, trials[i].test, *result, trials[i].more_inputs);
      if (outcome.kind == Kind::kAgreed) agreed_.emplace(own[i], std::move(outcome));
    }
  }
  batch_seconds_ = seconds_since(start);
}

triage::Outcome CaseRunner::first_outcome(uint64_t position, FuzzCase& t, bool isolated) {
  if (auto seen = agreed_.extract(position)) return std::move(seen.mapped());
  if (!isolated) return judge_widely(*t.target, t.test, t.more_inputs);
  targets::allow_more_time(targets::kAnyTime);
  return judge_in_worker(*t.target, t.test, kernels::Path::kVector, campaign_.limits);
}

std::string CaseRunner::examine(uint64_t position) { return pack_record(examine(position, /*isolated=*/false)); }

Record CaseRunner::examine(uint64_t position, bool isolated) {
  const Clock::time_point start = Clock::now();
  const Feedback& feedback = feedback_for_(position);
  FuzzCase t = trial(position);
  Record record{first_outcome(position, t, isolated), t.test.operator_count()};
  const targets::CpuTime now = targets::cpu_time();
  // Isolated, the case has run in a further worker, which would count as another program.
  if (!isolated) record.cpu = {now.own - accounted_.own, now.others - accounted_.others};
  const bool has_failed = record.outcome.failed();
  if (t.target->npu() != nullptr) record.npu = t.target->npu()->name;
  if (t.test.is_network()) {
    if (record.outcome.failed()) find_group(t, feedback, isolated, record);
  } else if (t.test.broken_rule.empty()) {
    place_valid(t, feedback, isolated, record);
  } else if (record.outcome.failed()) {
    keep(investigate_negative(*t.target, t.test, record.outcome, options(feedback, {campaign_.limits})), record);
  }
  record.hash = mix(static_cast<uint64_t>(record.outcome.kind), as_bytes(t.target->name()));
  record.hash = t.test.broken_rule.empty() ? record.hash : mix(record.hash, as_bytes(t.test.broken_rule));
  for (const tosa::Tensor& output : t.test.expected) record.hash = mix(record.hash, output.bytes());
  record.outcome = {record.outcome.kind, record.outcome.stage, record.outcome.reason};
  record.seconds = seconds_since(start) + std::exchange(batch_seconds_, 0);
  accounted_ = has_failed ? targets::cpu_time() : now;
  return record;
}

void CaseRunner::place_valid(const FuzzCase& t, const Feedback& feedback, bool isolated, Record& record) const {
  record.visit = {t.style, generators::features_of(t.test.graph), record.outcome.modes,
                  record.outcome.kind != Kind::kSkipped};
  const std::vector<triage::TriggerIndex> guilty =
      record.outcome.failed() ? find_group(t, feedback, isolated, record) : std::vector<triage::TriggerIndex>();
  for (const triage::TriggerIndex at : triggers_in(feedback.groups, *t.target, t.test.graph)) {
    record.triggers.push_back({at.finding, at.trigger, static_cast<size_t>(std::ranges::count(guilty, at))});
  }
}

triage::TriageOptions CaseRunner::options(const Feedback& feedback,
                                          const triage::ReductionRunner::Settings& probing) const {
  return {probing, campaign_.targets, [&feedback](const triage::Finding& each) {
            return feedback.would_store(group_of(each, feedback.groups), each);
          }};
}

std::vector<triage::TriggerIndex> CaseRunner::find_group(const FuzzCase& t, const Feedback& feedback, bool isolated,
                                                         Record& record) const {
  const triage::ReductionRunner::Settings probing{campaign_.limits, isolated, out_of_time_};
  triage::Explanation explanation = explain(feedback.groups, *t.target, t.test, record.outcome, probing);
  if (explanation.finding) {
    record.group = static_cast<int64_t>(*explanation.finding);
    return std::move(explanation.guilty);
  }
  const Clock::time_point start = Clock::now();
  reduce(t.target, explanation.rest, feedback, probing, record);
  record.reduction_seconds = seconds_since(start);
  return std::move(explanation.guilty);
}

void CaseRunner::reduce(const targets::TargetPtr& target, const triage::TestCase& test, const Feedback& feedback,
                        const triage::ReductionRunner::Settings& probing, Record& record) const {
  const triage::Recognition quick = recognise(feedback.groups, target, test, probing);
  if (quick.finding && !feedback.would_store(*quick.finding, quick.seen)) {
    record.group = static_cast<int64_t>(*quick.finding);
    record.new_triggers = quick.seen.triggers;
    return;
  }
  triage::Investigation investigation = investigate(quick.target, quick.test, options(feedback, probing));
  // The quick reduction may have leant on what the target's process had seen before.
  if (!investigation.finding.outcome.failed()) investigation = investigate(target, test, options(feedback, probing));
  keep(investigation, record);
}

Record CaseRunner::record_of(uint64_t position, const Reply& reply) {
  if (reply.status == Reply::Status::kAnswered) return unpack_record(reply.text);
  // The worker also made the case. Do not blame the target for that, nor risk this process on it.
  const Reply made = run_in_fresh_worker([&] { return trial(position).target->name(); }, campaign_.limits);
  if (made.status != Reply::Status::kAnswered) return {{Kind::kSkipped, {}, "tosafuzz's generator failed"}};
  const Reply again =
      run_in_fresh_worker([&] { return pack_record(examine(position, /*isolated=*/true)); }, campaign_.limits);
  if (again.status != Reply::Status::kAnswered) return {{Kind::kSkipped, {}, "tosafuzz's triage failed"}};
  Record record = unpack_record(again.text);
  if (record.outcome.kind == Kind::kAgreed) record.outcome = triage::not_repeated();
  return record;
}

}  // namespace tosafuzz::fuzz
