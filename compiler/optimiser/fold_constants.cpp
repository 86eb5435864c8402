// Before:  %y: i32[2] = ADD(i32[2]=[1,2], i32[2]=10)
// After:   const %y: i32[2] = [11,12]

#include <algorithm>

#include "compiler/optimiser/optimiser.h"
#include "oracle/oracle.h"

namespace tosafuzz::compiler {
namespace {

/// Folding may make a constant this many elements larger than its operands together, and no more.
constexpr int64_t kMaxGrowth = 1 << 16;

bool fold(tosa::Graph& graph, const tosa::Node& node) {
  if (!is_simple(graph, node) ||
      !std::ranges::all_of(node.inputs, [&](tosa::ValueId id) { return graph.is_constant(id); })) {
    return false;
  }
  tosa::Value& result = graph.values[node.output()];
  std::vector<const tosa::Tensor*> operands;
  int64_t growth = result.type.size();
  for (const tosa::ValueId id : node.inputs) {
    operands.push_back(&graph.constant(id));
    growth -= operands.back()->size();
  }
  if (growth > kMaxGrowth) return false;

  // An unpredictable result has no value to fold to.
  Result<tosa::Tensor> value = oracle::evaluate(node, operands, result.type);
  if (value) result.constant = std::move(*value);
  return value.has_value();
}

}  // namespace

void fold_constants(tosa::Graph& graph) {
  std::vector<tosa::Node> kept;
  for (tosa::Node& node : graph.nodes) {
    if (!fold(graph, node)) kept.push_back(std::move(node));
  }
  graph.nodes = std::move(kept);
}

}  // namespace tosafuzz::compiler
