#pragma once

#include "tosa/graph.h"

namespace tosafuzz::tosa {

/// Applies the ERROR_IF conditions of the node's pseudocode and returns the shape that its result must have. The
/// node's counts, ranks and types must already match the operator table.
Shape result_shape(const Graph& graph, const Node& node);

}  // namespace tosafuzz::tosa
