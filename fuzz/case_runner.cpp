#include "fuzz/case_runner.h"

#include <xxhash.h>
#include "results/timing.h"

namespace tosafuzz::fuzz {
namespace {

using Clock = std::chrono::steady_clock;
using targets::Reply;
using triage::Kind;

uint64_t mix(uint64_t hash, ByteView bytes) { return XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash); }

using results::seconds_since;

void keep(const triage::Investigation& investigation, Record& record) {
  if (investigation.finding.outcome.failed()) {
    record.investigation = investigation;
    // The worker's target may be in the state that causes the failure.
    if (investigation.finding.outcome.repeats.is_flaky()) targets::retire_worker();
  } else {
    record.outcome = investigation.finding.outcome;
  }
}

}  // namespace

FuzzCase CaseRunner::case_at(uint64_t position) const {
  const targets::Target& target = *campaign_.targets[campaign_.target_index(position)];
  if (position < earlier_.size()) {
    if (std::optional<FuzzCase> kept = kept_case(target, campaign_.generator, earlier_[position])) {
      return std::move(*kept);
    }
  }
  return make_case(target, campaign_.generator, campaign_.shard.number_at(position), feedback_for_(position));
}

triage::Outcome CaseRunner::first_outcome(FuzzCase& made, bool isolated) const {
  if (!isolated) return judge_widely(*made.target, made.test, made.more_inputs);
  targets::allow_more_time(targets::kAnyTime);
  return judge_in_worker(*made.target, made.test, kernels::Path::kVector, campaign_.limits);
}

std::string CaseRunner::run(uint64_t position) { return formats::pack(run(position, std::nullopt)); }

Record CaseRunner::run(uint64_t position, const std::optional<triage::Outcome>& death) {
  const bool isolated = death.has_value();
  const Clock::time_point start = Clock::now();
  const Feedback& feedback = feedback_for_(position);
  FuzzCase made = case_at(position);
  Record record{first_outcome(made, isolated), made.test.operator_count()};
  if (death && record.outcome.kind == Kind::kAgreed) {
    record.outcome = *death;
    record.outcome.repeats = {.runs = 1};
  }
  note_edges(made, feedback.code.at(campaign_.target_index(position)), isolated, record);
  const targets::CpuTime now = targets::cpu_time();
  // An isolated case runs in a child worker, whose CPU time would count as an external tool's.
  if (!isolated) record.cpu = {now.own - accounted_.own, now.others - accounted_.others};
  const bool has_failed = record.outcome.failed();
  if (made.target->npu() != nullptr) record.npu = made.target->npu()->name;
  if (made.test.broken_rule.empty()) {
    place_valid(made, feedback, isolated, record);
  } else if (record.outcome.failed()) {
    keep(investigate_negative(*made.target, made.test, record.outcome, triage_options(feedback, {campaign_.limits})),
         record);
  }
  record.hash = mix(static_cast<uint64_t>(record.outcome.kind), as_bytes(made.target->name()));
  record.hash = made.test.broken_rule.empty() ? record.hash : mix(record.hash, as_bytes(made.test.broken_rule));
  for (const tosa::Tensor& output : made.test.expected) record.hash = mix(record.hash, output.bytes());
  record.seconds = seconds_since(start);
  accounted_ = has_failed ? targets::cpu_time() : now;
  return record;
}

/// A process takes some edges only in its first runs, and others only with some addresses. So a case is run twice more,
/// and is kept only for the edges that both of those runs take.
void CaseRunner::note_edges(const FuzzCase& made, const CodeCoverage& so_far, bool isolated, Record& record) const {
  const std::vector<targets::Edge> edges = std::exchange(record.outcome.code.edges, {});
  record.module = record.outcome.code.module;
  record.new_edges = so_far.reached.lacking(edges);
  if (!campaign_.generator.uses_edges || campaign_.generator.invalid || isolated ||
      record.outcome.kind != Kind::kAgreed || so_far.steady.lacking(edges).empty()) {
    return;
  }
  const auto run_again = [&] { return judge(*made.target, made.test, kernels::Path::kVector).code.edges; };
  record.steady_edges = so_far.steady.lacking(run_again());
  if (record.steady_edges.empty()) return;
  EdgeSet third;
  third.add(run_again());
  std::erase_if(record.steady_edges, [&](targets::Edge edge) { return !third.contains(edge); });
  record.kept_folder = made.folder;
  if (!record.steady_edges.empty() && made.folder.empty()) record.kept = {made.test, made.options_seed};
}

void CaseRunner::place_valid(const FuzzCase& made, const Feedback& feedback, bool isolated, Record& record) const {
  record.coverage = {made.style, {}, record.outcome.modes, record.outcome.kind != Kind::kSkipped, made.layer_features};
  if (made.layer_features.empty()) record.coverage.features = generators::features_of(made.test.graph);
  const std::vector<triage::TriggerIndex> guilty =
      record.outcome.failed() ? find_group(made, feedback, isolated, record) : std::vector<triage::TriggerIndex>();
  // A failure that only its reduction ties to a group counts against the group's triggers too.
  const std::optional<size_t> reduced_to = record.investigation ? record.investigation->group : std::nullopt;
  for (const triage::TriggerIndex at : triggers_in(feedback.groups, *made.target, made.test)) {
    const bool is_guilty = std::ranges::count(guilty, at) > 0 || at.finding == reduced_to;
    record.triggers.push_back({at.finding, at.trigger, is_guilty ? 1U : 0U});
  }
}

triage::TriageOptions CaseRunner::triage_options(const Feedback& feedback,
                                                 const triage::ReductionRunner::Settings& trials) const {
  return {trials,          campaign_.targets,   campaign_.last_good, campaign_.last_good_name,
          feedback.groups, feedback.known_count};
}

/// Runs the case once more in this worker, which tells a failure that comes at random from one that comes from the
/// target's state, and notes the former in `seen`. Returns the group of such failures, if there is one.
std::optional<size_t> CaseRunner::flaky_group(const FuzzCase& made, const Feedback& feedback, bool isolated,
                                              triage::Outcome& seen) const {
  const auto group_for = [&](bool needs_earlier_calls) -> std::optional<size_t> {
    triage::Finding finding{.key = flaky_key(*made.target, made.test, seen.kind, needs_earlier_calls),
                            .target = made.target->name(),
                            .signatures = {signature_of(seen)}};
    finding.signatures.front().is_off_by_one = false;
    const size_t index = group_of(finding, feedback.groups, feedback.known_count);
    return index < feedback.groups.size() ? std::optional(index) : std::nullopt;
  };
  const auto fails = [&](bool in_fresh_worker) {
    targets::allow_more_time(in_fresh_worker ? targets::kAnyTime : std::chrono::milliseconds(0));
    return (in_fresh_worker ? judge_in_worker(*made.target, made.test, kernels::Path::kVector, campaign_.limits)
                            : judge(*made.target, made.test, kernels::Path::kVector))
        .failed();
  };
  const std::optional<size_t> random = group_for(false);
  const std::optional<size_t> stateful = group_for(true);
  if (!random && !stateful) return std::nullopt;
  if (seen.repeats.is_flaky() || !fails(isolated)) {
    seen.repeats = {.runs = 1};
    return random;
  }
  if (!stateful || fails(/*in_fresh_worker=*/true)) return std::nullopt;
  targets::retire_worker();
  return stateful;
}

std::vector<triage::TriggerIndex> CaseRunner::find_group(FuzzCase made, const Feedback& feedback, bool isolated,
                                                         Record& record) const {
  if (const std::optional<triage::Explanation> same =
          explain_by_stack(feedback.groups, *made.target, made.test, record.outcome)) {
    record.group = static_cast<int64_t>(same->finding.value_or(0));
    return same->guilty;
  }
  const triage::ReductionRunner::Settings trials{campaign_.limits, isolated, out_of_time_};
  triage::Outcome seen = record.outcome;
  if (const std::optional<size_t> group = explain_by_pass(feedback.groups, made.target, made.test, seen, trials)) {
    record.group = static_cast<int64_t>(*group);
    return {};
  }
  triage::Explanation explanation = explain(feedback.groups, *made.target, made.test, seen, trials);
  if (!explanation.finding) explanation.finding = flaky_group(made, feedback, isolated, seen);
  if (explanation.finding) {
    record.group = static_cast<int64_t>(*explanation.finding);
    return std::move(explanation.guilty);
  }
  const Clock::time_point start = Clock::now();
  const triage::TriageOptions options = triage_options(feedback, trials);
  keep(explanation.rest ? investigate(made.target, *explanation.rest, explanation.rest_outcome, options)
                        : investigate(made.target, made.test, seen, options),
       record);
  record.reduction_seconds = seconds_since(start);
  return std::move(explanation.guilty);
}

Record CaseRunner::record_of(uint64_t position, const Reply& reply) {
  if (reply.status == Reply::Status::kAnswered) return formats::unpack<Record>(reply.text);
  // The generator may be what killed the worker. Test it alone in a fresh worker, so that the target is not blamed.
  const Reply generated = run_in_fresh_worker([&] { return case_at(position).target->name(); }, campaign_.limits);
  if (generated.status != Reply::Status::kAnswered) return {{Kind::kSkipped, {}, "tosafuzz's generator failed"}};
  const Reply again = run_in_fresh_worker([&] { return formats::pack(run(position, triage::outcome_of_death(reply))); },
                                          campaign_.limits);
  if (again.status != Reply::Status::kAnswered) return {{Kind::kSkipped, {}, "tosafuzz's triage failed"}};
  return formats::unpack<Record>(again.text);
}

}  // namespace tosafuzz::fuzz
