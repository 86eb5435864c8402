#include "oracle/schedule.h"

namespace tosafuzz::oracle {

Schedule::Schedule(const tosa::Graph& graph, const vector::Layers& layers) : slots(graph.values.size(), kNoSlot) {
  const auto inputs_of = [](const Step& step) {
    using Ids = std::span<const tosa::ValueId>;
    return step.layer != nullptr ? Ids(step.layer->inputs) : Ids(step.node->inputs);
  };
  std::vector<int> uses_left(graph.values.size());
  for (const tosa::ValueId id : graph.inputs) slots[id] = slot_count++;
  for (const tosa::ValueId id : graph.outputs) ++uses_left[id];
  steps.reserve(graph.nodes.size());
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    const tosa::Node& node = graph.nodes[index];
    const vector::Layer* layer = layers.covers(index) ? layers.around(index) : nullptr;
    if (layers.covers(index) && layer == nullptr) continue;
    steps.push_back({&node, layer, is_simple(graph, node)});
    for (const tosa::ValueId id : inputs_of(steps.back())) ++uses_left[id];
    for (const tosa::ValueId id : node.outputs) slots[layer != nullptr ? layer->output : id] = slot_count++;
  }
  released.reserve(slot_count);
  for (Step& step : steps) {
    for (const tosa::ValueId id : inputs_of(step)) {
      if (--uses_left[id] == 0 && slots[id] != kNoSlot) released.push_back(slots[id]);
    }
    step.released_end = released.size();
  }
}

}  // namespace tosafuzz::oracle
