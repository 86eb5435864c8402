#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "fuzz/summary.h"
#include "fuzz/trial.h"
#include "targets/workers.h"

namespace tosafuzz::fuzz {

struct Campaign {
  /// Cases go to these in turn.
  std::vector<targets::TargetPtr> targets;
  Recipe recipe;
  /// It ends after this many cases or, if there is no such number, once `time` has passed.
  std::optional<int64_t> cases;
  std::chrono::duration<double> time{30};

  int jobs = 1;
  std::filesystem::path out;
  /// Folders with the findings of earlier campaigns.
  std::vector<std::filesystem::path> known;
  /// For the commands that repeat a finding.
  std::string program = "tosafuzz";
  targets::WorkerLimits limits;
  /// Called after each case.
  std::function<void(const Summary&)> progress = [](const Summary&) {};
  /// Once this is true, the cases under way are finished and no more are begun.
  std::function<bool()> interrupted = [] { return false; };
};

/// Writes out/summary.json, coverage.json and timing.json, and each finding under out/findings.
Summary run_campaign(const Campaign& campaign);

}  // namespace tosafuzz::fuzz
