// Before:  %a = ABS(%x)   %b = CLZ(%x)   output(%b)
// After:   %b = CLZ(%x)   output(%b)
//
// Graph inputs stay, used or not: they are the model's interface.

#include "compiler/optimiser/optimiser.h"

namespace tosafuzz::compiler {

void remove_dead(tosa::Graph& graph) {
  const std::vector<bool> live = live_values(graph);
  std::erase_if(graph.nodes, [&](const tosa::Node& node) { return !is_live(node, live); });
}

}  // namespace tosafuzz::compiler
