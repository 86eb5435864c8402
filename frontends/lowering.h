#pragma once

#include "frontends/network.h"
#include "tosa/graph.h"

namespace tosafuzz::frontends {

/// Builds of TensorFlow Lite round some operators differently.
enum class Rounding : uint8_t {
  kVela,    // As Vela, and TensorFlow Lite up to 2.19.
  kLitert,  // As the reference kernels of LiteRT 2.4.
};

struct Lowered {
  /// With the shapes that follow from its inputs, whatever it stated.
  Network network;
  /// TOSA 1.0, with the network's inputs and outputs in their order and as tosa_type_of() says.
  tosa::Graph graph;
};

/// Integer results are exact. Throws kBadInput for a network that makes no sense, or kUnsupported with all that it has
/// no form for.
Lowered lower(Network network, Rounding rounding = Rounding::kVela);

}  // namespace tosafuzz::frontends
