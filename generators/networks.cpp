// The blocks of real networks, with the operators and scales that converters give them.

#include <algorithm>
#include <array>

#include "generators/emitters.h"
#include "generators/patterns.h"
#include "generators/shapes.h"
#include "generators/steps.h"

namespace tosafuzz::generators {
namespace {

using enum Op;
using enum DType;

/// As activations are stored.
ValueId quantised(Builder& b, ValueId x, int rank) {
  return as_rank(b, as_type(b, x, b.dtype(x) == kInt16 ? kInt16 : kInt8), rank);
}

ValueId requantise(Builder& b, ValueId x, DType type, bool per_channel = false) {
  const bool scale32 = b.dtype(x) != kInt48;
  const auto rounding = scale32 && b.choices.percent(70) ? tosa::Rounding::kDouble : tosa::Rounding::kSingle;
  return rescale_with(b, x, type, {.rounding_mode = rounding, .scale32 = scale32, .per_channel = per_channel});
}

/// x * multiplier / 2^shift, as int32.
ValueId widen(Builder& b, ValueId x, int64_t multiplier, int64_t shift) {
  const auto rounding = b.choices.percent(50) ? tosa::Rounding::kDouble : tosa::Rounding::kSingle;
  return b.add(kRescale,
               {x, b.single(kInt32, multiplier), b.single(kInt8, shift), b.zero_point(b.dtype(x)), b.single(kInt32, 0)},
               kInt32, {.rounding_mode = rounding, .scale32 = true});
}

ValueId scalar(Builder& b, ValueId like, int64_t value) {
  return b.constant(Tensor::filled({kInt32, Shape(b.rank(like), 1)}, value));
}

ValueId multiply(Builder& b, ValueId x, ValueId y, int64_t shift = 0) {
  return b.add(kMul, {x, y, b.single(kInt8, shift)}, kInt32);
}

/// A convolution that keeps the height and width, its RESCALE and perhaps a CLAMP. With no `channels` it is depthwise.
ValueId layer(Builder& b, ValueId x, int64_t kernel, std::optional<int64_t> channels, bool activated) {
  const DType type = b.dtype(x);
  const DType sums = type == kInt8 ? kInt32 : kInt48;
  const int64_t depth = b.shape(x).back();
  const Shape shape = channels ? Shape{*channels, kernel, kernel, depth} : Shape{kernel, kernel, depth, 1};
  if (element_count(shape) > b.budget().weights || element_count(shape) / depth * b.size(x) > 4 * b.budget().products) {
    throw Rejected();
  }
  const int64_t bias = 64 * info(type).max;
  const int64_t pad = kernel / 2;
  x = b.add(
      channels ? kConv2d : kDepthwiseConv2d,
      {x, b.constant(b.draw({kInt8, shape}, {-127, 127})),
       b.constant(b.draw({sums, {channels.value_or(depth)}}, {-bias, bias})), b.zero_point(type), b.single(kInt8, 0)},
      sums, {.stride = {1, 1}, .dilation = {1, 1}, .pad = {pad, pad, pad, pad}, .acc_type = sums});
  x = requantise(b, x, type, b.choices.percent(75));
  return activated ? apply(b, {kClamp}, x) : x;
}

/// Both operands are shifted left, and the one with the smaller scale is scaled down, in the same RESCALE or another.
ValueId add_quantised(Builder& b, ValueId x, ValueId y) {
  const int64_t shift = b.dtype(x) == kInt8 ? 11 : 17;
  const int64_t ratio = b.choices.between(1 << 30, INT32_MAX);
  const int64_t halvings = b.choices.between(1, 4);
  std::array operands{widen(b, x, 1 << 30, shift), b.choices.percent(50)
                                                       ? widen(b, y, ratio, shift + halvings)
                                                       : widen(b, widen(b, y, 1 << 30, shift), ratio, 30 + halvings)};
  if (b.choices.percent(50)) std::swap(operands[0], operands[1]);
  const ValueId sum = b.add(b.choices.percent(20) ? kSub : kAdd, {operands[0], operands[1]}, kInt32);
  return requantise(b, sum, b.dtype(x));
}

ValueId quantised_add(Builder& b, ValueId x) {
  x = quantised(b, x, b.rank(x));
  Shape shape = b.shape(x);
  if (b.choices.percent(30)) std::fill(shape.begin(), shape.end() - (shape.empty() ? 0 : 1), 1);
  return add_quantised(b, x, b.input_or_constant(b.draw({b.dtype(x), shape}, full_range(b.dtype(x)))));
}

ValueId residual(Builder& b, ValueId x) {
  x = quantised(b, x, 4);
  const int64_t depth = b.shape(x).back();
  return add_quantised(b, x, layer(b, layer(b, x, 3, depth, true), 3, depth, false));
}

ValueId inverted_bottleneck(Builder& b, ValueId x) {
  x = quantised(b, x, 4);
  const int64_t depth = b.shape(x).back();
  ValueId y = layer(b, x, 1, depth * b.choices.between(2, 4), true);
  y = layer(b, layer(b, y, b.choices.one_of({3, 3, 5}), std::nullopt, true), 1, depth, false);
  return b.choices.percent(60) ? add_quantised(b, x, y) : y;
}

ValueId squeeze_and_excite(Builder& b, ValueId x) {
  x = quantised(b, x, 4);
  const DType type = b.dtype(x);
  const Shape shape = b.shape(x);
  if (std::max(shape[1], shape[2]) > 256) throw Rejected();
  const ValueId zero_point = b.zero_point(type);
  ValueId gate = b.add(kAvgPool2d, {x, zero_point, zero_point}, type,
                       {.kernel = {shape[1], shape[2]}, .stride = {1, 1}, .pad = {0, 0, 0, 0}, .acc_type = kInt32});
  gate = as_type(b, apply(b, {kTable}, layer(b, gate, 1, shape[3], false)), type);
  const ValueId wide = widen(b, x, 1 << 30, 30);
  return requantise(b, multiply(b, wide, widen(b, gate, 1 << 30, 30)), type);
}

/// TOSA has no fully connected layer, so converters write a 1x1 CONV2D of a single pixel. Each weight is used once.
ValueId classifier(Builder& b, ValueId x) {
  constexpr int64_t kLeastFeatures = 64;
  constexpr int64_t kMostFeatures = 1280;
  if (b.size(x) < kLeastFeatures || b.size(x) > kMostFeatures) {
    const int64_t features = b.choices.between(kLeastFeatures, kMostFeatures);
    x = b.input(b.draw({kInt8, {1, features}}, full_range(kInt8)));
  }
  x = reshape(b, quantised(b, x, b.rank(x)), {1, 1, 1, b.size(x)});
  const int64_t most = std::clamp<int64_t>(b.budget().weights / b.size(x), 1, 512);
  const int64_t classes = b.choices.between((most + 3) / 4, most);
  const bool activated = b.choices.percent(50);
  return reshape(b, layer(b, x, 1, classes, activated), {1, classes});
}

/// Along the last axis: exponentials from a table, and their sum's reciprocal by normalising and one linear step.
ValueId softmax(Builder& b, ValueId x) {
  x = as_type(b, as_rank(b, x, std::max(b.rank(x), 1)), kInt8);
  const Attributes last{.axis = b.rank(x) - 1};
  const ValueId wide = widen(b, x, 1 << 30, 30);
  const ValueId greatest = widen(b, b.add(kReduceMax, {x}, kInt8, last), 1 << 30, 30);
  const ValueId index = requantise(b, b.add(kSub, {wide, greatest}, kInt32), kInt16);

  std::vector<int64_t> curve(513, INT16_MAX);
  const int64_t decay = b.choices.between(30, 200);
  for (size_t i = 256; i-- > 0;) curve[i] = curve[i + 1] * (decay - 1) / decay;
  ValueId powers = b.add(kTable, {index, b.constant(Tensor::of({kInt16, {513}}, curve))}, kInt32);
  powers = b.add(kArithmeticRightShift, {powers, scalar(b, x, 8)}, kInt32, {.round = true});

  const ValueId sum = b.add(kReduceSum, {powers}, kInt32, last);
  const ValueId zeros = b.add(kSub, {b.add(kClz, {sum}, kInt32), scalar(b, x, 1)}, kInt32);
  const ValueId mantissa = b.add(kLogicalLeftShift, {sum, zeros}, kInt32);
  const ValueId slope = multiply(b, mantissa, scalar(b, x, -1010580540), 31);
  const ValueId reciprocal = b.add(kAdd, {slope, scalar(b, x, 1515870810)}, kInt32);
  const ValueId scaled = multiply(b, powers, reciprocal, 20);
  const ValueId amount = b.add(kSub, {scalar(b, x, 28), zeros}, kInt32);
  return requantise(b, b.add(kArithmeticRightShift, {scaled, amount}, kInt32, {.round = true}), kInt8);
}

ValueId attention(Builder& b, ValueId x) {
  x = as_rank(b, as_type(b, x, kInt8), 3);
  const Shape shape = b.shape(x);
  const int64_t width = draw_channels(b.choices, Sizes::kUsual);
  if (b.size(x) * std::max(width, shape[1]) > b.budget().products) throw Rejected();
  const auto product = [&](ValueId left, ValueId right) {
    return requantise(b, b.add(kMatmul, {left, right, b.zero_point(kInt8), b.zero_point(kInt8)}, kInt32), kInt8);
  };
  const auto project = [&] {
    return product(x, b.constant(b.draw({kInt8, {shape[0], shape[2], width}}, {-127, 127})));
  };
  const ValueId queries = project();
  const ValueId scores = product(queries, b.add(kTranspose, {project()}, kInt8, {.perms = {0, 2, 1}}));
  const ValueId weights = b.choices.percent(40) ? softmax(b, scores) : apply(b, {kTable}, scores);
  return product(weights, project());
}

}  // namespace

std::span<const Pattern> network_blocks() {
  static constexpr auto kBlocks = std::to_array<Pattern>({
      {"quantised-add", quantised_add, 5},
      {"residual", residual, 2, true},
      {"inverted-bottleneck", inverted_bottleneck, 2, true},
      {"squeeze-and-excite", squeeze_and_excite, 1},
      {"softmax", softmax, 1},
      {"attention", attention, 2},
      {.name = "classifier", .emit = classifier, .weight = 20, .is_for_deep_maps = true},
  });
  return kBlocks;
}

}  // namespace tosafuzz::generators
