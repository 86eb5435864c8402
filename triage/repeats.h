#pragma once

// Runs one case many times, to tell a steady failure from a flaky one, and a fix from a lucky run.

#include <chrono>

#include "triage/judge.h"

namespace tosafuzz::triage {

/// When a series of runs ends: at whichever of these comes first.
struct SeriesPlan {
  int64_t most_runs = 1;
  int64_t most_failures = INT64_MAX;
  int64_t most_passes = INT64_MAX;
  std::chrono::seconds time{120};
  /// How many runs share a worker, and so whatever state the target keeps.
  int64_t runs_per_worker = INT64_MAX;
};

struct Series {
  Repeats repeats;
  /// The first failure, if any, and the number of runs before it.
  Outcome failure;
  int64_t runs_before = 0;
};

/// Runs the case again and again, beginning in a fresh worker.
Series run_series(const targets::Target& target, const TestCase& test, targets::WorkerLimits limits,
                  const SeriesPlan& plan);

/// Measures how often a failure shows that does not show every time, and whether it needs earlier calls. If it is known
/// to come `at_random`, a failure that needs earlier calls counts only if the case has no other.
Series measure_flakiness(const targets::Target& target, const TestCase& test, const targets::WorkerLimits& limits,
                         bool at_random);

/// Runs the case of a stored failure, which showed as often as `repeats` says. It agrees only after so many runs that
/// luck is ruled out. A case that is `believed_fixed` needs fewer, and fails only if the failure shows repeatedly.
Outcome retry(const targets::Target& target, const TestCase& test, const Repeats& repeats, bool believed_fixed,
              const targets::WorkerLimits& limits);

}  // namespace tosafuzz::triage
