#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tosa/operators.h"
#include "tosa/tensor.h"

namespace tosafuzz::tosa {

/// An index into Graph::values.
using ValueId = int32_t;

/// A graph input, a constant, or the result of exactly one node.
struct Value {
  std::string name;  // Unique in its graph. Only a constant may go without.
  TensorType type;
  std::optional<Tensor> constant;  // What a file holds as a CONST or CONST_SHAPE operator.
};

struct Node {
  Op op{};
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  Attributes attributes;
  /// Marks the node as one with the producer of its first input, whose result nothing else may use. It changes no
  /// meaning: only lowering looks at it, and a .tosa file does not hold it.
  bool fused = false;

  ValueId output() const { return outputs.front(); }
};

/// A TOSA 1.0 graph, with its nodes in an order in which they can run.
struct Graph {
  std::vector<Value> values;
  std::vector<Node> nodes;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;

  ValueId add_value(Value value);
  ValueId add_constant(Tensor tensor, std::string name = {});

  const TensorType& type(ValueId id) const { return values[id].type; }
  bool is_constant(ValueId id) const { return values[id].constant.has_value(); }
  /// Throws kInternal unless the value is a constant.
  const Tensor& constant(ValueId id) const;
  bool is_output(ValueId id) const;
};

/// For each value, how often it is an operand or a graph output.
std::vector<int> use_counts(const Graph& graph);

/// For each value, the index of the node that computes it, or -1.
std::vector<int> producers(const Graph& graph);

/// Whether the graphs are the same in every name, type, constant, node and order. The numbering of values may differ,
/// and values that nothing uses do not count.
bool same_graph(const Graph& a, const Graph& b);

/// "CONV2D %t3", for messages.
std::string describe(const Graph& graph, const Node& node);

}  // namespace tosafuzz::tosa
