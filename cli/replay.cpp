// The replay command: stored cases on a target.

#include "cli/replay.h"

#include "cli/model.h"
#include "cli/pages.h"
#include "cli/progress.h"
#include "cli/scope.h"
#include "results/summary.h"
#include "results/timing.h"
#include "tosa/case.h"

namespace tosafuzz::cli {
namespace {

namespace fs = std::filesystem;

struct Tally {
  int64_t agreed = 0;
  int64_t failed = 0;
  int64_t expected = 0;  // Failures, which `failed` leaves out.
  int64_t fixed = 0;     // Among those that agreed.
  int64_t unreadable = 0;
  results::NamedCounts skipped;

  void add(const fuzz::Replayed& result) {
    const triage::Outcome& outcome = result.outcome;
    const bool agrees = !result.unreadable && outcome.kind == triage::Kind::kAgreed;
    ++(result.unreadable         ? unreadable
       : agrees                  ? agreed
       : !outcome.failed()       ? skipped[outcome.reason]
       : result.expected_to_fail ? expected
                                 : failed);
    if (agrees && result.expected_to_fail) ++fixed;
  }
};

}  // namespace

std::vector<fs::path> cases_under(const std::vector<std::string>& paths) {
  std::vector<fs::path> cases;
  for (const std::string& path : paths) {
    const std::vector<fs::path> found = tosa::find_cases(path);
    if (found.empty()) fail(ErrorKind::kBadInput, "{}: no case (a folder with a desc.json) is there", path);
    cases.insert(cases.end(), found.begin(), found.end());
  }
  return cases;
}

reports::Check report_case(const Arguments& arguments, const fuzz::Replayed& result, Report& report) {
  using Status = reports::Check::Status;
  const std::string name = result.path.string();
  report.json["results"].push_back(result_json(result));
  if (result.unreadable) {
    report.text += fmt::format("unreadable: {}\n", printable(*result.unreadable));
    return {Status::kBroken, "replay", name, "unreadable", *result.unreadable};
  }
  const triage::Outcome& outcome = result.outcome;
  const bool agreed = outcome.kind == triage::Kind::kAgreed;
  const bool is_fixed = agreed && result.expected_to_fail;
  std::string remark = is_fixed ? "fixed: " : result.expected_to_fail && outcome.failed() ? "as expected: " : "";
  if (!result.expected_instead.empty()) remark = fmt::format("worse than the expected {}: ", result.expected_instead);
  report.text += fmt::format("{}: {}{}\n", printable(name), printable(remark), outcome_line(outcome));
  const bool fails = outcome.failed() && !result.expected_to_fail && fails_run(arguments, outcome.assumptions);
  if (fails) report.status = ExitStatus::kFinding;
  return {fails    ? Status::kFailed
          : agreed ? Status::kPassed
                   : Status::kSkipped,
          "replay",
          name,
          fmt::format("{}{}", remark, name_of(outcome.kind)),
          outcome.detail.empty() ? outcome.reason : outcome.detail,
          is_fixed || (outcome.failed() && !result.expected_to_fail)};
}

std::vector<fuzz::Replayed> replay_paths(const Arguments& arguments, const targets::TargetPtr& target) {
  const std::vector<fs::path> cases = cases_under(arguments.paths);
  ProgressLine progress;
  return fuzz::replay_all(cases, target, jobs_of(arguments),
                          {arguments.layout, rounding_of(arguments), arguments.against.has_value()},
                          [&](size_t done) { progress.update("{} of {} cases", done, cases.size()); });
}

std::string outcome_line(const triage::Outcome& outcome) {
  if (outcome.kind == triage::Kind::kAgreed) {
    return fmt::format("agreed after the {}{}{}", outcome.stage, outcome.detail.empty() ? "" : "; ", outcome.detail);
  }
  return fmt::format(
      "{}: {}{}{}", name_of(outcome.kind),
      printable(outcome.detail.empty() ? outcome.reason : outcome.detail) +
          (outcome.code.frames.empty() ? "" : " in " + printable(triage::describe(outcome.code.frames.front()))),
      outcome.repeats.is_flaky() ? "; " + describe(outcome.repeats) : "",
      outcome.assumptions.empty() ? "" : "; " + triage::describe(outcome.assumptions));
}

nlohmann::json result_json(const fuzz::Replayed& result) {
  if (result.unreadable) {
    return {{"case", result.path.string()}, {"outcome", "unreadable"}, {"detail", *result.unreadable}};
  }
  const triage::Outcome& outcome = result.outcome;
  nlohmann::json json{{"case", result.path.string()},     {"target", result.target},
                      {"outcome", name_of(outcome.kind)}, {"stage", outcome.stage},
                      {"reason", outcome.reason},         {"detail", outcome.detail},
                      {"costs", outcome.costs},           {"expected_to_fail", result.expected_to_fail}};
  if (outcome.failed()) add_evidence(json, outcome);
  return json;
}

void complain_of_gaps(Report& report, reports::CheckList& checks, std::span<const fuzz::Replayed> results,
                      int64_t unreadable) {
  results::NamedCounts skipped;
  int64_t compared = 0;
  for (const fuzz::Replayed& result : results) {
    if (!result.unreadable) {
      ++(result.outcome.kind == triage::Kind::kSkipped ? skipped[result.outcome.reason] : compared);
    }
  }
  const std::string lack = reports::shortfall(std::ssize(results), compared, skipped);
  if (!lack.empty()) checks.checks.push_back({reports::Check::Status::kBroken, "replay", "cases were compared", lack});
  if (lack.empty() && unreadable == 0) return;
  if (report.status == ExitStatus::kWell) report.status = ExitStatus::kBadInput;
  report.complaint = unreadable > 0 ? fmt::format("{} cases could not be read", unreadable) : lack;
  if (const std::optional<std::string>& problem = results.front().unreadable; problem && results.size() == 1) {
    report = report_of(Error(ErrorKind::kBadInput, *problem));
  }
}

Report replay_command(const Arguments& arguments) {
  if (arguments.paths.empty() && !arguments.store) {
    fail(ErrorKind::kBadInput, "PATH is required, unless --store is given (see --help)");
  }
  if (arguments.targets.size() > 1) fail(ErrorKind::kBadInput, "replay takes one --target; --against names a second");
  const targets::TargetPtr target =
      targets::make_target(arguments.targets.empty() ? "builtin" : arguments.targets.front());
  if (arguments.max_growth && !arguments.against) fail(ErrorKind::kBadInput, "--max-growth needs --against");
  if (arguments.store) return store_gate_command(arguments, target);
  if (arguments.against) return gate_command(arguments, target, targets::make_target(*arguments.against));

  const auto start = std::chrono::steady_clock::now();
  const std::vector<fuzz::Replayed> results = replay_paths(arguments, target);
  Report report;
  Tally tally;
  reports::CheckList checks{.title = "tosafuzz replay on " + targets::without_folders(target->name()),
                            .seconds = results::seconds_since(start)};
  for (const fuzz::Replayed& result : results) {
    tally.add(result);
    checks.checks.push_back(report_case(arguments, result, report));
  }

  const int64_t compared = tally.agreed + tally.failed + tally.expected;
  std::string totals = fmt::format("{} agreed, {} failed, {} skipped, {} unreadable", tally.agreed, tally.failed,
                                   std::ssize(results) - compared - tally.unreadable, tally.unreadable);
  if (tally.expected + tally.fixed > 0) {
    totals += fmt::format("; {} failed as expected, {} fixed", tally.expected, tally.fixed);
  }
  report.text += fmt::format("{} cases on {}: {}\n", results.size(), printable(target->name()), totals);
  report.json.update({{"target", target->name()},
                      {"cases", results.size()},
                      {"compared", compared},
                      {"failed", tally.failed},
                      {"failed_as_expected", tally.expected},
                      {"fixed", tally.fixed},
                      {"skipped", tally.skipped},
                      {"unreadable", tally.unreadable}});
  complain_of_gaps(report, checks, results, tally.unreadable);
  checks.headline = fmt::format("{} cases: {}", results.size(), totals);
  write_pages(arguments, checks);
  return report;
}

}  // namespace tosafuzz::cli
