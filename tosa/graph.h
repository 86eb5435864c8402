#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <functional>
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

/// State that lasts from one run of a graph to the next. Nodes read and write it by name, in their order.
struct Variable {
  std::string name;
  TensorType type;
  std::optional<Tensor> initial;
  bool operator==(const Variable&) const = default;
};

/// A graph of TOSA 1.0 and the shape operators, with its nodes in an order in which they can run.
struct Graph {
  std::vector<Value> values;
  std::vector<Node> nodes;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::vector<Variable> variables;  // Only the outermost graph has any.

  ValueId add_value(Value value);
  ValueId add_constant(Tensor tensor, std::string name = {});

  const TensorType& type(ValueId id) const { return values[id].type; }
  bool is_constant(ValueId id) const { return values[id].constant.has_value(); }
  /// Throws kInternal unless the value is a constant.
  const Tensor& constant(ValueId id) const;
  bool is_output(ValueId id) const;
};

/// Whether the node computes one tensor from tensors and nothing else, and has a constant wherever the base profiles
/// want one. Rewrites keep to such nodes.
bool is_simple(const Graph& graph, const Node& node);

/// Whether it reads or writes one, or has a subgraph that does.
bool touches_variable(const Node& node);

/// For each value, whether an output needs it, or a node that matters even if nothing uses its results.
std::vector<bool> live_values(const Graph& graph);
bool is_live(const Node& node, const std::vector<bool>& live);

/// The graph, and then all that its nodes hold, at any depth.
std::vector<const Graph*> all_graphs(const Graph& graph);

/// Replaces each of the node's subgraphs with a changed copy.
void edit_subgraphs(Node& node, const std::function<void(Graph&)>& change);

/// For each value, how often it is an operand or a graph output.
std::vector<int> use_counts(const Graph& graph);

/// For each value, the index of the node that computes it, or -1.
std::vector<int> producers(const Graph& graph);

/// TOSA's integers have no sign. This says whether a RESCALE gives the value, or reads it, as unsigned, with at most
/// operators that move data between the two.
bool is_unsigned(const Graph& graph, ValueId id);

/// Puts each node after those that it depends on, and otherwise keeps their order. Nodes that may touch a variable keep
/// theirs in any case. Throws kInvalid for a cycle.
void sort_nodes(Graph& graph);

/// Whether the graphs are the same in every name, type, constant, node and order. The numbering of values may differ,
/// and values that nothing uses do not count.
bool same_graph(const Graph& a, const Graph& b);

/// "CONV2D %t3", for messages.
std::string describe(const Graph& graph, const Node& node);

}  // namespace tosafuzz::tosa
