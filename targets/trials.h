#pragma once

#include "targets/target.h"

// A reducer's trials on a slow target.
namespace tosafuzz::targets {

/// Runs a trial, or reuses a recent result of this process or its parent for the same target, inputs and MLIR text. A
/// reducer repeats most of its trials several times, and some tools take a second for each.
Result<Execution> run_trial(const Target& target, const Job& job);

/// Calls `search`, and lets a backend compile its trials in batches. To learn which trials come next, a fork of this
/// process goes on with the search as if each new trial lost the failure, as most do. So `search` must have no effect
/// outside its process but for its trials.
void with_batched_trials(const std::function<void()>& search);

}  // namespace tosafuzz::targets
