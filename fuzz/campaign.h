#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "fuzz/summary.h"
#include "targets/workers.h"

namespace tosafuzz::fuzz {

struct Campaign {
  /// Cases go to these in turn.
  std::vector<targets::TargetPtr> targets;
  uint64_t seed = 0;
  /// It ends after this many cases or, if there is no such number, once `time` has passed.
  std::optional<int64_t> cases;
  std::chrono::duration<double> time{30};
  int most_operators = generators::kMaxOperators;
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

/// One case of a campaign.
struct Trial {
  targets::TargetPtr target;  // With every option settled.
  triage::TestCase test;
};

/// It depends on its arguments and on nothing else. Most graphs avoid the triggers of `known`.
Trial make_trial(const targets::Target& target, uint64_t seed, uint64_t number,
                 int most_operators = generators::kMaxOperators, std::span<const triage::Finding> known = {});

/// Writes out/summary.json and out/timing.json, and each finding under out/findings.
Summary run_campaign(const Campaign& campaign);

}  // namespace tosafuzz::fuzz
