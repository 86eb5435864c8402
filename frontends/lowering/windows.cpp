// Convolutions, matrix products and pools.

#include <algorithm>

#include "frontends/lowering/site.h"

namespace tosafuzz::frontends {
namespace {

DType sum_type(const Site& s) {
  return s.is_float() ? DType::kFp32 : s.out().type == kInt16 ? DType::kInt48 : DType::kInt32;
}

ValueId zero_point_of(const Site& s, size_t operand) {
  return s.e.list(tosa_type_of(s.in(operand)).dtype, {s.is_float() ? 0 : held_zero_point(s.in(operand))});
}

/// The padding before and after one axis.
std::pair<int64_t, int64_t> padding_of(const Options& o, size_t axis, int64_t size, int64_t extent) {
  const int64_t stride = axis == 0 ? o.stride_y : o.stride_x;
  if (stride < 1 || extent < 1) fail(ErrorKind::kBadInput, "a stride, kernel or dilation is below 1");
  if (o.padding == Padding::kExplicit) return {o.pads.at(2 * axis), o.pads.at(2 * axis + 1)};
  const int64_t total =
      o.padding == Padding::kSame ? std::max<int64_t>((divide_up(size, stride) - 1) * stride + extent - size, 0) : 0;
  return {total / 2, total - total / 2};
}

/// Sets the strides and the padding. In TOSA the last step must end at the edge, so what lies beyond it is cut off.
ValueId fit_window(Emitter& e, ValueId image, const Options& o, const Shape& extents, tosa::Attributes& a) {
  a.stride = {o.stride_y, o.stride_x};
  Shape kept = e.shape(image);
  for (size_t axis = 0; axis < 2; ++axis) {
    const auto [before, after] = padding_of(o, axis, kept[axis + 1], extents[axis]);
    const int64_t distance = kept[axis + 1] + before + after - extents[axis];
    if (distance < 0 || before < 0 || after < 0) {
      fail(ErrorKind::kBadInput, "its window does not fit {}", format_list(e.shape(image)));
    }
    const int64_t excess = distance % a.stride[axis];
    if (excess - after >= kept[axis + 1]) unsupported("a window that sees only padding");
    a.pad.insert(a.pad.end(), {before, std::max<int64_t>(after - excess, 0)});
    kept[axis + 1] -= std::max<int64_t>(excess - after, 0);
  }
  return e.slice(image, Shape(4), kept);
}

/// A layer with weights in operand 1.
struct Weighted {
  const Site& s;
  size_t input;
  size_t bias;

  /// Whether a float layer has int8 weights, and so quantises its input at run time.
  bool is_hybrid() const {
    return s.is_float() && s.in(1).type == kInt8 && s.layer.kind != LayerKind::kTransposeConv && !s.o.channels_first;
  }

  void check_types() const {
    const NumberType weights = s.in(1).type;
    if (weights != (s.out().type == kInt16 || is_hybrid() ? kInt8 : s.out().type)) {
      s.refuse(fmt::format("on {} with {} weights", name_of(s.out().type), name_of(weights)));
    }
    if (s.has(bias) && !takes_biases_of(s.in(bias).type)) {
      s.refuse(fmt::format("on {} with {} biases", name_of(s.out().type), name_of(s.in(bias).type)));
    }
    if (s.layer.kind == LayerKind::kTransposeConv && s.rules.lacks_narrow_transpose_conv && s.out().type == kInt16 &&
        !has_wide_sums()) {
      s.refuse("on int16 with int32 biases in TensorFlow Lite Micro");
    }
    if (s.out().type == kInt16 && s.in(input).zero_point() != 0) s.refuse("on int16 with a zero point");
  }

  bool has_wide_sums() const {
    return s.out().type == kInt16 && !(s.has(bias) ? s.in(bias).type == kInt32 : s.o.has_32_bit_sums);
  }

  /// A kernel refuses any other type, or reads its bytes as if they were of the usual one.
  bool takes_biases_of(NumberType type) const {
    if (s.out().type == kInt16) return type == kInt64 || (type == kInt32 && s.layer.kind != LayerKind::kDepthwiseConv);
    return type == (s.is_float() ? kFloat32 : kInt32);
  }

  /// The kernels ignore the zero point of int8 weights, but for that of a FULLY_CONNECTED with a single scale.
  ValueId weights_zero_point() const {
    if (s.is_float()) return zero_point_of(s, input);
    const bool is_dense = s.layer.kind == LayerKind::kFullyConnected && s.in(1).quantization.scales.size() == 1;
    return s.in(1).type == kInt8 && !is_dense ? s.e.list(DType::kInt8, {0}) : zero_point_of(s, 1);
  }

  ValueId biases(int64_t channels) const {
    const tosa::TensorType type{sum_type(s), {channels}};
    if (!s.has(bias)) return s.e.graph.add_constant(Tensor::filled(type, 0));
    // TOSA would spread a single one over all channels.
    if (const int64_t count = element_count(s.in(bias).shape); count != channels) {
      fail(ErrorKind::kBadInput, "it has {} biases for {} channels", count, channels);
    }
    if (type.dtype != DType::kInt48) return s.e.reshape(s.x(bias), {channels});
    return s.e.list(type.dtype, s.wide_biases(bias));
  }

  ValueId sums(Op op, ValueId image, ValueId weights, ValueId offsets, tosa::Attributes a) const {
    a.acc_type = sum_type(s);
    return s.e.add(op, {image, weights, offsets, zero_point_of(s, input), weights_zero_point()}, a.acc_type, a);
  }

  ValueId finish(ValueId sum) const {
    if (s.is_float()) return s.activated(sum);
    const bool is_dense = s.layer.kind == LayerKind::kFullyConnected;
    const bool rounds_once = is_dense && s.rules.rounds_dense_once;
    const std::vector<float>& scales = s.in(1).quantization.scales;
    if (scales.size() != 1 && std::ssize(scales) != s.e.shape(sum).back()) {
      fail(ErrorKind::kBadInput, "its weights have {} scales for {} channels", scales.size(), s.e.shape(sum).back());
    }
    // The older kernels multiply the two scales in single precision.
    const bool is_single =
        !rounds_once && (s.out().type == kUint8 || (is_dense && scales.size() == 1 && !s.rules.has_double_factors));
    const float own = s.in(input).scale();
    std::vector<Multiplier> multipliers;
    multipliers.reserve(scales.size());
    for (const float scale : scales) {
      multipliers.push_back(multiplier_of((is_single ? double{own * scale} : double{own} * scale) / s.out().scale()));
    }
    return s.activated(s.stored(sum, multipliers,
                                rounds_once       ? Scaling::kOnce
                                : has_wide_sums() ? Scaling::kReduced
                                                  : Scaling::kTwice));
  }
};

/// Each group of the input's channels has weights of its own.
ValueId grouped_sums(const Weighted& layer, ValueId image, ValueId weights, const tosa::Attributes& a) {
  Emitter& e = layer.s.e;
  const Shape kernel = e.shape(weights);
  const int64_t groups = e.shape(image)[3] / kernel[3];
  const ValueId biases = layer.biases(kernel[0]);
  if (groups <= 1 || groups * kernel[3] != e.shape(image)[3] || kernel[0] % groups != 0) {
    return layer.sums(Op::kConv2d, image, weights, biases, a);
  }
  if (sum_type(layer.s) == DType::kInt48) layer.s.refuse("on int16 in groups");
  std::vector<ValueId> parts;
  for (int64_t each = kernel[0] / groups, i = 0; i < groups; ++i) {
    const std::array own{e.slice_axis(image, 3, i * kernel[3], kernel[3]), e.slice_axis(weights, 0, i * each, each),
                         e.slice_axis(biases, 0, i * each, each)};
    parts.push_back(layer.sums(Op::kConv2d, own[0], own[1], own[2], a));
  }
  return e.concat(parts, 3);
}

/// As [batches, rows, columns].
ValueId matrices(const Site& s, size_t operand, const Shape& batches, bool transposes) {
  Emitter& e = s.e;
  const Shape own = e.shape(s.x(operand));
  Shape whole = batches;
  whole.insert(whole.end(), own.end() - 2, own.end());
  // Only weights can be narrower than the result.
  ValueId value = e.broadcast(e.cast(s.x(operand), tosa_type_of(s.out()).dtype), whole);
  value = e.reshape(value, {element_count(batches), own[own.size() - 2], own.back()});
  return transposes ? e.transpose(value, {0, 2, 1}) : value;
}

}  // namespace

Results lower_convolution(const Site& s) {
  Emitter& e = s.e;
  const Weighted layer{s, 0, 2};
  layer.check_types();
  const bool is_depthwise = s.layer.kind == LayerKind::kDepthwiseConv;
  ValueId image = s.image(0);
  ValueId weights = is_depthwise && e.rank(s.x(1)) == 4 ? s.x(1) : s.image(1);
  const Shape kernel = e.shape(weights);
  if (layer.is_hybrid()) {
    const std::vector<float>& scales = s.in(1).quantization.scales;
    const bool is_per_channel = std::ranges::adjacent_find(scales, std::not_equal_to()) != scales.end();
    image = dynamically_quantised(e, image, e.shape(image)[0],
                                  is_per_channel || e.shape(image)[3] != kernel[3] || is_depthwise);
    weights = dequantised_weights(s);
  }
  tosa::Attributes a{.dilation = {s.o.dilation_y, s.o.dilation_x}};
  image = fit_window(e, image, s.o, {(kernel[1] - 1) * a.dilation[0] + 1, (kernel[2] - 1) * a.dilation[1] + 1}, a);
  if (!is_depthwise) return {s.from_image(layer.finish(grouped_sums(layer, image, weights, a)))};
  const int64_t channels = e.shape(image)[3];
  weights = e.reshape(weights, {kernel[1], kernel[2], channels, kernel[3] / channels});
  return {s.from_image(layer.finish(layer.sums(Op::kDepthwiseConv2d, image, weights, layer.biases(kernel[3]), a)))};
}

Results lower_transpose_conv(const Site& s) {
  Emitter& e = s.e;
  const Weighted layer{s, 2, 3};
  layer.check_types();
  const ValueId image = s.image(2);
  const ValueId weights = s.image(1);
  // A shape that comes at run time can only be the one that the file states.
  const Shape wanted = s.in(0).data ? s.list(0, 4) : s.out().shape;
  if (wanted.size() != 4) fail(ErrorKind::kBadInput, "its result must have rank 4");
  const Shape kernel = e.shape(weights);
  tosa::Attributes a{.stride = {s.o.stride_y, s.o.stride_x}};
  for (size_t axis = 0; axis < 2; ++axis) {
    const int64_t size = wanted[axis + (s.o.channels_first ? 2 : 1)];
    const int64_t before = padding_of(s.o, axis, size, kernel[axis + 1]).first;
    const int64_t after = size + before - (e.shape(image)[axis + 1] - 1) * a.stride[axis] - kernel[axis + 1];
    if (std::min(-before, after) <= -kernel[axis + 1]) s.refuse("that cuts a whole kernel off its result");
    a.pad.insert(a.pad.end(), {-before, after});
  }
  return {s.from_image(layer.finish(layer.sums(Op::kTransposeConv2d, image, weights, layer.biases(kernel[0]), a)))};
}

Results lower_fully_connected(const Site& s) {
  Emitter& e = s.e;
  const Weighted layer{s, 0, 2};
  layer.check_types();
  if (s.o.has_shuffled_weights) s.refuse("with shuffled weights");
  const Shape kernel = e.shape(s.x(1));
  if (kernel.size() != 2 || e.rank(s.x(0)) == 0) {
    fail(ErrorKind::kBadInput, "its weights need rank 2, and its input an axis");
  }
  const int64_t rows = e.size(s.x(0)) / kernel[1];
  ValueId image = e.reshape(s.x(0), {1, rows, 1, kernel[1]});
  if (layer.is_hybrid()) image = dynamically_quantised(e, image, rows, s.o.has_asymmetric_inputs);
  const ValueId weights = e.reshape(layer.is_hybrid() ? dequantised_weights(s) : s.x(1), {kernel[0], 1, 1, kernel[1]});
  const ValueId sum = layer.sums(Op::kConv2d, image, weights, layer.biases(kernel[0]),
                                 {.stride = {1, 1}, .dilation = {1, 1}, .pad = {0, 0, 0, 0}});
  Shape result = s.o.keeps_dimensions ? e.shape(s.x(0)) : Shape{rows, 0};
  result.back() = kernel[0];
  return {e.reshape(layer.finish(sum), result)};
}

Results lower_batch_matmul(const Site& s) {
  Emitter& e = s.e;
  const bool has_narrow_weights = s.out().type == kInt16 && s.in(1).type == kInt8;
  if (!has_narrow_weights) s.expect_like_result(1);
  if (s.in(1).quantization.scales.size() > 1) s.refuse("with a scale for each channel");
  if (has_narrow_weights && s.in(1).zero_point() != 0) s.refuse("on int16 with a zero point");
  const std::array shapes{e.shape(s.x(0)), e.shape(s.x(1))};
  if (std::min(shapes[0].size(), shapes[1].size()) < 2) fail(ErrorKind::kBadInput, "its operands need two axes each");
  Shape result(std::max(shapes[0].size(), shapes[1].size()) - 2, 1);
  for (const Shape& shape : shapes) {
    std::transform(shape.rbegin() + 2, shape.rend(), result.rbegin(), result.rbegin(),
                   [](int64_t a, int64_t b) { return std::max(a, b); });
  }
  ValueId product = e.add(Op::kMatmul,
                          {matrices(s, 0, result, s.o.transposes_first), matrices(s, 1, result, s.o.transposes_second),
                           zero_point_of(s, 0), has_narrow_weights ? e.list(DType::kInt16, {0}) : zero_point_of(s, 1)},
                          sum_type(s));
  result.insert(result.end(), {e.shape(product)[1], e.shape(product)[2]});
  if (!s.is_float()) {
    const float own = s.in(0).scale();
    const double scale = s.rules.has_double_factors ? double{own} * s.in(1).scale() : double{own * s.in(1).scale()};
    product = s.stored(product, {multiplier_of(scale / s.out().scale())},
                       s.out().type == kInt16 ? Scaling::kReduced : Scaling::kTwice);
  }
  return {e.reshape(product, result)};
}

Results lower_pool(const Site& s) {
  Emitter& e = s.e;
  tosa::Attributes a{.kernel = {s.o.kernel_y, s.o.kernel_x}};
  ValueId image = fit_window(e, s.image(0), s.o, a.kernel, a);
  const DType type = e.dtype(image);
  if (s.layer.kind == LayerKind::kMaxPool) return {s.from_image(s.activated(e.unary(Op::kMaxPool2d, image, a)))};

  if (s.o.counts_padding && a.pad != Shape(4)) {
    const Shape padding{0, 0, a.pad[0], a.pad[1], a.pad[2], a.pad[3], 0, 0};
    image = e.add(Op::kPad, {image, e.list(DType::kShape, padding), zero_point_of(s, 0)}, type);
    a.pad = Shape(4);
  }
  // The stored values are averaged, and halves go away from their 0 and not from the zero point.
  const ValueId origin = e.list(type, {s.out().type == kUint8 ? INT8_MIN : 0});
  a.acc_type = s.is_float() ? DType::kFp32 : DType::kInt32;
  return {s.from_image(s.activated(e.add(Op::kAvgPool2d, {image, origin, origin}, type, a)))};
}

}  // namespace tosafuzz::frontends
