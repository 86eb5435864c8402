#pragma once

#include "npu_sim/watcher.h"
#include "targets/target.h"

// Turns a compiler for the Ethos-U into a target, by running the models that it makes on the simulator.
namespace tosafuzz::targets {

inline constexpr std::string_view kSimulatorStage = "simulator";
/// The stage of an execution whose compiler put no operator on the NPU.
inline constexpr std::string_view kCpuStage = "CPU";

/// Simulates a compiled model of the job's graph on the job's inputs. Inputs and outputs are matched by name, or else
/// by order; kLostIo is thrown if neither works. An unreadable file throws kInternal, labelled `compiler`.
Execution simulate(Bytes compiled, const Job& job, std::string_view compiler);
/// The same for an executable that has been read from `compiled`.
Execution simulate(Bytes compiled, npu_sim::Executable executable, const Job& job);
/// Binds a compiled model to the job's graph as simulate() does, but does not invoke it.
std::shared_ptr<Instance> instance_of(ByteView compiled, const Job& job);

/// Returns the pattern by which an npu_sim::Watcher recognises a tensor of this type.
inline npu_sim::Sought watch_pattern_of(const tosa::TensorType& type) {
  return {storage_size(type.dtype), type.size(), type.shape.empty() ? 1 : type.shape.back()};
}

/// Makes the target compiled:file=FILE,delegate=K. Throws kBadInput.
TargetPtr make_precompiled(const std::filesystem::path& file, const std::string& delegate = {});

}  // namespace tosafuzz::targets
