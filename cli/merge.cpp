// The report command: the results of many campaigns as one, and the dashboard.

#include "results/merge.h"

#include "cli/night.h"
#include "cli/pages.h"
#include "formats/file.h"
#include "formats/workplace.h"
#include "reports/dashboard.h"
#include "reports/inputs.h"
#include "results/files.h"
#include "tracker/import.h"

namespace tosafuzz::cli {
namespace {

void tell_checks(Report& report, const reports::CheckList& checks) {
  using Status = reports::Check::Status;
  report.text = printable(checks.headline) + "\n";
  for (const std::string& note : checks.notes) report.text += fmt::format("  {}\n", printable(note));
  for (const reports::Check& check : checks.checks) {
    if (check.status == Status::kBroken) {
      const std::string problem = printable(check.group == "campaign" ? check.verdict : check.name);
      report.text += problem + "\n";
      if (report.complaint.empty()) report.complaint = problem;
      if (report.status == ExitStatus::kWell) report.status = ExitStatus::kBadInput;
    } else if (check.is_news) {
      report.text += fmt::format("  {} ({})\n", printable(check.name), printable(check.verdict));
    }
    if (check.status == Status::kFailed) report.status = ExitStatus::kFinding;
  }
}

/// A history that cannot be used must not leave last night's page in front of tonight's results.
reports::Additions draw_dashboard(const Arguments& arguments, const std::filesystem::path& out,
                                  const std::optional<reports::FullRun>& run,
                                  std::span<const reports::BenchRun> benches, const reports::FaultRecords& records) {
  const reports::FullRun* const added = run ? &*run : nullptr;
  const std::optional<std::string> history = arguments.store ? std::nullopt : arguments.history;
  const auto written = attempt([&] { return write_dashboard(out, added, benches, history, records); });
  if (written || !history) return value_or_throw(written);
  write_dashboard(out, added, benches, {}, records);
  fail(ErrorKind::kBadInput, "{}; it is unchanged, and {} shows this report alone", written.error().message(),
       (out / reports::kDashboardFile).string());
}

void add_to_store(const Arguments& arguments, const reports::ReportInputs& inputs,
                  std::optional<results::Summary>& merged, const std::filesystem::path& out) {
  tracker::Store store(arguments.store.value_or(""), tracker::Store::Access::kWrite);
  if (arguments.history && formats::path_exists(*arguments.history)) {
    import_all(store, std::vector<std::filesystem::path>{*arguments.history});
  }
  for (const reports::BenchRun& bench : inputs.benches) store.history().add(bench);
  for (const std::filesystem::path& path : inputs.campaigns) {
    for (const std::filesystem::path& folder : results::folders_with(path, results::kSummaryFile)) {
      for (const targets::Build& build : fuzz::builds_in(folder)) store.add_build(build);
    }
  }
  merged ? finish_night(store, *merged, out) : store.commit();
}

}  // namespace

Report report_command(const Arguments& arguments) {
  if (!arguments.out && !arguments.store) {
    fail(ErrorKind::kBadInput, "--out is required, unless --store is given (see --help)");
  }
  std::optional<formats::TemporaryFolder> scratch;
  const std::filesystem::path out = arguments.out ? std::filesystem::path(*arguments.out) : scratch.emplace().path();
  check_out_is_not_store(arguments, out);
  results::refuse_foreign_files(out);
  const reports::ReportInputs inputs =
      reports::find_inputs(std::vector<std::filesystem::path>(arguments.paths.begin(), arguments.paths.end()));
  Report report{.json = {{"format", results::kSummaryFormat}}};
  std::optional<results::Summary> merged;
  if (!inputs.campaigns.empty()) {
    const std::optional<std::string>& level = arguments.merged_fail_on;
    // The dashboard of a history links to the findings of earlier nights too.
    merged = results::merge(inputs.campaigns, out, level ? std::optional(*level == "probable") : std::nullopt,
                            /*keeps_earlier=*/arguments.history && !arguments.store);
  }

  const formats::Workplace workplace(out);
  if (arguments.store) add_to_store(arguments, inputs, merged, out);
  std::optional<reports::FullRun> run;
  reports::CheckList checks{.title = "tosafuzz", .headline = "No campaign"};
  if (merged) {
    report.json = *merged;
    checks = reports::checks_of(*merged);
    run = reports::full_run(*merged, out);
  } else {
    results::refuse_campaign_folder(out);
  }
  if (!inputs.benches.empty()) checks.notes.push_back(fmt::format("Runs of the benchmarks: {}", inputs.benches.size()));
  for (const std::string& problem : inputs.problems) {
    checks.checks.push_back({reports::Check::Status::kBroken, "benchmarks", problem, "unreadable"});
  }
  run ? write_campaign_pages(arguments, checks, out) : write_pages(arguments, checks);
  const reports::Additions added = draw_dashboard(
      arguments, out, run, inputs.benches, merged ? records_of(arguments, *merged, out) : reports::FaultRecords());

  tell_checks(report, checks);
  const std::string page = (std::filesystem::path(arguments.store.value_or(out)) / reports::kDashboardFile).string();
  report.json["dashboard"] = {{"page", page}, {"benchmarks", inputs.benches.size()}, {"problems", inputs.problems}};
  if (arguments.history && !arguments.store) {
    report.json["dashboard"]["added"] = {{"runs", added.runs}, {"benchmarks", added.benches}};
    report.text += fmt::format("history: {} (runs added: {}, benchmarks added: {})\n", printable(*arguments.history),
                               added.runs, added.benches);
  }
  if (run && arguments.out) {
    report.text += fmt::format("summary: {}\n", printable((out / results::kSummaryFile).string()));
  }
  report.text += fmt::format("dashboard: {}\n", printable(page));
  return report;
}

}  // namespace tosafuzz::cli
