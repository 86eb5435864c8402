// Before:  %a = ABS(%x)   %b = CLZ(%x)   output(%b)
// After:   %b = CLZ(%x)   output(%b)
//
// Graph inputs stay, used or not: they are the model's interface.

#include "compiler/optimiser/optimiser.h"

namespace tosafuzz::compiler {

void remove_dead(tosa::Graph& graph) {
  std::vector<bool> live(graph.values.size());
  for (const tosa::ValueId id : graph.outputs) live[id] = true;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (!live[node->output()]) continue;
    for (const tosa::ValueId id : node->inputs) live[id] = true;
  }
  std::erase_if(graph.nodes, [&](const tosa::Node& node) { return !live[node.output()]; });
}

}  // namespace tosafuzz::compiler
