// The replay command: stored cases on a target.

#include "fuzz/replay.h"

#include "cli/commands.h"
#include "cli/progress.h"
#include "fuzz/summary.h"
#include "tosa/case.h"

namespace tosafuzz::cli {
namespace {

namespace fs = std::filesystem;

std::string outcome_line(const triage::Outcome& outcome) {
  if (outcome.kind == triage::Kind::kAgreed) return fmt::format("agreed after the {}", outcome.stage);
  return fmt::format("{}: {}{}", name_of(outcome.kind),
                     printable(outcome.detail.empty() ? outcome.reason : outcome.detail),
                     outcome.doubts.empty() ? "" : "; " + triage::describe(outcome.doubts));
}

std::vector<fs::path> cases_under(const std::vector<std::string>& paths) {
  std::vector<fs::path> cases;
  for (const std::string& path : paths) {
    const std::vector<fs::path> found = tosa::find_cases(path);
    if (found.empty()) fail(ErrorKind::kBadInput, "{}: no case (a folder with a desc.json) is there", path);
    cases.insert(cases.end(), found.begin(), found.end());
  }
  return cases;
}

struct Tally {
  int64_t agreed = 0;
  int64_t failed = 0;
  int64_t expected = 0;  // Failures, which `failed` leaves out.
  int64_t fixed = 0;     // Among those that agreed.
  int64_t unreadable = 0;
  fuzz::Counts skipped;
};

void replay_one(const Arguments& arguments, const fs::path& path, const targets::TargetPtr& target, Tally& tally,
                Report& report) {
  const fuzz::ReplayPlan plan = fuzz::plan_replay(path, target);
  const triage::Outcome outcome =
      value_or_throw(fuzz::replay(path, *plan.target, {}, fuzz::Scrutiny::kConfirmed, arguments.layout));
  const bool agreed = outcome.kind == triage::Kind::kAgreed;
  ++(agreed              ? tally.agreed
     : !outcome.failed() ? tally.skipped[outcome.reason]
     : plan.fails        ? tally.expected
                         : tally.failed);
  if (agreed && plan.fails) ++tally.fixed;
  const char* remark = !plan.fails ? "" : agreed ? "fixed: " : outcome.failed() ? "as expected: " : "";
  report.text += fmt::format("{}: {}{}\n", printable(path.string()), remark, outcome_line(outcome));
  nlohmann::json result{
      {"case", path.string()},         {"target", plan.target->name()}, {"outcome", name_of(outcome.kind)},
      {"stage", outcome.stage},        {"reason", outcome.reason},      {"detail", outcome.detail},
      {"expected_to_fail", plan.fails}};
  if (outcome.failed()) add_evidence(result, outcome);
  report.json["results"].push_back(std::move(result));
  if (outcome.failed() && !plan.fails && fails_run(arguments, outcome.doubts)) report.status = ExitStatus::kFinding;
}

}  // namespace

Report replay_command(const Arguments& arguments) {
  if (arguments.targets.size() > 1) fail(ErrorKind::kBadInput, "replay takes one --target");
  const targets::TargetPtr target =
      targets::make_target(arguments.targets.empty() ? "builtin" : arguments.targets.front());
  const std::vector<fs::path> cases = cases_under(arguments.paths);

  Report report;
  Tally tally;
  ProgressLine progress;
  for (const fs::path& path : cases) {
    progress.update("{} of {} cases, {} failed", &path - cases.data(), cases.size(), tally.failed);
    const Result<void> done = attempt([&] { replay_one(arguments, path, target, tally, report); });
    if (done) continue;
    if (cases.size() == 1) throw Error(done.error());
    ++tally.unreadable;
    report.text += fmt::format("unreadable: {}\n", describe(done.error()));
    report.json["results"].push_back(
        {{"case", path.string()}, {"outcome", "unreadable"}, {"detail", done.error().message()}});
  }

  const int64_t compared = tally.agreed + tally.failed + tally.expected;
  report.text += fmt::format("{} cases on {}: {} agreed, {} failed, {} skipped, {} unreadable", cases.size(),
                             printable(target->name()), tally.agreed, tally.failed,
                             std::ssize(cases) - compared - tally.unreadable, tally.unreadable);
  if (tally.expected + tally.fixed > 0) {
    report.text += fmt::format("; {} failed as expected, {} fixed", tally.expected, tally.fixed);
  }
  report.text += "\n";
  report.json.update({{"target", target->name()},
                      {"cases", cases.size()},
                      {"compared", compared},
                      {"failed", tally.failed},
                      {"failed_as_expected", tally.expected},
                      {"fixed", tally.fixed},
                      {"skipped", tally.skipped},
                      {"unreadable", tally.unreadable}});
  if (compared == 0 || tally.unreadable > 0) {
    if (report.status == ExitStatus::kWell) report.status = ExitStatus::kBadInput;
    report.complaint =
        tally.unreadable > 0 ? fmt::format("{} cases could not be read", tally.unreadable) : "nothing was compared";
  }
  return report;
}

}  // namespace tosafuzz::cli
