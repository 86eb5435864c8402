#pragma once

#include <filesystem>

#include "npu_sim/watcher.h"
#include "targets/target.h"

namespace tosafuzz::targets {

/// The stage of a case that went the whole way.
inline constexpr std::string_view kSimulatorStage = "simulator";
/// In its place, if the compiler put nothing on the NPU.
inline constexpr std::string_view kCpuStage = "CPU";

/// Simulates a compiled model of the job's graph, in either container. Its inputs and outputs are matched with the
/// graph's by name, or else by order. Throws kLostIo if they cannot be.
Execution simulate(Bytes compiled, const Job& job, npu_sim::Watcher* watcher = nullptr);

/// What a watcher is to look for, to see a tensor of this type.
inline npu_sim::Sought outline_of(const tosa::TensorType& type) {
  return {storage_size(type.dtype), type.size(), type.shape.empty() ? 1 : type.shape.back()};
}

/// A target that runs this one compiled model, whatever the graph. Throws kBadInput.
TargetPtr make_precompiled(const std::filesystem::path& file);

}  // namespace tosafuzz::targets
