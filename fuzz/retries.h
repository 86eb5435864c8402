#pragma once

// Runs the cases of known faults again, to learn which are fixed, back or worse.

#include <nlohmann/json.hpp>
#include "results/known.h"
#include "targets/workers.h"

namespace tosafuzz::fuzz {

struct Retries {
  /// One for each fault, in the same order.
  std::vector<results::KnownResult> results;
  /// The dashboard's view of each fault by name, with the values of this run.
  nlohmann::json views = nlohmann::json::object();
  /// How many cases were run and compared, and why the others were not.
  int64_t compared = 0;
  std::map<std::string, int64_t> skipped;
  /// The time of all workers together.
  double seconds = 0;
};

/// Runs each case on those of the targets that are its program, with the case's own options, and brings `known` up to
/// date: its cases' states, and the shape rules that fit them. Throws kBadInput if a case cannot be read.
Retries retry_known(std::span<results::KnownFault> known, std::span<const targets::TargetPtr> targets, int jobs,
                    const targets::WorkerLimits& limits);

}  // namespace tosafuzz::fuzz
