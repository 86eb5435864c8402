#pragma once

#include "npu_sim/isa/compiled_model.h"
#include "npu_sim/isa/npu.h"
#include "tosa/graph.h"

// A small compiler for the Ethos-U55 and U65. It aims to be right and easy to follow, not to be fast on the NPU: every
// feature map is dense NHWC, operations do not overlap, and weights are read where they lie.
namespace tosafuzz::compiler {

/// Compiles a verified, optimised graph. The error is kUnsupported, with every reason, if any part cannot go.
Result<npu_sim::CompiledModel> compile(const tosa::Graph& graph, const npu_sim::Npu& npu);

}  // namespace tosafuzz::compiler
