#include "tosa/graph.h"

#include <algorithm>

#include "formats/error.h"

namespace tosafuzz::tosa {

ValueId Graph::add_value(Value value) {
  values.push_back(std::move(value));
  return static_cast<ValueId>(values.size() - 1);
}

ValueId Graph::add_constant(Tensor tensor, std::string name) {
  TensorType tensor_type = tensor.type();
  return add_value({std::move(name), std::move(tensor_type), std::move(tensor)});
}

const Tensor& Graph::constant(ValueId id) const {
  const Value& value = values[id];
  if (!value.constant) fail(ErrorKind::kInternal, "%{} is not a constant", value.name);
  return *value.constant;
}

bool Graph::is_output(ValueId id) const { return std::ranges::find(outputs, id) != outputs.end(); }

std::vector<int> use_counts(const Graph& graph) {
  std::vector<int> counts(graph.values.size());
  for (const Node& node : graph.nodes) {
    for (const ValueId id : node.inputs) ++counts[id];
  }
  for (const ValueId id : graph.outputs) ++counts[id];
  return counts;
}

std::vector<int> producers(const Graph& graph) {
  std::vector<int> result(graph.values.size(), -1);
  for (int index = 0; index < std::ssize(graph.nodes); ++index) {
    for (const ValueId id : graph.nodes[index].outputs) result[id] = index;
  }
  return result;
}

bool same_graph(const Graph& a, const Graph& b) {
  const auto same_values = [&](const std::vector<ValueId>& in_a, const std::vector<ValueId>& in_b) {
    return std::ranges::equal(in_a, in_b, [&](ValueId i, ValueId j) {
      const Value& x = a.values[i];
      const Value& y = b.values[j];
      return x.name == y.name && x.type == y.type && x.constant == y.constant;
    });
  };
  return same_values(a.inputs, b.inputs) && same_values(a.outputs, b.outputs) &&
         std::ranges::equal(a.nodes, b.nodes, [&](const Node& x, const Node& y) {
           return x.op == y.op && x.attributes == y.attributes && x.fused == y.fused &&
                  same_values(x.inputs, y.inputs) && same_values(x.outputs, y.outputs);
         });
}

std::string describe(const Graph& graph, const Node& node) {
  if (node.outputs.empty()) return std::string(name_of(node.op));
  return fmt::format("{} %{}", name_of(node.op), graph.values[node.output()].name);
}

}  // namespace tosafuzz::tosa
