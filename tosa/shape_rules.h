#pragma once

#include "tosa/rules.h"
#include "tosa/shape_operators.h"

namespace tosafuzz::tosa {

/// Applies the ERROR_IF conditions of the node's pseudocode and returns the shape that its results must have. The
/// node's counts, ranks and types must already match the operator table, and it must have no subgraphs. What depends on
/// an operand that is not known is taken on trust.
///
/// The `waived` rule is not applied, wherever a shape can be worked out without it.
Shape result_shape(const Graph& graph, const Node& node, Operands known, std::optional<Rule> waived = {});

/// The same, knowing only the constants.
Shape result_shape(const Graph& graph, const Node& node);

/// The shape of one result, given the result_shape(). Only the scales of blocks have another.
Shape shape_of_result(const Node& node, size_t index, Shape first);

}  // namespace tosafuzz::tosa
