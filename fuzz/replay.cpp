#include "fuzz/replay.h"

#include "formats/archive.h"
#include "formats/file.h"
#include "frontends/sources/source.h"
#include "generators/data.h"
#include "oracle/oracle.h"
#include "reports/fault_view.h"
#include "tosa/verifier.h"
#include "triage/bug_report.h"
#include "triage/compare.h"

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

Outcome run_on_target(const triage::TestCase& test, const targets::Target& target, const targets::WorkerLimits& limits,
                      Confirmation confirmation) {
  return confirmation == Confirmation::kConfirmed ? judge_and_confirm(target, test, limits)
                                                  : judge_in_worker(target, test, kernels::Path::kVector, limits);
}

Outcome replay_case(frontends::Model stored, const targets::Target& target, const targets::WorkerLimits& limits,
                    Confirmation confirmation) {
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
    return run_on_target(test, target, limits, confirmation);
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
  Outcome outcome = run_on_target(test, target, limits, confirmation);
  if (!stored.has_all_inputs() && outcome.kind != Kind::kSkipped) {
    outcome.detail +=
        fmt::format("{}the case lacks inputs, which were drawn from seed 0", outcome.detail.empty() ? "" : "; ");
  }
  return outcome;
}

struct ReplayPlan {
  targets::TargetPtr target;
  bool fails = false;
};

ReplayPlan plan_replay(const std::filesystem::path& path, const targets::TargetPtr& target) {
  const std::filesystem::path folder = formats::is_folder(path) ? path : path.parent_path();
  if (!tosa::is_case_path(path) || !formats::path_exists(folder / triage::kFindingFile)) return {target};
  const triage::Finding finding = triage::load_finding(folder);
  if (targets::program_of(finding.target) != targets::program_of(target->name())) return {target};
  const targets::TargetPtr own = with_context(folder.string(), [&] { return target->with_options_of(finding.target); });
  if (own->name() != target->name()) {
    if (target->with_options_of("")->name() != target->name()) return {target};
    target->backend().prepare();
  }
  // A program that reports no version is taken to have a single release.
  if (target->version().empty() && finding.version.empty()) return {own, finding.expected};
  const auto release = finding.releases.find(target->version());
  return {own, finding.expected && release != finding.releases.end() && Outcome{release->second}.failed()};
}

/// What a worker found when it ran a known fault's case.
struct KnownCheck {
  results::KnownStatus status = results::KnownStatus::kNotChecked;
  std::string view;  // The fault's dashboard view, as JSON text.
  std::string error;

  void serialize(auto& archive) { archive(status, view, error); }
};

KnownCheck check_fault(const results::KnownFault& fault, std::span<const targets::TargetPtr> targets,
                       const targets::WorkerLimits& limits) {
  KnownCheck check;
  Outcome outcome;
  for (const targets::TargetPtr& target : targets) {
    if (outcome.failed() || target->backend().name != targets::program_of(fault.finding.target)) continue;
    outcome = value_or_throw(
        replay(fault.folder, *target->with_options_of(fault.finding.target), limits, Confirmation::kOnce));
    if (outcome.kind != Kind::kSkipped) {
      check.status = outcome.failed() ? results::KnownStatus::kFails : results::KnownStatus::kFixed;
    }
  }
  if (!outcome.failed()) outcome.outputs.clear();
  check.view = formats::compact_text(reports::fault_view_of(fault.folder, outcome.outputs));
  return check;
}

}  // namespace

Result<Outcome> replay(const std::filesystem::path& path, const targets::Target& target,
                       const targets::WorkerLimits& limits, Confirmation confirmation, const ReadingOptions& options) {
  return attempt([&] {
    Result<frontends::Model> stored =
        attempt([&] { return frontends::load_model(path, {options.layout}, options.rounding); });
    if (!stored) {
      return outcome_of_verdict(stored.error(),
                                stored.error().kind() == ErrorKind::kInvalid && tosa::expects_failure(path));
    }
    return with_context(path.string(), [&] { return replay_case(std::move(*stored), target, limits, confirmation); });
  });
}

std::vector<Replayed> replay_all(std::span<const std::filesystem::path> cases, const targets::TargetPtr& target,
                                 int jobs, const ReadingOptions& options, const std::function<void(size_t)>& progress) {
  std::vector<Replayed> results;
  std::vector<targets::TargetPtr> planned;
  for (const std::filesystem::path& path : cases) {
    const Result<ReplayPlan> plan = attempt([&] { return plan_replay(path, target); });
    results.push_back(plan ? Replayed{path, plan->target->name(), plan->fails}
                           : Replayed{.path = path, .unreadable = plan.error().message()});
    planned.push_back(plan ? plan->target : nullptr);
  }
  using Answer = std::variant<std::string, Outcome>;  // The string says why a case cannot be read.
  const targets::WorkerLimits limits;
  const auto work = [&](uint64_t i) {
    if (!planned[i]) return std::string();
    targets::allow_more_time(targets::kAnyTime);
    Result<Outcome> outcome = replay(cases[i], *planned[i], limits, Confirmation::kConfirmed, options);
    if (!outcome) return formats::pack(Answer(outcome.error().message()));
    outcome->outputs.clear();
    outcome->compiled.clear();
    return formats::pack(Answer(*outcome));
  };
  const auto done = [&](uint64_t i, const targets::Reply& reply) {
    progress(i + 1);
    if (!planned[i]) return;
    Answer answer = reply.status == targets::Reply::Status::kAnswered
                        ? formats::unpack<Answer>(reply.text)
                        : fmt::format("{}: {}", cases[i].string(), reply.text);
    if (auto* outcome = std::get_if<Outcome>(&answer)) {
      results[i].outcome = std::move(*outcome);
    } else {
      results[i].unreadable = std::get<std::string>(answer);
    }
  };
  run_in_workers({[&](uint64_t i) { return i < cases.size(); }, work, done}, jobs, limits);
  return results;
}

nlohmann::json check_known(std::span<results::KnownFault> known, std::span<const targets::TargetPtr> targets, int jobs,
                           const targets::WorkerLimits& limits) {
  nlohmann::json views = nlohmann::json::object();
  const auto work = [&](uint64_t i) {
    targets::allow_more_time(targets::kAnyTime);
    const Result<KnownCheck> check = attempt([&] { return check_fault(known[i], targets, limits); });
    return formats::pack(check ? *check : KnownCheck{.error = check.error().message()});
  };
  const auto done = [&](uint64_t i, const targets::Reply& reply) {
    if (reply.status != targets::Reply::Status::kAnswered) return;
    const auto check = formats::unpack<KnownCheck>(reply.text);
    if (!check.error.empty()) fail(ErrorKind::kBadInput, "known fault {}: {}", known[i].finding.name, check.error);
    known[i].status = check.status;
    views.emplace(known[i].finding.name, nlohmann::json::parse(check.view));
  };
  run_in_workers({[&](uint64_t i) { return i < known.size(); }, work, done}, jobs, limits);
  return views;
}

}  // namespace tosafuzz::fuzz
