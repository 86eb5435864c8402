#include "tosa/size.h"

#include <algorithm>

#include "formats/limits.h"

namespace tosafuzz::tosa {
namespace {

int64_t checked_bytes(const TensorType& type) {
  check_size(type);
  return type.storage_bytes();
}

/// Inputs and constants stay. A result goes after its last use.
int64_t peak_bytes(const Graph& graph) {
  std::vector<int64_t> freed(graph.values.size());
  std::vector<int> uses_left = use_counts(graph);
  int64_t live = 0;
  for (const Variable& variable : graph.variables) live += checked_bytes(variable.type);
  for (const ValueId id : graph.inputs) live += checked_bytes(graph.type(id));
  for (const Value& value : graph.values) live += value.constant ? value.type.storage_bytes() : 0;

  // An output that is listed twice is handed over twice.
  int64_t handed_over = 0;
  for (const ValueId id : graph.outputs) handed_over += checked_bytes(graph.type(id));
  int64_t peak = std::max(live, handed_over);
  for (const Node& node : graph.nodes) {
    for (const ValueId id : node.outputs) live += freed[id] = checked_bytes(graph.type(id));
    peak = std::max(peak, live);
    for (const Subgraph* inner : {&node.attributes.first_graph, &node.attributes.second_graph}) {
      if (inner->graph) peak = std::max(peak, live + peak_bytes(*inner->graph));
    }
    for (const ValueId id : node.inputs) live -= --uses_left[id] == 0 ? freed[id] : 0;
  }
  return peak;
}

}  // namespace

void check_size(const TensorType& type) {
  if (type.storage_bytes() > limit(formats::Limit::kTensor)) {
    fail_at_limit(formats::Limit::kTensor, formats::kBeyondLimit, fmt::format("{} is larger", to_string(type)));
  }
}

void check_size(const Graph& graph) {
  if (const int64_t peak = peak_bytes(graph); peak > limit(formats::Limit::kMemory)) {
    fail_at_limit(formats::Limit::kMemory, formats::kBeyondLimit,
                  fmt::format("the graph needs {} bytes of tensors at one time, which is more", peak));
  }
}

}  // namespace tosafuzz::tosa
