#include "generators/layers/maker.h"

#include <algorithm>
#include <cmath>

#include "generators/data.h"
#include "generators/layers/evaluation.h"

namespace tosafuzz::generators {
namespace {

using frontends::kInt16;
using frontends::kUint8;
using frontends::TensorInfo;

/// From 1/2 to 2, with all its bits in use.
float jitter(Choices& choices) { return static_cast<float>(choices.between(1 << 22, 1 << 24)) / (1 << 23); }

/// The least and the greatest number that the values stand for, with 0 between them.
std::pair<float, float> extent_of(const TensorInfo& tensor, const tosa::Tensor& value) {
  int64_t least = 0;
  int64_t most = 0;
  for (int64_t i = 0, zero_point = tensor.zero_point(); i < value.size(); ++i) {
    const int64_t step = (tensor.type == kUint8 ? value[i] & 0xFF : value[i]) - zero_point;
    least = std::min(least, step);
    most = std::max(most, step);
  }
  return {static_cast<float>(least - 1) * tensor.scale(), static_cast<float>(most + 1) * tensor.scale()};
}

}  // namespace

Quantization NetworkMaker::covering(float low, float high) const {
  if (type == kInt16) return {{std::max(-low, high) / INT16_MAX}, {0}};
  const float scale = (high - low) / UINT8_MAX;
  return {{scale}, {std::lround(-low / scale) + (type == kUint8 ? 0 : INT8_MIN)}};
}

Quantization NetworkMaker::draw_quantization(float amplitude) const {
  const float high = amplitude * jitter(choices());
  const float low = choices().percent(20) ? 0 : choices().percent(25) ? -high : -amplitude * jitter(choices());
  Quantization quantization = covering(low, high);
  // A power of two leads to ties.
  if (choices().percent(10)) quantization.scales[0] = std::ldexp(2.F, std::ilogb(quantization.scales[0]));
  return quantization;
}

tosa::Tensor NetworkMaker::draw_values(const TensorInfo& tensor) const {
  const tosa::TensorType own = tosa_type_of(tensor);
  const Values kind = choices().one_of({Values::kUniform, Values::kUniform, Values::kUniform, Values::kEnds});
  return aimed_tensor(choices().seed(), own, full_range(own.dtype), kind);
}

TensorId NetworkMaker::input_like(const NetworkMaker& outer, TensorId id) {
  TensorInfo tensor = outer.builder.tensor(id);
  const tosa::Tensor value = tensor.data ? from_bytes(tensor, *tensor.data) : outer.values[id];
  tensor.name.clear();
  const TensorId own = builder.input(std::move(tensor));
  values.resize(own + 1);
  values[own] = value;
  return own;
}

TensorId NetworkMaker::input(const Shape& shape, Quantization quantization) {
  const TensorId id = builder.input({{}, type, shape, std::move(quantization)});
  values.resize(id + 1);
  values[id] = draw_values(builder.tensor(id));
  return id;
}

TensorId NetworkMaker::constant(const Shape& shape, Quantization quantization) {
  return builder.constant(
      frontends::constant_of(type, shape, draw_values({{}, type, shape}).values(), std::move(quantization)));
}

TensorId NetworkMaker::weights(const Shape& shape, int32_t channel_axis, int64_t length) {
  const float scale = jitter(choices()) / (64 * std::sqrt(static_cast<float>(length)));
  if (element_count(shape) > (is_large ? 2 : 8) * most_elements()) unsupported("so many weights");
  if (type == kUint8) return constant(shape, {{scale}, {choices().between(90, 160)}});
  Quantization quantization{{scale}, {0}, channel_axis};
  if (choices().percent(70)) {
    for (int64_t c = 1; c < shape[channel_axis]; ++c) quantization.scales.push_back(scale * jitter(choices()));
  }
  const Values kind = choices().one_of({Values::kUniform, Values::kUniform, Values::kSparse, Values::kEnds});
  const tosa::Tensor drawn = aimed_tensor(choices().seed(), {DType::kInt8, shape}, {-127, 127}, kind);
  return builder.constant(frontends::constant_of(frontends::kInt8, shape, drawn.values(), quantization));
}

TensorId NetworkMaker::biases(TensorId x, TensorId weights, int64_t channels) {
  Quantization quantization{builder.tensor(weights).quantization.scales, {0}};
  for (float& scale : quantization.scales) scale *= builder.tensor(x).scale();
  const int64_t most = type == kInt16 ? 1 << 21 : 1 << 13;
  const tosa::Tensor drawn = uniform_tensor(choices().seed(), {DType::kInt32, {channels}}, {-most, most});
  return builder.constant(frontends::constant_of(type == kInt16 ? frontends::kInt64 : frontends::kInt32, {channels},
                                                 drawn.values(), quantization));
}

std::vector<TensorId> NetworkMaker::add(LayerKind kind, const std::vector<TensorId>& operands,
                                        const frontends::Options& options, std::vector<TensorInfo> results,
                                        std::vector<frontends::Network> subgraphs) {
  std::vector<TensorId> ids = builder.add(kind, operands, options, std::move(results), std::move(subgraphs));
  if (!ids.empty() && (element_count(shape(ids.front())) > most_elements() || rank(ids.front()) > 4)) {
    unsupported("so large a result");
  }
  const frontends::Network& network = builder.network();
  const std::vector<tosa::Tensor> computed = LayerEvaluator(network).evaluate(
      network.layers.size() - 1, [&](TensorId id) { return values[id]; }, frontends::Rounding::kVela, state);
  values.resize(network.tensors.size());
  for (size_t i = 0; i < ids.size(); ++i) values[ids[i]] = computed[i];
  return ids;
}

TensorId NetworkMaker::add_with(const TensorInfo& result, LayerKind kind, const std::vector<TensorId>& operands,
                                const frontends::Options& options, size_t results) {
  return add(kind, operands, options, std::vector(results, result)).back();
}

TensorId NetworkMaker::add_fitted(LayerKind kind, const std::vector<TensorId>& operands,
                                  const frontends::Options& options) {
  // A trial with a range that is far too wide shows the real one.
  float amplitude = 16;
  for (const TensorId id : operands) {
    const TensorInfo& operand = builder.tensor(id);
    if (operand.type != type || operand.quantization.scales.size() != 1) continue;
    amplitude *= std::max(1.F, operand.scale() * (type == kInt16 ? INT16_MAX : UINT8_MAX));
  }
  std::pair extent{-amplitude, amplitude};
  for (int round = 0; round < (type == kInt16 ? 1 : 3); ++round) {
    NetworkMaker trial = *this;
    const TensorId id = trial.add_with({{}, type, {}, covering(extent.first, extent.second)}, kind, operands, options);
    extent = extent_of(trial.builder.tensor(id), trial.values[id]);
  }
  // Converters never meet the extremes, and some of the values should saturate.
  if (std::max(-extent.first, extent.second) > 1e4F || extent.second - extent.first < 1e-2F) {
    unsupported("so odd a range");
  }
  const float share = static_cast<float>(choices().between(6000, 13000)) / 10000;
  Quantization quantization = covering(extent.first * share, extent.second * share);
  if (choices().percent(8)) quantization.scales[0] = std::ldexp(2.F, std::ilogb(quantization.scales[0]));
  return add_with({{}, type, {}, std::move(quantization)}, kind, operands, options);
}

}  // namespace tosafuzz::generators
