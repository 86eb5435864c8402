#include "fuzz/replay.h"

#include "formats/archive.h"
#include "formats/file.h"
#include "frontends/sources/source.h"
#include "generators/data.h"
#include "oracle/oracle.h"
#include "tosa/verifier.h"
#include "triage/baseline.h"
#include "triage/bug_report.h"
#include "triage/compare.h"
#include "triage/confirmation.h"
#include "triage/recognition.h"
#include "triage/repeats.h"

namespace tosafuzz::fuzz {
namespace {

using triage::Kind;
using triage::Outcome;

Outcome oracle_disagrees(std::string detail) { return {Kind::kWrongResult, "oracle", {}, std::move(detail)}; }

/// Returns the outcome of a case that the oracle finds invalid, unpredictable or unsupported.
Outcome outcome_of_verdict(const Error& verdict, bool expected_failure) {
  if (verdict.kind() == ErrorKind::kUnsupported) return {Kind::kSkipped, {}, verdict.label(), verdict.message()};
  if (verdict.kind() != ErrorKind::kInvalid && verdict.kind() != ErrorKind::kUnpredictable) throw Error(verdict);
  if (expected_failure) return {Kind::kAgreed, "oracle"};
  return {Kind::kSkipped,
          {},
          verdict.kind() == ErrorKind::kInvalid ? "an invalid graph" : "an unpredictable result",
          verdict.message()};
}

Outcome replay_case(frontends::Model stored, const Judge& judge) {
  const Result<void> verdict = tosa::verify(stored.graph);
  if (!verdict && !(stored.expected_failure && stored.has_all_inputs())) {
    return outcome_of_verdict(verdict.error(), stored.expected_failure);
  }
  const bool has_expected = stored.expected_count() > 0;
  if (has_expected && !stored.has_all_inputs()) {
    fail(ErrorKind::kBadInput, "the case has expected outputs, but not all of its inputs");
  }
  triage::TestCase test{
      {stored.graph, generators::complete_inputs(stored, 0)}, std::move(stored.source), stored.compliance};

  Result<std::vector<tosa::Tensor>> outputs = oracle::run(test.graph, test.inputs);
  if (!outputs && stored.expected_failure && outputs.error().kind() == ErrorKind::kInvalid) {
    test.broken_rule = outputs.error().label();
    return judge(test);
  }
  if (!outputs) {
    Outcome outcome = outcome_of_verdict(outputs.error(), stored.expected_failure);
    if (!has_expected || stored.expected_failure || outputs.error().kind() == ErrorKind::kUnsupported) return outcome;
    return oracle_disagrees("the case has expected outputs, but the oracle gives none: " + outcome.detail);
  }
  if (stored.expected_failure) return oracle_disagrees("the case expects a failure, but the oracle calls it valid");
  test.expected = std::move(*outputs);
  const auto flaw = attempt([&] { return triage::flaw_in_files(test.reference(), stored.expected); });
  if (!flaw) return outcome_of_verdict(flaw.error(), false);
  if (const std::optional<std::string>& text = *flaw) {
    return oracle_disagrees(text->starts_with("output") ? "against the case's own files, the oracle's " + *text
                                                        : *text);
  }
  Outcome outcome = judge(test);
  if (!stored.has_all_inputs() && outcome.kind != Kind::kSkipped) {
    outcome.detail +=
        fmt::format("{}the case lacks inputs, which were drawn from seed 0", outcome.detail.empty() ? "" : "; ");
  }
  return outcome;
}

struct ReplayPlan {
  targets::TargetPtr target;
  /// The ways in which the corpus expects the case to fail. There are none if it is expected to agree.
  triage::Signatures expected;
  /// How the case has failed, if it is a finding of the target's program.
  Outcome stored;
  bool is_of_another_programs_corpus = false;
};

ReplayPlan plan_replay(const std::filesystem::path& path, const targets::TargetPtr& target) {
  const std::filesystem::path folder = formats::is_folder(path) ? path : path.parent_path();
  if (!tosa::is_case_path(path) || !formats::path_exists(folder / triage::kFindingFile)) return {target};
  const triage::Finding finding = triage::load_finding(folder);
  if (targets::program_of(finding.target) != targets::program_of(target->name())) {
    return {.target = target, .is_of_another_programs_corpus = finding.expected};
  }
  const targets::TargetPtr own =
      with_context(folder.string(), [&] { return target->with_options_of(finding.target, folder); });
  if (targets::without_folders(own->name()) != targets::without_folders(target->name())) {
    if (target->with_options_of("")->name() != target->name()) return {target, {}, finding.outcome};
    target->prepare();
  }
  // A variant is expected to fail if its finding is.
  std::error_code error;
  const std::filesystem::path above = std::filesystem::weakly_canonical(folder, error).parent_path();
  const bool is_variant =
      above.filename() == triage::kVariantsFolder && formats::path_exists(above.parent_path() / triage::kFindingFile);
  const bool is_expected = finding.expected || (is_variant && triage::load_finding(above.parent_path()).expected);
  return {own, is_expected ? signatures_on(finding, target->version()) : triage::Signatures(), finding.outcome};
}

/// A worker's answer for one case.
struct ReplayAnswer {
  std::optional<std::string> unreadable;
  Outcome outcome;
  bool is_known = false;

  void serialize(auto& archive) { archive(unreadable, outcome, is_known); }
};

ReplayAnswer replay_planned(const std::filesystem::path& path, const ReplayPlan& plan, const ReplayOptions& options,
                            std::span<const triage::Finding> known) {
  ReplayAnswer answer;
  const auto judge = [&](const triage::TestCase& read) {
    triage::TestCase test = held_to(options.is_for_gate ? Outcome() : plan.stored, read);
    test.wants_cycles = options.is_for_gate;
    const triage::Repeats& repeats = plan.stored.repeats;
    Outcome outcome = unless_blind(plan.stored, repeats.is_flaky() && repeats.failures > 0
                                                    ? retry(*plan.target, test, repeats, /*believed_fixed=*/false, {})
                                                    : judge_and_confirm(*plan.target, test, {}));
    // Such a case was kept for what it does to its own program, and says nothing of one that never claimed to take it.
    if (outcome.failed() && plan.is_of_another_programs_corpus && test.broken_rule.empty() &&
        !tosa::is_within(tosa::parts_needed(test.graph), plan.target->support().scope)) {
      return Outcome{
          Kind::kSkipped, {}, "another program's case, with an extension that the target lacks", outcome.detail};
    }
    answer.is_known = outcome.failed() && test.broken_rule.empty() &&
                      explain(known, *plan.target, test, outcome, {.isolated = true}).finding;
    return outcome;
  };
  Result<Outcome> outcome = replay(path, judge, options);
  if (!outcome) return {outcome.error().message()};
  answer.outcome = std::move(*outcome);
  answer.outcome.outputs.clear();
  answer.outcome.compiled.clear();
  answer.outcome.code.edges = {};
  return answer;
}

/// Whether the failure is of a kind that is expected, and is no other assertion. The size of its errors may vary.
bool is_as_expected(const ReplayPlan& plan, const Outcome& failure) {
  return is_forestalled(plan.stored, failure,
                        [&](const Outcome& ordinary) { return is_as_expected(plan, ordinary); }) ||
         (std::ranges::count(plan.expected, failure.kind, &triage::Signature::kind) > 0 &&
          !contradicts(plan.expected, signature_of(failure)));
}

}  // namespace

bool is_forestalled(const Outcome& stored, const Outcome& now, const std::function<bool(const Outcome&)>& is_usual) {
  const std::string& check = now.code.caught_by;
  if (check.empty() || check == stored.code.caught_by) return false;
  return !stored.code.caught_by.empty() || (now.ordinary && is_usual(ordinary_outcome(now)));
}

Result<Outcome> replay(const std::filesystem::path& path, const targets::Target& target) {
  return replay(path, [&](const triage::TestCase& test) { return judge_and_confirm(target, test, {}); });
}

Result<Outcome> replay(const std::filesystem::path& path, const Judge& judge, const ReplayOptions& options) {
  return attempt([&] {
    Result<frontends::Model> stored =
        attempt([&] { return frontends::load_model(path, {options.layout}, options.rounding); });
    if (!stored) {
      return outcome_of_verdict(stored.error(),
                                stored.error().kind() == ErrorKind::kInvalid && tosa::expects_failure(path));
    }
    return with_context(path.string(), [&] { return replay_case(std::move(*stored), judge); });
  });
}

std::vector<Replayed> replay_all(std::span<const std::filesystem::path> cases, const targets::TargetPtr& target,
                                 int jobs, const ReplayOptions& options, const std::function<void(size_t)>& progress,
                                 std::span<const triage::Finding> known) {
  std::vector<Replayed> results;
  std::vector<ReplayPlan> plans;
  for (const std::filesystem::path& path : cases) {
    const Result<ReplayPlan> plan = attempt([&] { return plan_replay(path, target); });
    results.push_back(plan ? Replayed{path, plan->target->name(), !plan->expected.empty()}
                           : Replayed{.path = path, .unreadable = plan.error().message()});
    plans.push_back(plan.value_or(ReplayPlan()));
  }
  const auto work = [&](uint64_t i) {
    if (!plans[i].target) return std::string();
    targets::allow_more_time(targets::kAnyTime);
    return formats::pack(replay_planned(cases[i], plans[i], options, known));
  };
  const auto done = [&](uint64_t i, const targets::Reply& reply) {
    progress(i + 1);
    if (!plans[i].target) return;
    ReplayAnswer answer = reply.status == targets::Reply::Status::kAnswered
                              ? formats::unpack<ReplayAnswer>(reply.text)
                              : ReplayAnswer{fmt::format("{}: {}", cases[i].string(), reply.text)};
    Replayed& result = results[i];
    result.unreadable = std::move(answer.unreadable);
    result.outcome = std::move(answer.outcome);
    if (result.expected_to_fail && result.outcome.failed() && !is_as_expected(plans[i], result.outcome)) {
      result.expected_to_fail = false;
      result.expected_instead = describe(plans[i].expected.front());
    }
    result.expected_to_fail = result.expected_to_fail || answer.is_known;
  };
  targets::run_in_workers({[&](uint64_t i) { return i < cases.size(); }, work, done}, jobs, {});
  return results;
}

}  // namespace tosafuzz::fuzz
