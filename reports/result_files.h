#pragma once

#include <array>
#include <filesystem>
#include <string_view>
#include <vector>

// The files that a campaign or a merge writes into its --out folder, beside findings/.
namespace tosafuzz::reports {

inline constexpr auto kResultFiles = std::to_array<std::string_view>(
    {"summary.json", "coverage.json", "timing.json", "known.json", "junit.xml", "summary.md", "index.html"});

/// Those of kResultFiles in `out` that tosafuzz has not written, to judge by what they hold.
std::vector<std::string_view> foreign_files_in(const std::filesystem::path& out);

/// Throws kBadInput if there is one.
void refuse_foreign_files(const std::filesystem::path& out);

}  // namespace tosafuzz::reports
