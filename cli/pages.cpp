#include "cli/pages.h"

#include "formats/file.h"

namespace tosafuzz::cli {

void write_pages(const Arguments& arguments, const reports::CheckList& checks) {
  if (arguments.junit) formats::write_file(*arguments.junit, as_bytes(to_junit(checks)));
  if (arguments.markdown) formats::write_file(*arguments.markdown, as_bytes(to_markdown(checks)));
}

void write_campaign_pages(const Arguments& arguments, const reports::CheckList& checks,
                          const std::filesystem::path& out) {
  write_pages({.junit = out / "junit.xml", .markdown = out / "summary.md"}, checks);
  write_pages(arguments, checks);
}

}  // namespace tosafuzz::cli
