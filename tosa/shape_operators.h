#pragma once

#include <span>

#include "tosa/graph.h"

// The shape operators. Their results are known before a graph runs, so they are evaluated here and not in the oracle.
namespace tosafuzz::tosa {

/// The values of a node's operands, with null for one that is not known.
using Operands = std::span<const Tensor* const>;

/// The result of a shape operator whose other rules hold, if the operands that it needs are known and it has one.
/// Throws the verdict on those values.
std::optional<Tensor> evaluate_shape_operator(const Graph& graph, const Node& node, Operands operands,
                                              const Level& level);

/// What is known of a graph's values before it runs: its constants, and the shapes computed from them so far.
class StaticValues {
 public:
  explicit StaticValues(const Graph& graph) : graph_(graph) {}

  const Tensor* find(ValueId id) const;
  /// These last until the next call.
  Operands operands_of(const Node& node);
  /// Call it for each valid node in turn.
  void pass(const Node& node, const Level& level);

 private:
  const Graph& graph_;
  std::vector<std::optional<Tensor>> shapes_;
  std::vector<const Tensor*> operands_;
};

}  // namespace tosafuzz::tosa
