#pragma once

#include <span>
#include <string_view>

#include "generators/builder.h"

namespace tosafuzz::generators {

/// Several operators that make a kind of graph. It goes on from `x`, of any type and rank, and returns its last result.
struct Pattern {
  std::string_view name;
  ValueId (*emit)(Builder& b, ValueId x);
  int weight;
  bool is_for_tall_maps = false;  // It is drawn more often for those.
  bool is_for_deep_maps = false;  // It is drawn only for those, whose budget has the weights that it needs.
};

/// One for each part of a compiler that is known to go wrong often.
std::span<const Pattern> stress_patterns();
/// The blocks that real networks are made of, as converters write them.
std::span<const Pattern> network_blocks();

/// One of either list.
ValueId any_pattern(Builder& b, ValueId x);

}  // namespace tosafuzz::generators
