#include "cli/pages.h"

#include "formats/file.h"
#include "reports/results.h"

namespace tosafuzz::cli {

void write_pages(const Arguments& arguments, const reports::CheckList& checks) {
  if (arguments.junit) formats::write_file(*arguments.junit, as_bytes(to_junit(checks)));
  if (arguments.markdown) formats::write_file(*arguments.markdown, as_bytes(to_markdown(checks)));
}

reports::CheckList write_campaign_pages(const Arguments& arguments, const nlohmann::json& summary,
                                        const std::filesystem::path& out) {
  reports::CheckList checks = checks_of(reports::parse_results(triage::json_text(summary)));
  write_pages({.junit = out / "junit.xml", .markdown = out / "summary.md"}, checks);
  write_pages(arguments, checks);
  return checks;
}

}  // namespace tosafuzz::cli
