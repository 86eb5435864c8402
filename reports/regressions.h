#pragma once

#include <span>

#include "reports/benchmarks.h"

// The regression gate: one benchmark run against an earlier one.
namespace tosafuzz::reports {

/// How much longer a time must have become.
inline constexpr double kLeastSlowdown = 1.1;
/// The rank tests of all timings share this chance of an alarm by luck.
inline constexpr double kGateSignificance = 0.05;

/// The one-sided Mann-Whitney test, by the normal approximation, which errs towards a greater chance in the tail: how
/// likely `after` would rank so far above `before` if both came from one distribution. Neither may be empty.
double chance_of_ranking_above(std::span<const double> before, std::span<const double> after);

struct Change {
  std::string name;
  double before = 0, after = 0;  // Seconds, or a count.
  /// For a time: after over before, less what the machine itself has slowed down, and the rank test's result.
  double ratio = 0, chance = 0;
};

struct Regressions {
  std::vector<Change> slower, faster;
  std::vector<Change> greater_counts, smaller_counts;
  int64_t timings = 0, counts = 0;  // How many were compared.
  /// How much longer the peers and the yardsticks took, whose code is the same in both runs.
  double machine_ratio = 1;
  /// What was not compared, and why.
  std::vector<std::string> notes;

  bool any() const { return !slower.empty() || !greater_counts.empty(); }
};

Regressions find_regressions(const BenchRun& baseline, const BenchRun& run);

nlohmann::json regressions_json(const Regressions& found);

}  // namespace tosafuzz::reports
