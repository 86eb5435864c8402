#pragma once

#include <functional>
#include <span>

#include "bench/plan.h"
#include "reports/benchmarks.h"

// A run is a series of rounds. Each round measures everything once, in a new process: so the samples of one timing
// are spread over the whole run, and differ in the luck of their memory layout as two runs do.
namespace tosafuzz::bench {

/// The files in the plan's scratch folder through which a round gets its plan, and gives its results.
inline constexpr std::string_view kPlanFile = "plan.cbor";
inline constexpr std::string_view kRoundFile = "round.json";

/// `starting` is told the number of each round, from 0. Throws kBadInput if one fails.
reports::BenchRun run_rounds(Plan plan, int rounds, const std::function<void(int)>& starting);

/// Pools the samples of each timing, and gives each comparison its median and range. Throws kInternal if an exact count
/// is not the same in all rounds, of which there must be at least one.
reports::BenchRun merge_rounds(std::span<const reports::BenchRun> rounds);

}  // namespace tosafuzz::bench
