#pragma once

#include "targets/workers.h"
#include "triage/outcome.h"
#include "triage/test_case.h"

namespace tosafuzz::triage {

/// Whether to work out where a failure first shows, which takes another run of the simulator and some of the oracle.
enum class Depth : uint8_t { kVerdict, kLocation };

/// Runs a case in this process. Of several failures it reports the first certain one in this order: lost input, stream
/// that cannot run, wrong values, hazard. A negative test passes if the target refuses it without a crash or timeout.
Outcome judge(const targets::Target& target, const TestCase& test, kernels::Path path, Depth depth = Depth::kVerdict);

/// Further sets of inputs for one compiled graph.
struct MoreInputs {
  int count = 0;
  uint64_t seed = 0;
};

/// Like judge() on the vector paths, then runs `more` inputs without recompiling. A failing set is left in `test`.
Outcome judge_widely(const targets::Target& target, TestCase& test, MoreInputs more);

/// Judges an execution that the target has already produced, then runs `more` inputs. A failing set is left in `test`.
Outcome judge_widely(TestCase& test, const targets::Execution& execution, MoreInputs more);

/// Runs `work` in a fresh worker, unless the caller is a worker and the target is a slow one. Each run of such a target
/// is a process of its own, and a fresh worker would only have to start its fork servers again.
targets::Reply run_in_worker_for(const targets::Target& target, const std::function<std::string()>& work,
                                 const targets::WorkerLimits& limits);

/// Runs judge() with run_in_worker_for(). If the worker dies, that counts as a crash of the target.
Outcome judge_in_worker(const targets::Target& target, const TestCase& test, kernels::Path path,
                        const targets::WorkerLimits& limits, Depth depth = Depth::kVerdict);

/// The outcome of a worker that died or ran out of time.
Outcome outcome_of_death(const targets::Reply& reply);

/// Runs `work` in a fresh worker, and returns its outcome or that of the worker's death.
Outcome outcome_in_worker(const std::function<Outcome()>& work, const targets::WorkerLimits& limits);

}  // namespace tosafuzz::triage
