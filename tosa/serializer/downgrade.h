#pragma once

#include "tosa/graph.h"
#include "tosa/serializer/layouts.h"

// Making a graph fit a layout that is to be written.
namespace tosafuzz::tosa {

/// Turns the shape operators that the layout lacks into constants, at any depth. DIV_SHAPE becomes DIV_FLOOR_SHAPE
/// where that gives the same.
void fold_missing_shape_operators(Graph& graph, const Layout& layout);

/// Throws kUnsupported unless an old layout has an exact form of each operator of a valid graph.
void check_has_old_form(const Graph& graph, const Layout& layout);

/// Whether an old layout stores this operand as a field of the operator's attribute table.
bool is_field(const Layout& layout, Op op, const OperandInfo& operand);

/// What a field that is no attribute of 1.0 holds, as a tensor: an operand, or a number from the node.
std::optional<Tensor> old_field(const Graph& graph, const Node& node, const Layout& layout, std::string_view field);

}  // namespace tosafuzz::tosa
