#pragma once

#include <span>

#include "reports/benchmarks.h"
#include "targets/runtime/costs.h"

// The regression gate, which compares a benchmark run with a baseline.
namespace tosafuzz::reports {

/// The least ratio of new to old time that counts as a regression.
inline constexpr double kLeastSlowdown = 1.1;
/// The probability of a false alarm, which is divided among the rank tests of all timings (Bonferroni).
inline constexpr double kGateSignificance = 0.05;

/// A compiler's own time and memory vary from run to run, so they may always grow by this factor, and by these amounts.
inline constexpr double kCompilerNoise = 1.5;
inline constexpr double kNegligibleSeconds = 0.1;
inline constexpr int64_t kNegligibleBytes = 16 << 20;

/// Returns the one-sided Mann-Whitney p-value for `after` ranking above `before`. Neither may be empty. It uses the
/// normal approximation, which overestimates p in the tail.
double chance_of_ranking_above(std::span<const double> before, std::span<const double> after);

struct Change {
  std::string name;
  double before = 0, after = 0;  // Seconds, or a count.
  /// Only for timings: the ratio of `after` to `before`, corrected for the machine's speed, and the test's p-value.
  double ratio = 0, chance = 0;
};

struct Regressions {
  std::vector<Change> slower, faster;
  std::vector<Change> greater_counts, smaller_counts;
  /// The costs of models' builds that have grown, and why each build that the baseline has could not be made.
  std::vector<Change> greater_costs;
  std::map<std::string, std::string> lost_builds;
  int64_t timings = 0, counts = 0, builds = 0;  // How many of each were compared.
  /// The machine's own slowdown: the median ratio of the peers' times, since their code is the same in both runs.
  double machine_ratio = 1;
  /// What was not compared, and why.
  std::vector<std::string> notes;

  size_t count() const { return slower.size() + greater_counts.size() + greater_costs.size() + lost_builds.size(); }
  bool any() const { return count() > 0; }
};

/// A build's costs may grow by `growth_factor`.
Regressions find_regressions(const BenchRun& baseline, const BenchRun& run,
                             double growth_factor = targets::Allowed().factor);

nlohmann::json regressions_json(const Regressions& found);

}  // namespace tosafuzz::reports
