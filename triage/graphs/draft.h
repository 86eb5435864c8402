#pragma once

#include <span>
#include <vector>

#include "triage/test_case.h"

namespace tosafuzz::triage {

/// A graph that can be edited, with the value of every tensor.
struct Draft {
  tosa::Graph graph;
  std::vector<tosa::Tensor> values;

  /// Whether the value is a source: a graph input or a constant.
  bool is_source(tosa::ValueId id) const;
  /// Adds a graph input with a unique name derived from that of `like`.
  tosa::ValueId add_input(tosa::Tensor value, tosa::ValueId like);
  tosa::ValueId add_constant(tosa::Tensor value);
  /// Gives a source another value, which may have another type.
  void set(tosa::ValueId source, tosa::Tensor value);
  /// Computes one simple node's result from the present values of its operands.
  Result<tosa::Tensor> evaluate(const tosa::Node& node) const;
};

/// Builds a draft and computes its values. The graph must be valid, and predictable on the inputs.
Draft draft_of(const tosa::Graph& graph, std::span<const tosa::Tensor> inputs);
TestCase case_of(const Draft& draft);

/// Recomputes every result from the inputs and constants. Throws Error if the graph is invalid or unpredictable.
void recompute(Draft& draft);

/// The name of a node's first result, or empty if it has none.
std::string_view result_name(const tosa::Graph& graph, const tosa::Node& node);
bool is_all_simple(const tosa::Graph& graph);

/// Removes the nodes, inputs and constants that no output needs.
void prune(Draft& draft);

/// Keeps only the nodes marked in `keep`. Operands from dropped nodes become inputs, and unread results become outputs.
/// With `expose`, so do all results that dropped nodes read. Throws Error if a variable is left without a value.
Draft extract(Draft draft, const std::vector<bool>& keep, bool expose = false);

}  // namespace tosafuzz::triage
