#include "tosa/graph.h"

#include <algorithm>

#include <queue>
#include <set>
#include <utility>
#include "tosa/rules.h"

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

bool Subgraph::operator==(const Subgraph& other) const {
  return graph == other.graph || (graph && other.graph && same_graph(*graph, *other.graph));
}

bool is_simple(const Graph& graph, const Node& node) {
  const OpInfo& op = info(node.op);
  if (op.results != 1 || op.family == Family::kShape || op.family == Family::kVariable) return false;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (op.operand(i).is_constant && !graph.is_constant(node.inputs[i])) return false;
  }
  return true;
}

bool touches_variable(const Node& node) {
  const auto holds_one = [](const Subgraph& inner) {
    return inner.graph && std::ranges::any_of(inner.graph->nodes, touches_variable);
  };
  return info(node.op).family == Family::kVariable || holds_one(node.attributes.first_graph) ||
         holds_one(node.attributes.second_graph);
}

bool is_live(const Node& node, const std::vector<bool>& live) {
  const bool has_effect =
      node.outputs.empty() || node.op == Op::kCustom || (node.op != Op::kVariableRead && touches_variable(node));
  return has_effect || std::ranges::any_of(node.outputs, [&](ValueId id) { return live[id]; });
}

std::vector<bool> live_values(const Graph& graph) {
  std::vector<bool> live(graph.values.size());
  for (const ValueId id : graph.outputs) live[id] = true;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (!is_live(*node, live)) continue;
    for (const ValueId id : node->inputs) live[id] = true;
    for (const ValueId id : node->outputs) live[id] = true;
  }
  return live;
}

std::vector<const Graph*> all_graphs(const Graph& graph) {
  std::vector<const Graph*> graphs{&graph};
  for (size_t i = 0; i < graphs.size(); ++i) {
    for (const Node& node : graphs[i]->nodes) {
      for (const Subgraph* inner : {&node.attributes.first_graph, &node.attributes.second_graph}) {
        if (inner->graph) graphs.push_back(inner->graph.get());
      }
    }
  }
  return graphs;
}

void edit_subgraphs(Node& node, const std::function<void(Graph&)>& change) {
  for (Subgraph* inner : {&node.attributes.first_graph, &node.attributes.second_graph}) {
    if (!inner->graph) continue;
    auto copy = std::make_shared<Graph>(*inner->graph);
    change(*copy);
    inner->graph = std::move(copy);
  }
}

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

bool is_unsigned(const Graph& graph, ValueId id) {
  std::set<ValueId> copies{id};
  for (const Node& node : graph.nodes) {
    if (node.inputs.empty() || node.outputs.empty()) continue;
    if (node.attributes.output_unsigned && node.output() == id) return true;
    const Family family = info(node.op).family;
    const auto is_copy = [&](ValueId operand) { return copies.contains(operand); };
    if (!(family == Family::kConcat ? std::ranges::any_of(node.inputs, is_copy) : is_copy(node.inputs.front()))) {
      continue;
    }
    if (node.attributes.input_unsigned) return true;
    if (node.op == Op::kIdentity || (family >= Family::kConcat && family <= Family::kScatter)) {
      copies.insert(node.output());
    }
  }
  return false;
}

void sort_nodes(Graph& graph) {
  const std::vector<int> producer = producers(graph);
  int next = 0;
  const auto is_in_place = [&](const Node& node) {
    const int index = next++;
    return std::ranges::all_of(node.inputs, [&](ValueId id) { return producer[id] < index; });
  };
  if (std::ranges::all_of(graph.nodes, is_in_place)) return;

  std::vector<int> waiting_for(graph.nodes.size());
  std::vector<std::vector<int>> users(graph.nodes.size());
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  int last_with_state = -1;
  for (int index = 0; index < std::ssize(graph.nodes); ++index) {
    const auto wait_for = [&](int earlier) {
      if (earlier < 0) return;
      users[earlier].push_back(index);
      ++waiting_for[index];
    };
    const Node& node = graph.nodes[index];
    for (const ValueId id : node.inputs) wait_for(producer[id]);
    if (touches_variable(node)) wait_for(std::exchange(last_with_state, index));
    if (waiting_for[index] == 0) ready.push(index);
  }
  std::vector<Node> sorted;
  sorted.reserve(graph.nodes.size());
  while (!ready.empty()) {
    const int index = ready.top();
    ready.pop();
    sorted.push_back(std::move(graph.nodes[index]));
    for (const int user : users[index]) {
      if (--waiting_for[user] == 0) ready.push(user);
    }
  }
  if (sorted.size() != graph.nodes.size()) broken(Rule::kDataflow, "the operators form a cycle");
  graph.nodes = std::move(sorted);
}

bool same_graph(const Graph& a, const Graph& b) {
  const auto same_values = [&](const std::vector<ValueId>& in_a, const std::vector<ValueId>& in_b) {
    return std::ranges::equal(in_a, in_b, [&](ValueId i, ValueId j) {
      const Value& x = a.values[i];
      const Value& y = b.values[j];
      return x.name == y.name && x.type == y.type && x.constant == y.constant;
    });
  };
  return a.variables == b.variables && same_values(a.inputs, b.inputs) && same_values(a.outputs, b.outputs) &&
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
