#pragma once

#include <vector>

#include "oracle/vector/layers.h"

namespace tosafuzz::oracle {

/// The steps of one run of a graph, and where each result is kept for how long. The graph and its layers must outlive
/// this.
struct Schedule {
  explicit Schedule(const tosa::Graph& graph, const vector::Layers& layers = {});

  struct Step {
    const tosa::Node* node;
    const vector::Layer* layer;  // If it is not null, it runs in place of the node.
    bool is_simple;
    size_t released_end = 0;  // After this step, `released` has been let go up to here.
  };

  /// A constant has no slot, and nor has a value within a layer.
  static constexpr int kNoSlot = -1;

  std::vector<Step> steps;
  std::vector<int> slots;  // For each value.
  int slot_count = 0;
  std::vector<int> released;
};

}  // namespace tosafuzz::oracle
