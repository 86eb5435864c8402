#include "tosa/open_shapes.h"

#include <algorithm>

#include "tosa/shape_rules.h"
#include "tosa/verifier.h"

namespace tosafuzz::tosa {
namespace {

/// Takes only the open sizes, so that the verifier still sees any other that is wrong.
void fill_open(Shape& shape, const Shape& from) {
  for (size_t axis = 0; axis < std::min(shape.size(), from.size()); ++axis) {
    if (shape[axis] == kOpen && fits_signed(from[axis], 32)) shape[axis] = from[axis];
  }
}

/// In RESHAPE's shape and SLICE's size, -1 stands for the rest.
void close_operand(Graph& graph, Node& node, StaticValues& values) {
  const Tensor* given = values.find(node.inputs.back());
  if ((node.op != Op::kReshape && node.op != Op::kSlice) || given == nullptr) return;
  Shape sizes = given->values();
  if (std::ranges::count(sizes, kOpen) == 0) return;
  Shape rest = graph.type(node.inputs[0]).shape;
  if (node.op == Op::kReshape) {
    Shape others = sizes;
    others.erase(std::ranges::find(others, kOpen));
    rest.assign(sizes.size(), element_count(rest) / std::max<int64_t>(element_count(others), 1));
  } else if (const Tensor* start = values.find(node.inputs[1]); start != nullptr && start->size() == std::ssize(rest)) {
    for (int64_t axis = 0; axis < start->size(); ++axis) {
      rest[axis] -= std::clamp<int64_t>((*start)[axis], 0, INT32_MAX);
    }
  }
  fill_open(sizes, rest);
  node.inputs.back() = graph.add_constant(Tensor::of(given->type(), sizes));
}

void close_subgraphs(Graph& graph, Node& node) {
  const auto passed = std::span(node.inputs).subspan(node.op == Op::kCondIf ? 1 : 0);
  edit_subgraphs(node, [&](Graph& inner) {
    for (size_t i = 0; i < std::min(passed.size(), inner.inputs.size()); ++i) {
      fill_open(inner.values[inner.inputs[i]].type.shape, graph.type(passed[i]).shape);
    }
    close_results(inner);
  });
  const Graph& last = *node.attributes.second_graph.graph;
  for (size_t i = 0; i < std::min(node.outputs.size(), last.outputs.size()); ++i) {
    fill_open(graph.values[node.outputs[i]].type.shape, last.type(last.outputs[i]).shape);
  }
}

}  // namespace

void close_results(Graph& graph) {
  StaticValues values(graph);
  for (Node& node : graph.nodes) {
    with_context([&] { return describe(graph, node); },
                 [&] {
                   check_signature(graph, node, kNoLevel);
                   const Family family = info(node.op).family;
                   if (family == Family::kControlFlow) return close_subgraphs(graph, node);
                   if (family == Family::kVariable || family == Family::kCustom) return;
                   close_operand(graph, node, values);
                   const Shape shape = result_shape(graph, node, values.operands_of(node));
                   for (size_t i = 0; i < node.outputs.size(); ++i) {
                     fill_open(graph.values[node.outputs[i]].type.shape, shape_of_result(node, i, shape));
                   }
                   values.pass(node, kNoLevel);
                 });
  }
}

bool has_open_shapes(const Graph& graph) {
  return std::ranges::any_of(graph.inputs,
                             [&](ValueId id) { return std::ranges::count(graph.type(id).shape, kOpen) > 0; });
}

Graph with_closed_shapes(Graph graph, std::span<const std::optional<Tensor>> inputs) {
  if (!has_open_shapes(graph)) return graph;
  std::optional<int64_t> usual;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<Tensor>& input = inputs[i];
    if (!input) continue;
    Shape& shape = graph.values[graph.inputs[i]].type.shape;
    const auto open = std::ranges::find(shape, kOpen);
    fill_open(shape, input->shape());
    if (!usual && open != shape.end()) usual = *open;
  }
  for (const ValueId id : graph.inputs) std::ranges::replace(graph.values[id].type.shape, kOpen, usual.value_or(1));
  close_results(graph);
  return graph;
}

}  // namespace tosafuzz::tosa
