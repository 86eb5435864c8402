#include "cli/pages.h"

#include "cli/output_folder.h"
#include "formats/file.h"

namespace tosafuzz::cli {

void write_pages(const Arguments& arguments, const reports::CheckList& checks) {
  const reports::CheckList portable =
      without_local_paths(checks, std::vector<std::filesystem::path>(arguments.paths.begin(), arguments.paths.end()));
  if (arguments.junit) formats::write_file(*arguments.junit, as_bytes(to_junit(portable)));
  if (arguments.markdown) formats::write_file(*arguments.markdown, as_bytes(to_markdown(portable)));
}

void write_campaign_pages(const Arguments& arguments, const reports::CheckList& checks,
                          const std::filesystem::path& out) {
  write_pages({.paths = arguments.paths, .junit = out / "junit.xml", .markdown = out / "summary.md"}, checks);
  write_pages(arguments, checks);
}

void check_pages(const Arguments& arguments) {
  for (const std::optional<std::string>& file : {arguments.junit, arguments.markdown}) {
    if (!file) continue;
    refuse_to_overwrite_input(arguments, *file);
    formats::check_writable(*file);
  }
}

}  // namespace tosafuzz::cli
