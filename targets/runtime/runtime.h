#pragma once

#include "frontends/lowering.h"
#include "npu_sim/containers/container.h"
#include "npu_sim/simulator.h"
#include "targets/execution.h"

namespace tosafuzz::targets {

/// Runs an executable as a board's runtime would: its NPU steps on the simulator and its host steps on the oracle, all
/// in one arena. The arena lasts from one invocation to the next, and so do the variables in it.
class Runtime {
 public:
  /// `executable` must outlive this. `device` may be null if the streams name their NPU. Host steps use `rounding`.
  explicit Runtime(const npu_sim::Executable& executable, const npu_sim::Npu* device = nullptr,
                   frontends::Rounding rounding = frontends::Rounding::kTflm)
      : executable_(executable), device_(device), rounding_(rounding) {}

  /// Throws kBeyondLimit if an invocation would take too much memory. Call it before making large inputs.
  void check_size() const;

  struct Run : npu_sim::Run {
    HostTensors host_tensors;
  };
  Run invoke(std::span<const ByteView> inputs, const npu_sim::Options& options = {});
  /// Makes the next invocation start from the initial state.
  void reset() { arena_.reset(); }

 private:
  const npu_sim::Executable& executable_;
  const npu_sim::Npu* device_;
  frontends::Rounding rounding_;
  std::optional<npu_sim::Arena> arena_;
};

}  // namespace tosafuzz::targets
