#pragma once

#include "generators/layers/maker.h"

// The steps by which a network grows. Each takes a tensor of the network's own type, and gives one for later steps.
namespace tosafuzz::generators {

struct LayerStep {
  TensorId (*add)(NetworkMaker&, LayerKind, TensorId);
  int weight;
  /// One of these is drawn for each use.
  std::vector<LayerKind> kinds;
  /// Whether the step adds several layers around the one that is drawn. Pairs with its kinds are not counted.
  bool is_pattern = false;
  /// Further kinds that only this step makes.
  std::vector<LayerKind> inner_kinds;
};

const std::vector<LayerStep>& layer_steps();

int32_t draw_int(NetworkMaker& m, int64_t min, int64_t max);
int32_t draw_axis(NetworkMaker& m, int64_t rank);
int64_t draw_channels(Choices& choices);
/// An earlier tensor of this shape, a new input or a constant.
TensorId partner_for(NetworkMaker& m, TensorId x, const Shape& shape, bool quantised_alike);
/// A shape that broadcasts to that of `x`.
Shape broadcast_with(NetworkMaker& m, TensorId x);

// patterns.cpp
TensorId add_masked_layers(NetworkMaker& m, LayerKind kind, TensorId x);
TensorId add_cast_layers(NetworkMaker& m, LayerKind kind, TensorId x);
TensorId add_float_layers(NetworkMaker& m, LayerKind kind, TensorId x);
TensorId add_dilated_layers(NetworkMaker& m, LayerKind kind, TensorId x);
TensorId add_ring_buffer(NetworkMaker& m, LayerKind kind, TensorId x);
TensorId add_recurrent_layer(NetworkMaker& m, LayerKind kind, TensorId x);
TensorId add_calling_layer(NetworkMaker& m, LayerKind kind, TensorId x);

}  // namespace tosafuzz::generators
