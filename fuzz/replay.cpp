#include "fuzz/replay.h"

#include "formats/file.h"
#include "generators/data.h"
#include "oracle/oracle.h"
#include "tosa/verifier.h"
#include "triage/bug_report.h"
#include "triage/compare.h"

namespace tosafuzz::fuzz {
namespace {

using triage::Kind;
using triage::Outcome;

Outcome oracle_disagrees(std::string detail) { return {Kind::kWrongResult, "oracle", {}, std::move(detail)}; }

/// The outcome of a case that is not valid.
Outcome outcome_of_verdict(const Error& verdict, bool expected_failure) {
  if (verdict.kind() == ErrorKind::kUnsupported) return {Kind::kSkipped, {}, verdict.label(), verdict.message()};
  if (verdict.kind() != ErrorKind::kInvalid && verdict.kind() != ErrorKind::kUnpredictable) throw Error(verdict);
  if (expected_failure) return {Kind::kAgreed, "oracle"};
  return {Kind::kSkipped,
          {},
          verdict.kind() == ErrorKind::kInvalid ? "an invalid graph" : "an unpredictable result",
          verdict.message()};
}

Outcome replay_case(tosa::Case stored, const targets::Target& target, const targets::WorkerLimits& limits,
                    Scrutiny scrutiny) {
  if (const Result<void> verdict = tosa::verify(stored.graph); !verdict) {
    return outcome_of_verdict(verdict.error(), stored.expected_failure);
  }
  std::vector<tosa::Tensor> inputs = generators::complete_inputs(stored, 0);
  const bool has_expected = stored.expected_count() > 0;
  if (has_expected && !stored.has_all_inputs()) {
    fail(ErrorKind::kBadInput, "the case has expected outputs, but not all of its inputs");
  }

  Result<std::vector<tosa::Tensor>> outputs = oracle::run(stored.graph, inputs);
  if (!outputs) {
    Outcome outcome = outcome_of_verdict(outputs.error(), stored.expected_failure);
    if (!has_expected || stored.expected_failure || outputs.error().kind() == ErrorKind::kUnsupported) return outcome;
    return oracle_disagrees("the case has expected outputs, but the oracle gives none: " + outcome.detail);
  }
  if (stored.expected_failure) return oracle_disagrees("the case expects a failure, but the oracle calls it valid");
  if (const auto text = triage::difference(stored.expected, *outputs)) {
    return oracle_disagrees("against the case's own files, the oracle's " + *text);
  }

  Bytes file = tosa::binary_file_of(stored);
  const triage::TestCase test{{std::move(stored.graph), std::move(inputs), std::move(*outputs)}, std::move(file)};
  return scrutiny == Scrutiny::kConfirmed ? judge_and_confirm(target, test, limits)
                                          : judge_in_worker(target, test, kernels::Path::kVector, limits);
}

}  // namespace

ReplayPlan plan_replay(const std::filesystem::path& path, const targets::TargetPtr& target) {
  const std::filesystem::path folder = formats::is_folder(path) ? path : path.parent_path();
  if (!tosa::is_case_path(path) || !formats::path_exists(folder / triage::kFindingFile)) return {target};
  const triage::Finding finding = triage::load_finding(folder);
  if (targets::program_of(finding.target) != targets::program_of(target->name())) return {target};
  const targets::TargetPtr own = with_context(folder.string(), [&] { return target->with_options_of(finding.target); });
  if (own->name() != target->name()) {
    if (target->with_options_of("")->name() != target->name()) return {target};
    target->prepare_variants();
  }
  const auto release = finding.releases.find(target->version());
  return {own, finding.expected && release != finding.releases.end() && Outcome{release->second}.failed()};
}

Result<Outcome> replay(const std::filesystem::path& path, const targets::Target& target,
                       const targets::WorkerLimits& limits, Scrutiny scrutiny) {
  return attempt([&] {
    Result<tosa::Case> stored = attempt([&] { return tosa::load_case(path); });
    if (!stored) return outcome_of_verdict(stored.error(), false);
    return with_context(path.string(), [&] { return replay_case(std::move(*stored), target, limits, scrutiny); });
  });
}

}  // namespace tosafuzz::fuzz
