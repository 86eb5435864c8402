#include "triage/graphs/control_flow.h"

#include <algorithm>

#include "triage/graphs/refit.h"

namespace tosafuzz::triage {
namespace {

using tosa::Attributes;
using tosa::Graph;
using tosa::Node;
using tosa::Op;
using tosa::ValueId;
using Graphs = std::vector<Graph>;

/// Each candidate is a copy of the whole graph, so a large one gets only this many at a time.
constexpr size_t kMostCandidates = 200;

bool is_loop(const Node& node) { return node.op == Op::kWhileLoop; }

/// A COND_IF's first operand is its condition, which its subgraphs do not get.
size_t first_handed(const Node& node) { return is_loop(node) ? 0 : 1; }

/// Removes what no output needs, but keeps the inputs, which the subgraph's operator decides.
void prune_subgraph(Graph& graph) {
  const size_t outputs = graph.outputs.size();
  graph.outputs.insert(graph.outputs.end(), graph.inputs.begin(), graph.inputs.end());
  std::vector<tosa::Tensor> no_values(graph.values.size());
  Draft draft{std::move(graph), std::move(no_values)};
  prune(draft);
  graph = std::move(draft.graph);
  graph.outputs.resize(outputs);
}

/// Replaces node `index` by the nodes of `inner`. The results keep their names.
Graph inlined(Graph graph, size_t index, const Graph& inner) {
  const Node call = graph.nodes[index];
  std::vector<ValueId> outer(inner.values.size(), -1);
  for (size_t k = 0; k < inner.inputs.size(); ++k) outer[inner.inputs[k]] = call.inputs[first_handed(call) + k];
  std::vector<size_t> copied;
  for (size_t k = 0; k < inner.outputs.size(); ++k) {
    const ValueId id = inner.outputs[k];
    outer[id] < 0 && !inner.is_constant(id) ? void(outer[id] = call.outputs[k]) : copied.push_back(k);
  }
  for (size_t id = 0; id < outer.size(); ++id) {
    if (outer[id] >= 0) continue;
    tosa::Value value = inner.values[id];
    while (!value.name.empty() && std::ranges::count(graph.values, value.name, &tosa::Value::name) > 0) {
      value.name += 'i';
    }
    outer[id] = graph.add_value(std::move(value));
  }
  std::vector<Node> nodes = inner.nodes;
  for (Node& node : nodes) {
    for (ValueId& id : node.inputs) id = outer[id];
    for (ValueId& id : node.outputs) id = outer[id];
  }
  for (const size_t k : copied) nodes.push_back({Op::kIdentity, {outer[inner.outputs[k]]}, {call.outputs[k]}});
  graph.nodes.insert(graph.nodes.erase(graph.nodes.begin() + index), nodes.begin(), nodes.end());
  return graph;
}

void drop_result(Node& node, size_t k) {
  node.outputs.erase(node.outputs.begin() + k);
  size_t position = 0;
  edit_subgraphs(node, [&](Graph& inner) {
    if (position++ == 0 && is_loop(node)) return;
    inner.outputs.erase(inner.outputs.begin() + k);
    prune_subgraph(inner);
  });
}

/// Drops input `k` of the subgraphs, unless one of them reads it.
bool drop_operand(Node& node, size_t k) {
  bool is_read = false;
  node.inputs.erase(node.inputs.begin() + first_handed(node) + k);
  edit_subgraphs(node, [&](Graph& inner) {
    is_read = is_read || use_counts(inner)[inner.inputs[k]] > 0;
    inner.inputs.erase(inner.inputs.begin() + k);
    prune_subgraph(inner);
  });
  return !is_read;
}

void add_narrower(const Graph& graph, size_t index, Graphs& list) {
  const Node& call = graph.nodes[index];
  const std::vector<int> uses = use_counts(graph);
  for (size_t k = 0; k < call.outputs.size() && call.outputs.size() > 1; ++k) {
    if (uses[call.outputs[k]] > 0) continue;
    Graph narrower = graph;
    drop_result(narrower.nodes[index], k);
    if (!is_loop(call) || drop_operand(narrower.nodes[index], k)) list.push_back(std::move(narrower));
  }
  for (size_t k = 0; !is_loop(call) && k + 1 < call.inputs.size(); ++k) {
    Graph narrower = graph;
    if (drop_operand(narrower.nodes[index], k)) list.push_back(std::move(narrower));
  }
}

/// Puts an input or an operand of the same type in the place of each result that is not `fixed`. A subgraph's output
/// still needs an operator, which is then an IDENTITY.
void add_shorter(const Graph& graph, const std::vector<bool>& fixed, Graphs& list) {
  for (size_t index = graph.nodes.size(); index-- > 0;) {
    const Node& node = graph.nodes[index];
    if (node.outputs.size() != 1 || fixed[node.output()]) continue;
    const ValueId result = node.output();
    std::vector<ValueId> sources = node.op == Op::kIdentity ? std::vector<ValueId>() : graph.inputs;
    std::ranges::copy_if(node.inputs, std::back_inserter(sources),
                         [&](ValueId id) { return !graph.is_constant(id) && std::ranges::count(sources, id) == 0; });
    for (const ValueId source : sources) {
      if (graph.type(source) != graph.type(result) || (node.op == Op::kIdentity && graph.is_output(result))) continue;
      Graph shorter = graph;
      shorter.nodes[index] = {Op::kIdentity, {source}, {result}};
      for (Node& reader : shorter.nodes) std::ranges::replace(reader.inputs, result, source);
      list.push_back(std::move(shorter));
    }
  }
}

/// The values of a loop's body that decide how often it runs. Without them it might never end.
std::vector<bool> counters_of(const Node& loop) {
  const Graph& condition = *loop.attributes.first_graph.graph;
  Graph body = *loop.attributes.second_graph.graph;
  const std::vector<int> uses = use_counts(condition);
  for (size_t k = body.outputs.size(); k-- > 0;) {
    if (uses[condition.inputs[k]] == 0) body.outputs.erase(body.outputs.begin() + k);
  }
  return live_values(body);
}

Graphs plainer_graphs(const Graph& graph);

void add_plainer_within(const Graph& graph, size_t index, tosa::Subgraph Attributes::* which, Graphs& list) {
  const Node& call = graph.nodes[index];
  const Graph& inner = *(call.attributes.*which).graph;
  Graphs edits;
  add_shorter(inner, is_loop(call) ? counters_of(call) : std::vector<bool>(inner.values.size()), edits);
  std::ranges::move(plainer_graphs(inner), std::back_inserter(edits));
  for (Graph& edit : edits) {
    if (list.size() >= kMostCandidates) return;
    prune_subgraph(edit);
    (list.emplace_back(graph).nodes[index].attributes.*which).graph = std::make_shared<Graph>(std::move(edit));
  }
}

/// The values keep their numbers.
Graphs plainer_graphs(const Graph& graph) {
  Graphs list;
  for (size_t index = 0; index < graph.nodes.size() && list.size() < kMostCandidates; ++index) {
    const Node& node = graph.nodes[index];
    if (!node.attributes.second_graph.graph) continue;
    if (!is_loop(node)) list.push_back(inlined(graph, index, *node.attributes.first_graph.graph));
    list.push_back(inlined(graph, index, *node.attributes.second_graph.graph));
    add_narrower(graph, index, list);
    if (!is_loop(node)) add_plainer_within(graph, index, &Attributes::first_graph, list);
    add_plainer_within(graph, index, &Attributes::second_graph, list);
  }
  return list;
}

bool is_idle(const Graph& graph, const tosa::Variable& variable) {
  return std::ranges::none_of(all_graphs(graph), [&](const Graph* each) {
    return std::ranges::any_of(each->nodes, [&](const Node& node) { return node.attributes.name == variable.name; });
  });
}

void replace_size(Graph& graph, int64_t from, int64_t to) {
  for (tosa::Value& value : graph.values) {
    if (value.type.dtype == tosa::DType::kShape) continue;
    std::ranges::replace(value.type.shape, from, to);
    if (value.constant) value.constant = resized(*value.constant, value.type);
  }
  for (Node& node : graph.nodes) edit_subgraphs(node, [&](Graph& inner) { replace_size(inner, from, to); });
  for (tosa::Variable& variable : graph.variables) {
    std::ranges::replace(variable.type.shape, from, to);
    if (variable.initial) variable.initial = resized(*variable.initial, variable.type);
  }
}

/// `graph` has all the values of `draft`, under the same numbers.
Draft with_graph(Draft draft, Graph graph) {
  draft.graph = std::move(graph);
  draft.values.resize(draft.graph.values.size());
  for (ValueId id = 0; id < std::ssize(draft.values); ++id) {
    if (draft.graph.is_constant(id)) draft.values[id] = draft.graph.constant(id);
  }
  for (const ValueId id : draft.graph.inputs) draft.values[id] = resized(draft.values[id], draft.graph.type(id));
  prune(draft);
  return draft;
}

}  // namespace

std::vector<Draft> plainer_control_flow(const Draft& draft) {
  Graphs graphs = plainer_graphs(draft.graph);
  Graph tidy = draft.graph;
  if (std::erase_if(tidy.variables, [&](const auto& each) { return is_idle(draft.graph, each); }) > 0) {
    graphs.push_back(std::move(tidy));
  }
  std::vector<Draft> drafts;
  for (Graph& graph : graphs) drafts.push_back(with_graph(draft, std::move(graph)));
  return drafts;
}

Draft with_size(Draft draft, int64_t from, int64_t to) {
  Graph graph = draft.graph;
  replace_size(graph, from, to);
  return with_graph(std::move(draft), std::move(graph));
}

}  // namespace tosafuzz::triage
