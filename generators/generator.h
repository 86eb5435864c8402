#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "generators/features.h"
#include "generators/style.h"
#include "oracle/prepared.h"

namespace tosafuzz::generators {

inline constexpr int kMaxOperators = 50;

/// A valid graph, inputs on which it is predictable, and the oracle's outputs for them.
struct GeneratedCase {
  tosa::Graph graph;
  std::vector<tosa::Tensor> inputs;
  std::vector<tosa::Tensor> expected;
  /// Set for a negative test, whose graph is invalid and which has no outputs.
  std::string broken_rule;
};

/// Sees the graph as each operator is added or its result made an output, and says whether to take that back.
using Veto = std::function<bool(const tosa::Graph&, const tosa::Node&)>;

/// What a caller may ask of a graph.
struct Guidance {
  int most_operators = kMaxOperators;
  /// Drawn, if there is none.
  std::optional<Style> style;
  Veto veto;
  /// What earlier graphs held, so as to favour the rest.
  const Tally* seen = nullptr;
};

/// A graph of at least one operator that stays within `support`. Every input leads to an output.
GeneratedCase generate(Choices& choices, const Support& support, const Guidance& guidance = {});

/// The same, except that some graphs ignore `support`.
GeneratedCase generate_for_target(Choices& choices, const Support& support, const Guidance& guidance = {});

/// A graph of the one form that `support` has, with no more than that needs.
GeneratedCase generate_alone(Choices& choices, const Support& support);

/// Other inputs for a case, with the oracle's outputs for them.
struct OtherInputs {
  std::vector<tosa::Tensor> inputs;
  std::vector<tosa::Tensor> expected;
};

/// Aimed as `values` says. `oracle` holds the case's graph. Nothing if the result would be unpredictable.
std::optional<OtherInputs> other_inputs(const GeneratedCase& made, const oracle::Prepared& oracle, Values values,
                                        uint64_t seed);

}  // namespace tosafuzz::generators
