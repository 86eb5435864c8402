#pragma once

#include "formats/error.h"
#include "tosa/graph.h"

namespace tosafuzz::compiler {

/// The hardware divides by the number of positions inside the image only for kernels up to this size.
inline constexpr int64_t kMaxPaddedAverageKernel = 8;

/// Whether the compiler takes an operator with these types, for some shapes and attributes.
bool takes(tosa::Op op, const tosa::TypeRow& row);

/// Whether it takes this node, given that an int48 result goes into one RESCALE.
bool takes_node(const tosa::Graph& graph, const tosa::Node& node);

/// The error is kUnsupported. Its message names each operator that cannot be compiled, and why; its label is the first
/// reason.
Result<void> check_support(const tosa::Graph& graph);

}  // namespace tosafuzz::compiler
