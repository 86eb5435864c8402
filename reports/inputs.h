#pragma once

#include <filesystem>
#include <span>

#include "reports/benchmarks.h"

// Finding what there is to report in the folders that a user names.
namespace tosafuzz::reports {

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
