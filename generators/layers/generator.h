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

/// A quantised network that TensorFlow Lite takes, of 1 to about 10 layers but at most `most_layers`. With
/// `may_invoke_again`, the inputs of a network with state are stacks of several invocations. If there are `kinds`, only
/// the steps that make one of those are taken.
GeneratedNetwork generate_network(Choices& choices, int most_layers, const LayerVeto& veto = {},
                                  bool may_invoke_again = true, std::span<const frontends::LayerKind> kinds = {});

/// What a generated network holds, in the terms that coverage counts: each layer with its type, as "CONV_2D int8", and
/// each layer that reads another's result, as "CONV_2D > ADD".
std::vector<std::string> layer_features(const frontends::Network& network);
/// All the features that generate_network() can make.
std::vector<std::string> possible_layer_features();

}  // namespace tosafuzz::generators
