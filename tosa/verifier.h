#pragma once

#include "tosa/rules.h"
#include "tosa/shape_operators.h"

namespace tosafuzz::tosa {

/// Checks everything that does not depend on the inputs' values. The error is kInvalid or kUnpredictable, labelled with
/// a Rule, or kUnsupported for int64 tensors and open dimensions. As the specification says, an unpredictable operator
/// overrides an invalid one. For `waived`, see result_shape().
Result<void> verify(const Graph& graph, const Level& level = kLevel8K, std::optional<Rule> waived = {});

/// Applies the rules on the values of a node's compile-time operands, which the dynamic extension leaves until it runs.
/// The node must have passed verify().
void check_operand_values(const Graph& graph, const Node& node, Operands known, const Level& level);

/// Throws unless the node's counts, ranks, types and attributes match the operator table.
void check_signature(const Graph& graph, const Node& node, const Level& level);

/// The profiles that a graph's operators all lie in, and the extensions that they use. One that matches no type row
/// does not count.
Parts parts_needed(const Graph& graph);

/// Whether it has an operator, a type or a type row of part::kDraftTensors. The graph need not be valid.
bool uses_draft_tensors(const Graph& graph);

/// The row of the operator table that the node's types match, or null. Its operand and result counts must be right.
const TypeRow* type_row_of(const Graph& graph, const Node& node);

}  // namespace tosafuzz::tosa
