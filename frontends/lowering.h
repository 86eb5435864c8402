#pragma once

#include <array>
#include <string_view>
#include "frontends/network.h"
#include "tosa/graph.h"

namespace tosafuzz::frontends {

struct Lowered {
  /// With the shapes that follow from its inputs, whatever it stated.
  Network network;
  /// TOSA 1.0, with the network's inputs and outputs in their order and as tosa_type_of() says.
  tosa::Graph graph;
};

/// Integer results are exact. Throws kBadInput for a network that makes no sense, or kUnsupported with all that it has
/// no form for.
Lowered lower(Network network, Rounding rounding = Rounding::kVela);

/// Checks one layer as lower() does, and gives its results their shapes.
void infer_shapes(Network& network, size_t index, Rounding rounding = Rounding::kVela);

/// As lower(), but a network with layers that it refuses gives those that depend on none of them, and sets `refusal`.
/// What a refused layer reads then becomes an output. It still throws if no layer is left, or if one that is left out
/// could change a variable.
Lowered lower_known_part(const Network& network, Rounding rounding, std::string* refusal = nullptr);

inline constexpr std::array kRoundings{Rounding::kVela, Rounding::kLitert, Rounding::kTflm};
/// "vela", "litert" or "tflm"
std::string_view name_of(Rounding rounding);
/// Throws kBadInput.
Rounding rounding_named(std::string_view name);
/// Whether the roundings can give different results for a layer of this kind, or for one that it calls.
bool depends_on_rounding(const Layer& layer);

}  // namespace tosafuzz::frontends
