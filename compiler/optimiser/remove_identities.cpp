// Before:  %a: i8[4] = SLICE(%x, shape[1]=0, shape[1]=4)   %y = TABLE(%a, ...)      where %x is i8[4]
// After:   %y = TABLE(%x, ...)
//
// If the result is a graph output, the operator before it takes over the output's name. If there is no such operator,
// or its result is an output already, the identity stays.

#include <algorithm>
#include <numeric>

#include "compiler/optimiser/optimiser.h"

namespace tosafuzz::compiler {
namespace {

using tosa::Op;

bool is_unit_rescale(const tosa::Graph& graph, const tosa::Node& node) {
  const auto constant = [&](size_t operand) -> const tosa::Tensor& { return graph.constant(node.inputs[operand]); };
  if (node.attributes.input_unsigned || node.attributes.output_unsigned || constant(3) != constant(4)) return false;
  for (int64_t c = 0; c < constant(1).size(); ++c) {
    if (constant(1)[c] != int64_t{1} << constant(2)[c]) return false;
  }
  return true;
}

bool is_identity(const tosa::Graph& graph, const tosa::Node& node) {
  const tosa::TensorType& type = graph.type(node.output());
  if (type != graph.type(node.inputs[0])) return false;
  // The sum of a lone -0 is +0, and the bits of a CLAMP's bounds are no integers.
  if (info(type.dtype).is_float && (node.op == Op::kReduceSum || node.op == Op::kClamp)) return false;
  const tosa::Attributes& attributes = node.attributes;
  switch (node.op) {
    // These can keep the shape only by doing nothing.
    case Op::kIdentity:
    case Op::kReshape:
    case Op::kSlice:
    case Op::kPad:
    case Op::kTile:
    case Op::kConcat:
    case Op::kReduceAll:
    case Op::kReduceAny:
    case Op::kReduceMax:
    case Op::kReduceMin:
    case Op::kReduceSum: return true;
    case Op::kTranspose: return std::ranges::is_sorted(attributes.perms);
    case Op::kReverse: return type.shape[attributes.axis] == 1;
    case Op::kClamp:
      return attributes.min_val.value == info(type.dtype).min && attributes.max_val.value == info(type.dtype).max;
    case Op::kRescale: return is_unit_rescale(graph, node);
    default: return false;
  }
}

}  // namespace

void remove_identities(tosa::Graph& graph) {
  std::vector<tosa::ValueId> replacement(graph.values.size());
  std::iota(replacement.begin(), replacement.end(), 0);
  const std::vector<int> producer = producers(graph);
  std::vector<bool> is_output(graph.values.size());
  for (const tosa::ValueId id : graph.outputs) is_output[id] = true;
  std::vector<tosa::Node> kept;
  for (tosa::Node& node : graph.nodes) {
    for (tosa::ValueId& id : node.inputs) id = replacement[id];
    if (!is_simple(graph, node)) {
      kept.push_back(std::move(node));
      continue;
    }
    const tosa::ValueId source = node.inputs[0];
    const tosa::ValueId result = node.output();
    if (!is_identity(graph, node) || (is_output[result] && (producer[source] < 0 || is_output[source]))) {
      kept.push_back(std::move(node));
      continue;
    }
    replacement[result] = source;
    if (is_output[result]) {
      std::swap(graph.values[source].name, graph.values[result].name);
      is_output[source] = true;
    }
  }
  for (tosa::ValueId& id : graph.outputs) id = replacement[id];
  graph.nodes = std::move(kept);
}

}  // namespace tosafuzz::compiler
