#pragma once

#include <filesystem>
#include <span>

#include "reports/benchmarks.h"

// Finding what there is to report in the folders that a user names.
namespace tosafuzz::reports {

inline constexpr std::string_view kSummaryFile = "summary.json";

/// The folders at or below `path` that hold a file of this name, in order. `path` may be that file.
/// `closed` gets a line for each folder below that may not be searched.
std::vector<std::filesystem::path> folders_with(const std::filesystem::path& path, std::string_view file,
                                                std::vector<std::string>* closed = nullptr);

struct ReportInputs {
  /// The paths for merge(): all but those with only benchmarks, or none if there is no campaign at all.
  std::vector<std::filesystem::path> campaigns;
  std::vector<BenchRun> benches;
  /// What cannot be read, or holds nothing, and that merge() will not tell.
  std::vector<std::string> problems;
};

/// Throws kBadInput if there is nothing to report.
ReportInputs find_inputs(std::span<const std::filesystem::path> paths);

}  // namespace tosafuzz::reports
