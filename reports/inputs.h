#pragma once

#include <filesystem>
#include <span>

#include "reports/benchmarks.h"

// Finds the campaigns and benchmark runs in the folders that a user gives to `report`.
namespace tosafuzz::reports {

struct ReportInputs {
  /// The paths for results::merge(): all but those with only benchmarks, or none if there is no campaign at all.
  std::vector<std::filesystem::path> campaigns;
  std::vector<BenchRun> benches;
  /// Messages about unreadable or empty inputs that results::merge() will not report itself.
  std::vector<std::string> problems;
};

/// Throws kBadInput if there is nothing to report.
ReportInputs find_inputs(std::span<const std::filesystem::path> paths);

}  // namespace tosafuzz::reports
