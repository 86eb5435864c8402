// replay --store: the gate for a pull request, which fails only on what the store does not expect.

#include "cli/model.h"
#include "cli/night.h"
#include "cli/pages.h"
#include "cli/replay.h"
#include "cli/scope.h"
#include "formats/file.h"
#include "fuzz/retries.h"
#include "results/timing.h"
#include "triage/bug_report.h"

namespace tosafuzz::cli {
namespace {

/// The cases that the arguments name, less those that the store has.
std::vector<std::filesystem::path> further_cases(const Arguments& arguments,
                                                 std::span<const results::KnownFault> known) {
  std::vector<std::filesystem::path> cases = cases_under(arguments.paths);
  std::erase_if(cases, [&](const std::filesystem::path& folder) {
    const auto fingerprint =
        attempt([&] { return results::case_fingerprint(folder, triage::load_finding(folder).variant); });
    return fingerprint && std::ranges::any_of(known, [&](const auto& fault) { return fault.has_case(*fingerprint); });
  });
  return cases;
}

}  // namespace

Report store_gate_command(const Arguments& arguments, const targets::TargetPtr& target) {
  using Status = reports::Check::Status;
  check_labels(arguments, 1);
  const std::string build = build_of(*target, arguments.labels.empty() ? "" : arguments.labels.front()).name;
  const auto start = std::chrono::steady_clock::now();
  std::vector<results::KnownFault> known = tracker::faults_in(arguments.store.value_or(""));
  const std::vector<std::filesystem::path> further = further_cases(arguments, known);
  std::erase_if(known, [&](const results::KnownFault& fault) { return fault.program() != target->backend().name; });
  target->prepare();
  fuzz::Retries retries = fuzz::retry_known(known, std::array{target}, jobs_of(arguments), {});

  Report report{.json = {{"target", target->name()},
                         {"build", build},
                         {"known", retries.results},
                         {"results", nlohmann::json::array()}}};
  reports::CheckList checks{
      .title = fmt::format("tosafuzz replay on {} ({})", targets::without_folders(target->name()), build)};
  for (const results::KnownResult& fault : retries.results) {
    reports::Check& check = checks.checks.emplace_back(reports::check_of(fault, arguments.fail_on == "probable"));
    if (fault.news == results::News::kNone) continue;
    report.text += printable(fmt::format("{}: {}{}{}", name_of(fault.news), results::with_id(fault.id, fault.name),
                                         fault.detail.empty() ? "" : ": ", fault.detail)) +
                   "\n";
    if (check.status == Status::kFailed) report.status = ExitStatus::kFinding;
  }
  std::vector<triage::Finding> open;
  for (const results::KnownFault& fault : known) {
    if (!fault.is_fixed()) open.push_back(fault.as_group());
  }
  for (const fuzz::Replayed& result : fuzz::replay_all(
           further, target, jobs_of(arguments), {arguments.layout, rounding_of(arguments)}, [](size_t) {}, open)) {
    checks.checks.push_back(report_case(arguments, result, report));
    if (result.unreadable) report.complaint = "a case could not be read";
    if (!result.unreadable) {
      ++(result.outcome.kind == triage::Kind::kSkipped ? retries.skipped[result.outcome.reason] : retries.compared);
    }
  }

  int64_t cases = retries.compared;
  for (const auto& [reason, count] : retries.skipped) cases += count;
  if (std::string lack = reports::shortfall(cases, retries.compared, retries.skipped); !lack.empty()) {
    if (cases == 0) lack += fmt::format(": the store has no case for the target {}", target->backend().name);
    checks.checks.push_back({Status::kBroken, "replay", "cases were compared", lack});
    report.complaint = lack;
  }
  if (!report.complaint.empty() && report.status == ExitStatus::kWell) report.status = ExitStatus::kBadInput;
  const auto count = [&](results::News news) {
    return std::ranges::count(retries.results, news, &results::KnownResult::news);
  };
  checks.headline =
      fmt::format("{} cases, {} faults: {} back, {} worse, {} fixed", cases, known.size(), count(results::News::kBack),
                  count(results::News::kWorse), count(results::News::kFixed));
  checks.seconds = results::seconds_since(start);
  report.text += checks.headline + "\n";
  report.json.update({{"cases", cases},
                      {"compared", retries.compared},
                      {"skipped", retries.skipped},
                      {"failed", std::ranges::count(checks.checks, Status::kFailed, &reports::Check::status)}});
  write_pages(arguments, checks);
  return report;
}

}  // namespace tosafuzz::cli
