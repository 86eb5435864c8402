#pragma once

#include <functional>

#include "tosa/serializer/stored_operator.h"

namespace tosafuzz::tosa {

/// The graph that a block is being read into. All its values and constants are there already.
struct Destination {
  Graph& graph;
  const Layout& layout;
  /// Adds a value with a name of its own, made from that of `like`.
  std::function<ValueId(ValueId like, TensorType type)> add_result;
  /// Whether the file gave the value an unsigned type.
  std::function<bool(ValueId)> is_unsigned;
};

/// Adds the nodes that do in 1.0 what an operator of an older layout does. Its inputs and outputs must be set.
void upgrade(StoredOperator stored, const Destination& to);

}  // namespace tosafuzz::tosa
