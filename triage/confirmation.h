#pragma once

// Decides who is to blame for a failure, before it is reported.

#include "triage/judge.h"

namespace tosafuzz::triage {

/// Reruns a case that was `seen` to fail, in fresh workers and on the plain paths. A failure that does not show every
/// time stays a failure, and gets its `repeats`. One that shows on tosafuzz's vector paths every time, and never on the
/// plain ones, is an internal error. A network's wrong result is cross-checked with TensorFlow Lite Micro, if that is
/// installed. If `seen.repeats` is flaky, the failure is known to come at random, and not from earlier calls. The
/// failure of an instrumented build gets the outcome of the ordinary one.
Outcome confirm(const targets::Target& target, const TestCase& test, const Outcome& seen,
                const targets::WorkerLimits& limits);

/// Judges a case in a fresh worker, and calls confirm() if it fails.
Outcome judge_and_confirm(const targets::Target& target, const TestCase& test, const targets::WorkerLimits& limits);

/// Returns a skip if the failure may come from a lack of time or memory, and the target's ordinary build has none.
std::optional<Outcome> excuse_instrumentation(const targets::Target& target, const TestCase& test, const Outcome& seen,
                                              const targets::WorkerLimits& limits);

}  // namespace tosafuzz::triage
