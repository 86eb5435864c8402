#pragma once

#include "targets/workers.h"
#include "triage/outcome.h"
#include "triage/test_case.h"

// From a case and a target to an outcome.
namespace tosafuzz::triage {

/// Whether to work out where a failure first shows, which takes another run of the simulator and some of the oracle.
enum class Depth : uint8_t { kVerdict, kLocation };

/// Runs the target in this process. Of several things that are wrong, it names the first certain one in this order: an
/// input that was lost, a stream that cannot run, wrong values, a hazard. A negative test is passed by any error that
/// is no crash or time-out.
Outcome judge(const targets::Target& target, const TestCase& test, kernels::Path path, Depth depth = Depth::kVerdict);

/// Further sets of inputs for one compiled graph.
struct MoreInputs {
  int count = 0;
  uint64_t seed = 0;
};

/// The same on the vector paths and, for as long as the results agree, on further inputs without compiling again. If
/// one of those fails, `test` is left holding it.
Outcome judge_widely(const targets::Target& target, TestCase& test, MoreInputs more);

/// The same for a result that the target has already given.
Outcome judge_widely(TestCase& test, const targets::Execution& execution, MoreInputs more);

/// judge() in a fresh worker, whose death is the target's crash.
Outcome judge_in_worker(const targets::Target& target, const TestCase& test, kernels::Path path,
                        const targets::WorkerLimits& limits, Depth depth = Depth::kVerdict);

/// Takes a case that has failed once and decides who is at fault, in fresh workers. The target is accused only if it
/// fails again on the plain paths. If only a vector path of ours is wrong, that is an internal error of its own. If
/// nothing fails again, the case is skipped. For a network's wrong result, TensorFlow Lite Micro gives a second opinion
/// where it is installed.
Outcome confirm(const targets::Target& target, const TestCase& test, const targets::WorkerLimits& limits);

/// The skip for a failure that was seen only once.
Outcome not_repeated();

/// Judges in a fresh worker, and confirms a failure.
Outcome judge_and_confirm(const targets::Target& target, const TestCase& test, const targets::WorkerLimits& limits);

}  // namespace tosafuzz::triage
