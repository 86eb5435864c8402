#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

// The files that a campaign or a merge writes into its --out folder, beside findings/.
namespace tosafuzz::results {

inline constexpr auto kResultFiles = std::to_array<std::string_view>(
    {"summary.json", "coverage.json", "timing.json", "known.json", "junit.xml", "summary.md", "index.html"});

/// Those of kResultFiles in `out` that tosafuzz has not written, to judge by what they hold.
std::vector<std::string_view> foreign_files_in(const std::filesystem::path& out);

/// Throws kBadInput if there is one.
void refuse_foreign_files(const std::filesystem::path& out);

/// The folders at or below `path` that hold a file of this name, in order. `path` may be that file.
/// `closed` gets a line for each folder below that may not be searched.
std::vector<std::filesystem::path> folders_with(const std::filesystem::path& path, std::string_view file,
                                                std::vector<std::string>* closed = nullptr);

}  // namespace tosafuzz::results
