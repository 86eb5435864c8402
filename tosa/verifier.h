#pragma once

#include "formats/error.h"
#include "tosa/graph.h"

namespace tosafuzz::tosa {

/// Checks everything that does not depend on the inputs' values, at level 8K. The error is kInvalid or kUnpredictable,
/// labelled with a Rule, or kUnsupported for a graph outside the integer profile and its int16, int4 and
/// double-rounding extensions. As the specification says, an unpredictable operator overrides an invalid one.
Result<void> verify(const Graph& graph);

/// The row of the operator table that the node's types match, or null. Its operand and result counts must be right.
const TypeRow* type_row_of(const Graph& graph, const Node& node);

}  // namespace tosafuzz::tosa
