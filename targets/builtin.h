#pragma once

#include "compiler/optimiser/optimiser.h"
#include "npu_sim/isa/npu.h"
#include "targets/target.h"

namespace tosafuzz::targets {

/// The NPU of the built-in target and of `compile`, where none is named or drawn.
inline constexpr std::string_view kDefaultNpu = "ethos-u55-128";

/// Our own pipeline: write and read the graph, optimise, compile, write and read the .tflite file, simulate. A graph
/// that the compiler cannot take whole is run on the oracle after the optimiser.
TargetPtr make_builtin(TargetOptions& options);

/// The same with other passes, which must outlive it. A null `npu` is left open.
TargetPtr make_builtin_with(const npu_sim::Npu* npu, std::span<const compiler::Pass> passes);

}  // namespace tosafuzz::targets
