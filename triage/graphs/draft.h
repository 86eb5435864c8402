#pragma once

#include <span>
#include <vector>

#include "triage/test_case.h"

namespace tosafuzz::triage {

/// A graph that can be edited, with the value of every tensor.
struct Draft {
  tosa::Graph graph;
  std::vector<tosa::Tensor> values;

  /// Whether it is an input or a constant.
  bool is_source(tosa::ValueId id) const;
  /// The new one is named after `like`.
  tosa::ValueId add_input(tosa::Tensor value, tosa::ValueId like);
  tosa::ValueId add_constant(tosa::Tensor value);
  /// Gives a source another value, which may have another type.
  void set(tosa::ValueId source, tosa::Tensor value);
  /// Computes one simple node's result from the present values of its operands.
  Result<tosa::Tensor> evaluate(const tosa::Node& node) const;
};

/// The graph must be valid, and predictable on the inputs.
Draft draft_of(const tosa::Graph& graph, std::span<const tosa::Tensor> inputs);
TestCase case_of(const Draft& draft);

/// Computes every result from the sources. Throws the verdict if there is none.
void recompute(Draft& draft);

/// That of its first result, or nothing.
std::string_view result_name(const tosa::Graph& graph, const tosa::Node& node);
bool is_all_simple(const tosa::Graph& graph);

/// Removes the nodes, inputs and constants that no output needs.
void prune(Draft& draft);

/// The nodes that `keep` marks. What they took from the others becomes an input that holds its value, and a result that
/// nothing reads any more becomes an output. With `expose`, so does every result that one of the others read.
/// Throws the verdict if that leaves a variable without a value.
Draft extract(Draft draft, const std::vector<bool>& keep, bool expose = false);

}  // namespace tosafuzz::triage
