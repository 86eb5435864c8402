#pragma once

#include <set>

#include "generators/layers/evaluation.h"
#include "npu_sim/cache.h"
#include "npu_sim/containers/container.h"
#include "npu_sim/simulator.h"
#include "targets/execution.h"

namespace tosafuzz::targets {

/// The end of the last tensor that the plan places in the arena.
int64_t arena_size(const npu_sim::Executable& executable);

/// Runs an executable as a board's runtime would: its NPU steps on the simulator and its host steps on the oracle, all
/// in one arena. The arena and the variables last from one invocation to the next.
class Runtime {
 public:
  /// `executable` must outlive this. `device` may be null if the streams name their NPU. Host steps use `rounding`.
  explicit Runtime(const npu_sim::Executable& executable, const npu_sim::Npu* device = nullptr,
                   frontends::Rounding rounding = frontends::Rounding::kTflm)
      : executable_(executable), device_(device), rounding_(rounding) {}

  /// Throws kBeyondLimit if an invocation would take too much memory. Call it before making large inputs.
  void check_size() const;
  /// From now on, a host step that is not supported gives zeros and does not end the run. What does not depend on it
  /// is then still right.
  void pass_over_unknown_steps() { passes_over_unknown_ = true; }

  struct NamedArray {
    std::string name;
    Array array;
  };
  struct Run : npu_sim::Run {
    HostTensors host_tensors;
    /// If a host step that is not supported ended the run: its operands, and the outputs that were ready by then.
    std::vector<NamedArray> reached;
  };
  Run invoke(std::span<const ByteView> inputs, npu_sim::Options options = {});
  /// Makes the next invocation start from the initial state.
  void reset() { memory_.reset(); }

  const npu_sim::Cache& cache() const { return cache_; }

 private:
  class Frame;

  /// All that one invocation leaves to the next.
  struct Memory {
    npu_sim::Arena arena;
    oracle::State variables;
    std::set<const npu_sim::CallStep*> called_once;
  };

  Memory initial_memory(uint64_t noise_seed) const;

  const npu_sim::Executable& executable_;
  const npu_sim::Npu* device_;
  frontends::Rounding rounding_;
  bool passes_over_unknown_ = false;
  std::optional<Memory> memory_;
  npu_sim::Cache cache_;
  std::map<const npu_sim::Body*, generators::LayerEvaluator> evaluators_;
};

}  // namespace tosafuzz::targets
