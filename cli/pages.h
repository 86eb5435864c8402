#pragma once

#include <filesystem>

#include "cli/commands.h"
#include "reports/checks.h"

// JUnit XML and Markdown, for a CI service.
namespace tosafuzz::cli {

/// Throws kBadInput if the files that --junit and --markdown name cannot be written, or are inputs.
void check_pages(const Arguments& arguments);

/// Writes the files that --junit and --markdown name.
void write_pages(const Arguments& arguments, const reports::CheckList& checks);

/// For a summary in `out`: those, and junit.xml and summary.md beside it.
void write_campaign_pages(const Arguments& arguments, const reports::CheckList& checks,
                          const std::filesystem::path& out);

}  // namespace tosafuzz::cli
