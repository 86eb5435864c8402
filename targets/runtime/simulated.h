#pragma once

#include <filesystem>

#include "npu_sim/watcher.h"
#include "targets/target.h"

// Turns a compiler for the Ethos-U into a target, by running the models that it makes on the simulator.
namespace tosafuzz::targets {

/// The stage of an execution on the simulator.
inline constexpr std::string_view kSimulatorStage = "simulator";
/// The stage of an execution whose compiler put no operator on the NPU.
inline constexpr std::string_view kCpuStage = "CPU";

/// Simulates a compiled model of the job's graph on the job's inputs. The model's inputs and outputs are matched with
/// the graph's by name, or else by order, and kLostIo is thrown if they cannot be. A file that cannot be read throws
/// kInternal, and accuses the stage `compiler`.
Execution simulate(Bytes compiled, const Job& job, std::string_view compiler, const Probe& probe = {});

/// What a watcher must look for to see a tensor of this type.
inline npu_sim::Sought outline_of(const tosa::TensorType& type) {
  return {storage_size(type.dtype), type.size(), type.shape.empty() ? 1 : type.shape.back()};
}

/// A target that runs this one compiled model, whatever the graph. Throws kBadInput.
TargetPtr make_precompiled(const std::filesystem::path& file);

}  // namespace tosafuzz::targets
