// Before:  %c = CONV2D(...)   %r = RESCALE(%c, ...)         %y = CLAMP(%r)
// After:   %c = CONV2D(...)   %r = fused RESCALE(%c, ...)   %y = fused CLAMP(%r)
//
// A fused operator's input is never stored, so it must have no other user and must not be a graph output.

#include "compiler/optimiser/optimiser.h"

namespace tosafuzz::compiler {

void fuse(tosa::Graph& graph) {
  const std::vector<int> uses = use_counts(graph);
  const std::vector<int> producer = producers(graph);
  for (tosa::Node& node : graph.nodes) {
    if (!is_simple(graph, node)) continue;
    const tosa::ValueId input = node.inputs[0];
    if (producer[input] < 0 || uses[input] != 1) continue;
    const tosa::Node& before = graph.nodes[producer[input]];
    node.fused = (node.op == tosa::Op::kRescale && info(before.op).family == tosa::Family::kConvolution) ||
                 (node.op == tosa::Op::kClamp && before.op == tosa::Op::kRescale && before.fused);
  }
}

}  // namespace tosafuzz::compiler
