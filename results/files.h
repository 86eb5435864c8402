#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

// The files that a campaign or a merge writes into its --out folder, beside findings/.
namespace tosafuzz::results {

/// The folder of the new faults, and that of the new variants of known ones. Each has a folder for each fault.
inline constexpr std::string_view kFindingsFolder = "findings";
inline constexpr std::string_view kNewVariantsFolder = "new-variants";

inline constexpr auto kResultFiles = std::to_array<std::string_view>(
    {"summary.json", "coverage.json", "timing.json", "known.json", "junit.xml", "summary.md", "index.html"});

/// Returns the kResultFiles in `out` whose contents show that tosafuzz did not write them.
std::vector<std::string_view> foreign_files_in(const std::filesystem::path& out);

/// Throws kBadInput if foreign_files_in(out) finds any file.
void refuse_foreign_files(const std::filesystem::path& out);

/// Copies the cases that formats::kFeedbackFolder in `from` has, and the one in `to` lacks.
void copy_feedback(const std::filesystem::path& from, const std::filesystem::path& to);

/// Returns the sorted folders at or below `path` that hold a file named `file`. `path` may be that file itself.
/// `closed` gets a message for each subfolder that there is no permission to search.
std::vector<std::filesystem::path> folders_with(const std::filesystem::path& path, std::string_view file,
                                                std::vector<std::string>* closed = nullptr);

}  // namespace tosafuzz::results
