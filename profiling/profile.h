#pragma once

#include <nlohmann/json.hpp>

#include "formats/archive.h"
#include "npu_sim/simulator.h"
#include "targets/runtime/estimator.h"
#include "targets/workers.h"
#include "triage/test_case.h"

// Where a compiled model's time and memory go. A profile is JSON: docs/profiling.md lists its keys, besides which
// "timeline" has [begin, end, layer, offset] for each operation, with the layer -1 for a DMA.
namespace tosafuzz::profiling {

/// Returns what `work` gives in a fresh worker, or throws what it throws. The worker's death is a kCrash or kTimeout.
template <class Value>
Value in_worker(const std::function<Value()>& work) {
  const targets::Reply reply =
      run_in_fresh_worker([&] { return formats::pack_result(attempt(work)); }, targets::kLimitsForModels);
  if (reply.status == targets::Reply::Status::kAnswered) return formats::unpack_result<Value>(reply.text);
  fail(reply.status == targets::Reply::Status::kTimedOut ? ErrorKind::kTimeout : ErrorKind::kCrash, "{}", reply.text);
}

/// Runs the job, and throws kUnsupported unless the target has compiled it for an Ethos-U.
targets::Execution run_on_simulator(const targets::Target& target, const targets::Job& job);

// These throw the error that ends a run early.

/// Compiles the case, and times one invocation. The layers get the names of their results, where those can be found.
nlohmann::json profile_model(const targets::Target& target, const triage::TestCase& test,
                             targets::Estimator::Settings settings);

/// `run` must run the executable once with the options that it gets. `file_bytes` is the size of its file.
nlohmann::json profile_stream(const npu_sim::Executable& executable, int64_t file_bytes,
                              targets::Estimator::Settings settings,
                              const std::function<npu_sim::Run(const npu_sim::Options&)>& run);

}  // namespace tosafuzz::profiling
