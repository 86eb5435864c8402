// The report command: the results of many campaigns as one.

#include "reports/merge.h"

#include "cli/pages.h"

namespace tosafuzz::cli {

Report report_command(const Arguments& arguments) {
  using Status = reports::Check::Status;
  const std::filesystem::path out = arguments.out.value_or("");
  const std::vector<std::filesystem::path> paths(arguments.paths.begin(), arguments.paths.end());
  const std::optional<std::string>& level = arguments.merged_fail_on;
  Report report{.json =
                    reports::merge(paths, out, own_path(), level ? std::optional(*level == "probable") : std::nullopt)};
  const reports::CheckList checks = write_campaign_pages(arguments, report.json, out);

  report.text = printable(checks.headline) + "\n";
  for (const std::string& note : checks.notes) report.text += fmt::format("  {}\n", printable(note));
  for (const reports::Check& check : checks.checks) {
    if (check.status == Status::kBroken) {
      const std::string problem = printable(check.group == "shards" ? check.name : check.verdict);
      report.text += problem + "\n";
      if (report.complaint.empty()) report.complaint = problem;
      if (report.status == ExitStatus::kWell) report.status = ExitStatus::kBadInput;
    } else if (check.is_news) {
      report.text += fmt::format("  {} ({})\n", printable(check.name), printable(check.verdict));
    }
    if (check.status == Status::kFailed) report.status = ExitStatus::kFinding;
  }
  report.text += fmt::format("summary: {}\n", printable((out / "summary.json").string()));
  return report;
}

}  // namespace tosafuzz::cli
