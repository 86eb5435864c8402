#pragma once

#include <functional>

#include "frontends/network.h"
#include "generators/choices.h"

namespace tosafuzz::generators {

struct GeneratedNetwork {
  frontends::Network network;
  std::vector<tosa::Tensor> inputs;
};

/// Sees the network as each layer is added, and says whether to take that layer back.
using LayerVeto = std::function<bool(const frontends::Network&)>;

/// A quantised network that TensorFlow Lite takes, of 1 to 10 layers but at most `most_layers`.
GeneratedNetwork generate_network(Choices& choices, int most_layers, const LayerVeto& veto = {});

/// What a generated network holds, in the terms that coverage counts: each layer with its type, as "CONV_2D int8", and
/// each layer that reads another's result, as "CONV_2D > ADD".
std::vector<std::string> layer_features(const frontends::Network& network);
/// All the features that generate_network() can make.
std::vector<std::string> possible_layer_features();

}  // namespace tosafuzz::generators
