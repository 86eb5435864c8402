#pragma once

#include <functional>
#include <vector>

#include "generators/choices.h"
#include "generators/support.h"
#include "tosa/graph.h"

namespace tosafuzz::generators {

inline constexpr int kMaxOperators = 50;

/// A valid graph, inputs on which it is predictable, and the oracle's outputs for them.
struct GeneratedCase {
  tosa::Graph graph;
  std::vector<tosa::Tensor> inputs;
  std::vector<tosa::Tensor> expected;
};

/// Sees the graph as each operator is added, and says whether to take the last one back.
using Veto = std::function<bool(const tosa::Graph&)>;

/// A graph of 1 to `most_operators` operators that stays within `support`. Every input leads to an output.
GeneratedCase generate(Choices& choices, const Support& support, int most_operators = kMaxOperators,
                       const Veto& veto = {});

/// The same, except that some graphs ignore `support`.
GeneratedCase generate_for_target(Choices& choices, const Support& support, int most_operators = kMaxOperators,
                                  const Veto& veto = {});

}  // namespace tosafuzz::generators
