#pragma once

#include "frontends/network.h"
#include "generators/choices.h"

namespace tosafuzz::generators {

struct GeneratedNetwork {
  frontends::Network network;
  std::vector<tosa::Tensor> inputs;
};

/// A quantised network that TensorFlow Lite takes, of 1 to 10 layers but at most `most_layers`.
GeneratedNetwork generate_network(Choices& choices, int most_layers);

}  // namespace tosafuzz::generators
