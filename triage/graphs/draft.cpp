#include "triage/graphs/draft.h"

#include <algorithm>

#include "oracle/interpreter.h"
#include "oracle/oracle.h"
#include "tosa/invocations.h"

namespace tosafuzz::triage {

using tosa::Node;
using tosa::Tensor;
using tosa::ValueId;

bool Draft::is_source(ValueId id) const { return graph.is_constant(id) || std::ranges::count(graph.inputs, id) > 0; }

ValueId Draft::add_input(Tensor value, ValueId like) {
  const std::string stem = graph.values[like].name.empty() ? "x" : graph.values[like].name;
  std::string name = stem;
  for (int i = 1; std::ranges::count(graph.values, name, &tosa::Value::name) > 0; ++i) {
    name = fmt::format("{}_{}", stem, i);
  }
  graph.inputs.push_back(graph.add_value({std::move(name), value.type(), std::nullopt}));
  values.push_back(std::move(value));
  return graph.inputs.back();
}

ValueId Draft::add_constant(Tensor value) {
  values.push_back(value);
  return graph.add_constant(std::move(value));
}

void Draft::set(ValueId source, Tensor value) {
  graph.values[source].type = value.type();
  if (graph.is_constant(source)) graph.values[source].constant = value;
  values[source] = std::move(value);
}

Result<Tensor> Draft::evaluate(const Node& node) const {
  std::vector<const Tensor*> operands(node.inputs.size());
  std::ranges::transform(node.inputs, operands.begin(), [&](ValueId id) { return &values[id]; });
  return oracle::evaluate(node, operands, graph.type(node.output()));
}

Draft draft_of(const tosa::Graph& graph, std::span<const Tensor> inputs) {
  if (is_stacked(graph, inputs)) unsupported("reducing a TOSA graph that needs several invocations");
  Draft draft{graph, std::vector<Tensor>(graph.values.size())};
  for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
    if (graph.is_constant(id)) draft.values[id] = graph.constant(id);
  }
  for (size_t i = 0; i < inputs.size(); ++i) draft.values[graph.inputs[i]] = inputs[i];
  recompute(draft);
  return draft;
}

void recompute(Draft& draft) {
  oracle::Interpreter interpreter(draft.graph.variables, {});
  std::vector<const Tensor*> operands;
  for (const Node& node : draft.graph.nodes) {
    operands.clear();
    for (const ValueId id : node.inputs) operands.push_back(&draft.values[id]);
    size_t next = 0;
    for (oracle::Bounded& result : interpreter.step(draft.graph, node, operands)) {
      draft.values[node.outputs[next++]] = std::move(result.value);
    }
  }
}

std::string_view result_name(const tosa::Graph& graph, const Node& node) {
  return node.outputs.empty() ? std::string_view() : graph.values[node.output()].name;
}

bool is_all_simple(const tosa::Graph& graph) {
  return std::ranges::all_of(graph.nodes, [&](const Node& node) { return is_simple(graph, node); });
}

TestCase case_of(const Draft& draft) {
  TestCase test{{draft.graph}};
  for (const ValueId id : draft.graph.inputs) test.inputs.push_back(draft.values[id]);
  for (const ValueId id : draft.graph.outputs) test.expected.push_back(draft.values[id]);
  return test;
}

void prune(Draft& draft) {
  tosa::Graph& graph = draft.graph;
  const std::vector<bool> live = live_values(graph);
  std::erase_if(graph.nodes, [&](const Node& node) { return !is_live(node, live); });
  if (std::ranges::none_of(graph.nodes, tosa::touches_variable)) graph.variables.clear();
  std::erase_if(graph.inputs, [&](ValueId id) { return !live[id]; });

  std::vector<ValueId> renumbered(live.size());
  std::vector<tosa::Value> declared;
  std::vector<Tensor> values;
  for (size_t id = 0; id < live.size(); ++id) {
    if (!live[id]) continue;
    renumbered[id] = static_cast<ValueId>(values.size());
    declared.push_back(std::move(graph.values[id]));
    values.push_back(std::move(draft.values[id]));
  }
  graph.values = std::move(declared);
  draft.values = std::move(values);
  const auto renumber = [&](std::vector<ValueId>& ids) {
    for (ValueId& id : ids) id = renumbered[id];
  };
  renumber(graph.inputs);
  renumber(graph.outputs);
  for (Node& node : graph.nodes) {
    renumber(node.inputs);
    renumber(node.outputs);
  }
}

Draft extract(Draft draft, const std::vector<bool>& keep, bool expose) {
  tosa::Graph& graph = draft.graph;
  const std::vector<int> uses_before = use_counts(graph);
  std::vector<Node> nodes = std::exchange(graph.nodes, {});
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (keep[i]) {
      graph.nodes.push_back(std::move(nodes[i]));
      continue;
    }
    for (const ValueId id : nodes[i].outputs) {
      std::erase(graph.outputs, id);
      if (graph.type(id).dtype == tosa::DType::kShape) graph.values[id].constant = draft.values[id];
      if (!graph.is_constant(id)) graph.inputs.push_back(id);
    }
  }
  const std::vector<int> uses = use_counts(graph);
  for (Node& node : graph.nodes) {
    node.fused = false;
    for (const ValueId id : node.outputs) {
      if (!graph.is_output(id) && (uses[id] == 0 || (expose && uses[id] < uses_before[id]))) {
        graph.outputs.push_back(id);
      }
    }
  }
  prune(draft);
  if (!graph.variables.empty()) recompute(draft);
  return draft;
}

}  // namespace tosafuzz::triage
