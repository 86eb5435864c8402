#pragma once

#include "targets/runtime/costs.h"
#include "triage/test_case.h"

// A target with a baseline fails only where it is worse than that earlier compiler.
namespace tosafuzz::triage {

/// A case is slower only beyond both of these. The factor is above the timing model's worst error, and the amount keeps
/// the reducer from a case whose time is all overhead.
inline constexpr targets::Allowed kAllowedSlowdown{.factor = 1.25, .amount = 2000};

/// Whether the case agreed, and its graph was compiled for the device and did not stop at an earlier stage.
inline bool is_compiled_rightly(const Outcome& outcome) {
  return outcome.kind == Kind::kAgreed && outcome.reason.empty();
}

/// Turns a refusal or an agreement into a failure, if the baseline has compiled the case or has made it cheaper.
Outcome compared_with(const Baseline& baseline, Outcome now);

/// Returns the outcome `now` of a target that has a baseline. `judge_on` runs the same case on another target.
Outcome compared_with_baseline(const targets::Target& target, Outcome now,
                               const std::function<Outcome(const targets::Target&, bool has_failed)>& judge_on);

/// Returns the case of a stored failure, for running it again. It needs no baseline then, since a slowdown is measured
/// against the stored costs, and any other failure stands for itself.
TestCase held_to(const Outcome& stored, TestCase test);

}  // namespace tosafuzz::triage
