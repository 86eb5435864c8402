#include "generators/layers/steps.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "formats/error.h"
#include "generators/data.h"

namespace tosafuzz::generators {
namespace {

using frontends::Activation;
using frontends::Options;
using frontends::TensorInfo;

Options with_activation(NetworkMaker& m) {
  using enum Activation;
  return {m.choices().percent(60) ? kNone : m.choices().one_of({kRelu, kRelu, kRelu6, kReluN1To1})};
}

/// Throws unless `x` is an image.
Options window_options(NetworkMaker& m, TensorId x) {
  if (m.rank(x) != 4) unsupported("a window on what is no image");
  Options o = with_activation(m);
  o.padding = m.choices().one_of({frontends::Padding::kSame, frontends::Padding::kValid});
  o.stride_y = m.choices().one_of({1, 1, 1, 2, 2, 3, 4});
  o.stride_x = m.choices().percent(70) ? o.stride_y : draw_int(m, 1, 4);
  return o;
}

std::array<int32_t, 2> draw_kernel(NetworkMaker& m) {
  const int32_t height = m.choices().one_of({1, 1, 2, 3, 3, 3, 4, 5, 9});
  return {height, m.choices().percent(60) ? height : draw_int(m, 1, 7)};
}

int64_t draw_results(NetworkMaker& m) {
  return m.is_large ? m.choices().one_of({16, 24, 32, 48, 64, 96, 160, 256}) : draw_channels(m.choices());
}

/// Adds a further convolution with the same weights, or with another tensor on their buffer, as converters write for
/// equal constants. Compilers cache encoded weights, and must tell the two layers' biases, scales and strides apart.
void add_twin(NetworkMaker& m, LayerKind kind, TensorId x, TensorId weights, Options o) {
  TensorInfo other = m.builder.tensor(weights);
  const int64_t channels = other.shape[kind == LayerKind::kDepthwiseConv ? 3 : 0];
  if (m.choices().percent(50)) {
    other.name.clear();
    for (float& scale : other.quantization.scales) scale *= m.choices().one_of({1.F, 0.75F, 1.5F});
    weights = m.builder.constant(std::move(other));
  }
  if (m.choices().percent(30)) o.stride_x = draw_int(m, 1, 3);
  m.builder.output(m.add_fitted(kind, {x, weights, m.biases(x, weights, channels)}, o));
}

TensorId add_convolution_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  Options o = window_options(m, x);
  if (m.choices().percent(25)) std::tie(o.dilation_y, o.dilation_x) = std::tuple{draw_int(m, 1, 3), draw_int(m, 1, 3)};
  const auto [height, width] = draw_kernel(m);
  const int64_t depth = m.shape(x)[3];
  const bool is_depthwise = kind == LayerKind::kDepthwiseConv;
  const int64_t divisor = std::gcd(depth, m.choices().one_of({2, 3, 4}));
  const int64_t groups = !is_depthwise && m.type == frontends::kInt8 && m.choices().percent(10) ? divisor : 1;
  const int64_t channels = is_depthwise ? depth * m.choices().one_of({1, 1, 1, 2, 3}) : groups * draw_results(m);
  const TensorId weights =
      is_depthwise ? m.weights({1, height, width, channels}, 3, height * width)
                   : m.weights({channels, height, width, depth / groups}, 0, height * width * depth / groups);
  if (m.choices().percent(12)) add_twin(m, kind, x, weights, o);
  return m.add_fitted(kind, {x, weights, m.biases(x, weights, channels)}, o);
}

TensorId add_transposed_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  const Options o = window_options(m, x);
  const std::array kernel = draw_kernel(m);
  Shape result = m.shape(x);
  const int64_t depth = std::exchange(result[3], draw_channels(m.choices()));
  for (const size_t i : {0, 1}) {
    const int64_t stride = i == 0 ? o.stride_y : o.stride_x;
    result[i + 1] = result[i + 1] * stride +
                    (o.padding == frontends::Padding::kSame ? 0 : std::max<int64_t>(kernel.at(i) - stride, 0));
  }
  const TensorId weights = m.weights({result[3], kernel[0], kernel[1], depth}, 0, kernel[0] * depth);
  std::vector operands{m.builder.list(result), weights, x};
  if (m.choices().percent(80)) operands.push_back(m.biases(x, weights, result[3]));
  return m.add_fitted(kind, operands, o);
}

TensorId add_dense_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  if (m.rank(x) == 0) unsupported("a dense layer at rank 0");
  Options o = with_activation(m);
  o.keeps_dimensions = m.choices().percent(30);
  const int64_t length = o.keeps_dimensions || m.choices().percent(60) ? m.shape(x).back() : element_count(m.shape(x));
  const int64_t channels = draw_results(m);
  const float scale = 1 / (64 * std::sqrt(static_cast<float>(length)));
  const bool has_input_weights =
      m.type == frontends::kInt8 && channels * length <= m.most_elements() && m.choices().percent(15);
  const TensorId weights =
      has_input_weights ? m.input({channels, length}, {{scale}, {0}}) : m.weights({channels, length}, 0, length);
  std::vector operands{x, weights};
  if (m.choices().percent(85)) operands.push_back(m.biases(x, weights, channels));
  return m.add_fitted(kind, operands, o);
}

TensorId add_pool_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  Options o = window_options(m, x);
  const std::array kernel = m.choices().percent(15)
                                ? std::array{static_cast<int32_t>(m.shape(x)[1]), static_cast<int32_t>(m.shape(x)[2])}
                                : draw_kernel(m);
  std::tie(o.kernel_y, o.kernel_x) = std::tie(kernel[0], kernel[1]);
  return m.add_with(m.like(x), kind, {x}, o);
}

TensorId add_binary_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  const bool chooses = kind == LayerKind::kMaximum || kind == LayerKind::kMinimum;
  std::vector operands{x, partner_for(m, x, broadcast_with(m, x), chooses)};
  if (m.choices().percent(30)) std::swap(operands[0], operands[1]);
  if (kind == LayerKind::kSquaredDifference) return m.add_fitted(kind, operands);
  return chooses ? m.add_with(m.like(x), kind, operands) : m.add_fitted(kind, operands, with_activation(m));
}

TensorId add_division_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  const Shape shape = broadcast_with(m, x);
  const Quantization quantization = m.draw_quantization(2);
  const int64_t zero_point = quantization.zero_points[0];
  const int64_t least = m.type == frontends::kUint8 ? 0 : m.type == frontends::kInt8 ? INT8_MIN : INT16_MIN;
  const int64_t most = m.type == frontends::kUint8 ? UINT8_MAX : -least - 1;
  const int64_t reach = std::min<int64_t>(m.choices().one_of({4, 16, 100, 1000}), most - least);
  const int64_t low = std::max(least, zero_point - reach);
  const int64_t high = std::min(most, zero_point + reach);
  Shape values = uniform_tensor(m.choices().seed(), {DType::kInt32, shape}, {low, high}).values();
  int64_t largest = 1;
  for (int64_t& value : values) {
    // LiteRT also refuses a stored 0, whatever it stands for.
    while (value == 0 || value == zero_point) value = value < high ? value + 1 : low;
    largest = std::max(largest, std::abs(value - zero_point));
  }
  // The kernels shift by 32 bits or more, which C++ leaves undefined, if one step of the dividend gives less than
  // half a step of the result.
  const float finest = m.builder.tensor(x).scale() / (quantization.scales[0] * static_cast<float>(largest));
  TensorInfo result{{}, m.type, {}, m.draw_quantization(2)};
  result.quantization.scales[0] = finest * static_cast<float>(m.choices().between(400, 1000)) / 1000;
  const TensorId divisor = m.builder.constant(frontends::constant_of(m.type, shape, values, quantization));
  return m.add_with(result, kind, {x, divisor}, with_activation(m));
}

TensorId add_function_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  if (kind == LayerKind::kNeg) return m.add_with(m.like(x), kind, {x});
  if (kind == LayerKind::kExp) {
    // The kernels' tables overflow for larger numbers.
    if (m.builder.tensor(x).scale() * (m.type == frontends::kInt16 ? INT16_MAX : UINT8_MAX) > 12) {
      unsupported("so wide a range");
    }
  } else if (kind == LayerKind::kLog || kind == LayerKind::kRsqrt) {
    if (kind == LayerKind::kRsqrt || m.choices().percent(70)) x = m.add_fitted(LayerKind::kAbs, {x});
  } else {
    return m.add_fitted(kind, {x}, {.is_approximate = kind == LayerKind::kGelu && m.choices().percent(50)});
  }
  return m.add_with({{}, m.type, {}, m.draw_quantization(4)}, kind, {x});
}

TensorId positions_below(NetworkMaker& m, const Shape& shape, const Shape& limits) {
  Shape values;
  for (int64_t i = 0; i < element_count(shape); ++i) {
    values.push_back(m.choices().between(0, limits[i % limits.size()] - 1));
  }
  return m.builder.constant(frontends::constant_of(frontends::kInt32, shape, values));
}

TensorId add_indexing_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  if (m.rank(x) == 0) unsupported("indexing at rank 0");
  Shape shape = m.shape(x);
  const int32_t axis = m.choices().percent(50) ? 0 : draw_int(m, 0, m.rank(x) - 1);
  const int64_t count = m.choices().between(1, 9);
  if (kind == LayerKind::kGatherNd) {
    return m.add_with(m.like(x), kind,
                      {x, positions_below(m, {count, axis + 1}, {shape.begin(), shape.begin() + axis + 1})});
  }
  if (kind == LayerKind::kGather) {
    const Options o{.axis = axis, .batch_axes = m.choices().percent(70) ? axis : 0};
    Shape picks(shape.begin(), shape.begin() + o.batch_axes);
    picks.push_back(count);
    return m.add_with(m.like(x), kind, {x, positions_below(m, picks, {shape[axis]})}, o);
  }
  const int64_t updates = std::exchange(shape[0], shape[0] + count - 1);
  Shape rows = m.choices().permutation(shape[0]);
  rows.resize(updates);
  const TensorId positions = m.builder.constant(frontends::constant_of(frontends::kInt32, {updates, 1}, rows));
  return m.add_with(m.like(x), kind, {positions, x, m.builder.list(shape)});
}

TensorId add_axis_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  const int32_t axis = draw_axis(m, m.rank(x) + (kind == LayerKind::kExpandDims ? 1 : 0));
  if (kind == LayerKind::kSqueeze) {
    if (std::ranges::count(m.shape(x), 1) == 0) unsupported("nothing to squeeze");
    return m.add_with(m.like(x), kind, {x});
  }
  Shape values{axis};
  if (kind == LayerKind::kTile) {
    values.assign(m.rank(x), 1);
    for (int64_t& multiple : values) multiple = m.choices().one_of({1, 1, 1, 2, 3});
  }
  return m.add_with(m.like(x), kind, {x, m.builder.list(values)});
}

TensorId add_matmul_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  if (m.rank(x) < 2 || m.type == frontends::kUint8) unsupported("such a matrix product");
  const Options o{.transposes_first = m.choices().percent(25), .transposes_second = m.choices().percent(35)};
  Shape shape = m.shape(x);
  const std::span matrix = std::span(shape).last(2);
  matrix[0] = matrix[o.transposes_first ? 0 : 1];
  matrix[1] = draw_channels(m.choices());
  if (o.transposes_second) std::swap(matrix[0], matrix[1]);
  if (m.choices().percent(20)) shape.erase(shape.begin(), shape.end() - 2);
  return m.add_fitted(kind, {x, partner_for(m, x, shape, false)}, o);
}

TensorId add_rescaling_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  if (kind == LayerKind::kPrelu) {
    if (m.type == frontends::kInt16 || m.rank(x) == 0) unsupported("such a PRELU");
    const Shape shape = m.choices().percent(70) ? Shape{m.shape(x).back()} : broadcast_with(m, x);
    TensorInfo slopes = m.builder.tensor(m.constant(shape, m.draw_quantization(0.6F)));
    // Compilers make a LEAKY_RELU or a RELU of equal slopes.
    const int64_t same = m.choices().percent(70) ? slopes.values().front() : slopes.zero_point();
    const Shape values = m.choices().percent(20) ? Shape(element_count(shape), same) : slopes.values();
    return m.add_fitted(kind,
                        {x, m.builder.constant(frontends::constant_of(m.type, shape, values, slopes.quantization))});
  }
  if (kind == LayerKind::kQuantize && m.choices().percent(40)) {
    // The runtimes convert between int8 and the other two types.
    const formats::NumberType own = m.type;
    m.type = own == frontends::kInt8 ? m.choices().one_of({frontends::kUint8, frontends::kInt16}) : frontends::kInt8;
    x = m.add_fitted(kind, {x});
    if (m.choices().percent(50)) x = add_binary_layer(m, LayerKind::kAdd, x);
    m.type = own;
    return m.add_fitted(kind, {x});
  }
  Options o;
  if (kind == LayerKind::kLeakyRelu) o.factor = m.choices().one_of({0.F, 0.01F, 0.1F, 0.2F, 0.3F, 0.5F, 1.5F});
  // TensorFlow Lite's kernel for this one does not rescale.
  const bool keeps_scale = kind == LayerKind::kRelu6 || m.choices().percent(25);
  return keeps_scale ? m.add_with(m.like(x), kind, {x}, o) : m.add_fitted(kind, {x}, o);
}

/// These have one quantisation for each type.
TensorId add_squashing_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  const bool is_tanh = kind == LayerKind::kTanh;
  const int64_t least = m.type == frontends::kUint8 ? 0 : INT8_MIN;
  Quantization quantization{{is_tanh ? 1.F / 128 : 1.F / 256}, {is_tanh ? least + 128 : least}};
  if (m.type == frontends::kInt16) quantization = {{1.F / 32768}, {0}};
  if (m.rank(x) == 0 || m.shape(x).back() > 400) unsupported("such a row");
  // The int16 kernels multiply by 3 * 4096 times the scale in 32 bits, and C++ leaves an overflow undefined.
  if (m.type == frontends::kInt16 && kind != LayerKind::kSoftmax && m.builder.tensor(x).scale() * 3 * 4096 >= 65535) {
    unsupported("so coarse a scale");
  }
  const float beta = kind == LayerKind::kSoftmax ? m.choices().one_of({1.F, 1.F, 0.5F, 2.F}) : 1;
  return m.add_with({{}, m.type, {}, quantization}, kind, {x}, {.factor = beta});
}

TensorId add_resize_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  if (m.rank(x) != 4) unsupported("resizing what is no image");
  const int64_t mode = m.choices().between(0, 2);
  const Options o{.aligns_corners = mode == 1, .has_half_pixel_centres = mode == 2};
  const int64_t factor = m.choices().one_of({0, 2, 2, 2, 3, 4, 8});
  Shape size{m.shape(x)[1], m.shape(x)[2]};
  for (int64_t& each : size) {
    each = factor == 0                    ? m.choices().between(1, 20)
           : o.aligns_corners && each > 1 ? (each - 1) * factor + 1
                                          : each * factor;
  }
  return m.add_with(m.like(x), kind, {x, m.builder.list(size)}, o);
}

TensorId add_reducing_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  if (kind == LayerKind::kArgMax) {
    if (m.type == frontends::kInt16) unsupported("ARG_MAX on int16");
    const TensorInfo result{{}, m.choices().one_of({frontends::kInt32, frontends::kInt64})};
    m.add_with(result, kind,
               {x, m.builder.constant(frontends::constant_of(frontends::kInt32, {}, Shape{draw_axis(m, m.rank(x))}))});
    return x;
  }
  Shape axes{draw_axis(m, m.rank(x))};
  if (m.rank(x) == 4 && m.choices().percent(50)) axes = {1, 2};
  const std::vector operands{x, m.builder.list(axes)};
  const Options o{.keeps_dimensions = m.choices().percent(60)};
  const bool sums = kind == LayerKind::kMean || kind == LayerKind::kSum;
  return sums && m.choices().percent(75) ? m.add_fitted(kind, operands, o) : m.add_with(m.like(x), kind, operands, o);
}

TensorId add_slicing_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  if (m.rank(x) == 0) unsupported("slicing at rank 0");
  Options o;
  Shape begin;
  Shape end;
  Shape step;
  for (const int64_t size : m.shape(x)) {
    const int32_t bit = 1 << begin.size();
    begin.push_back(m.choices().between(0, size / 2));
    end.push_back(m.choices().between(begin.back() + 1, size));
    step.push_back(m.choices().one_of({1, 1, 1, 1, 1, 2, 3}));
    if (kind == LayerKind::kSlice) {
      end.back() = end.back() == size && m.choices().percent(30) ? -1 : end.back() - begin.back();
    } else if (m.choices().percent(8)) {
      o.shrink_mask |= bit;
      std::tie(end.back(), step.back()) = std::pair(begin.back() + 1, 1);
    } else {
      if (m.choices().percent(15)) begin.back() -= size;
      o.begin_mask |= m.choices().percent(25) ? bit : 0;
      o.end_mask |= m.choices().percent(25) ? bit : 0;
    }
  }
  std::vector operands{x, m.builder.list(begin), m.builder.list(end)};
  if (kind != LayerKind::kSlice) operands.push_back(m.builder.list(step));
  return m.add_with(m.like(x), kind, operands, o);
}

TensorId add_splitting_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  const int32_t axis = draw_axis(m, m.rank(x));
  const int64_t size = m.shape(x)[axis < 0 ? axis + m.rank(x) : axis];
  if (size < 2 || (kind == LayerKind::kUnpack && size > 4)) unsupported("splitting such an axis");
  if (kind == LayerKind::kUnpack) return m.add_with(m.like(x), kind, {x}, {.axis = axis}, size);
  const TensorId which = m.builder.constant(frontends::constant_of(frontends::kInt32, {}, Shape{axis}));
  if (kind == LayerKind::kSplit) return m.add_with(m.like(x), kind, {which, x}, {}, size % 3 == 0 ? 3 : 2);
  const int64_t first = m.choices().between(1, size - 1);
  return m.add_with(m.like(x), kind, {x, m.builder.list({first, m.choices().percent(30) ? -1 : size - first}), which},
                    {}, 2);
}

TensorId add_joining_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  const Options o{.axis = draw_axis(m, m.rank(x) + (kind == LayerKind::kPack ? 1 : 0))};
  std::vector operands{x};
  for (int64_t more = m.choices().between(1, 2); more > 0; --more) {
    Shape shape = m.shape(x);
    if (kind != LayerKind::kPack && m.choices().percent(50)) {
      shape[o.axis < 0 ? o.axis + m.rank(x) : o.axis] = m.choices().between(1, 9);
    }
    const TensorId other = partner_for(m, x, shape, true);
    operands.insert(m.choices().percent(50) ? operands.begin() : operands.end(), other);
  }
  return m.add_with(m.like(x), kind, operands, o);
}

TensorId add_moving_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  if (m.rank(x) == 0 && kind != LayerKind::kReshape) unsupported("moving at rank 0");
  Shape values;
  Shape shape;
  if (kind == LayerKind::kTranspose) {
    values = m.choices().permutation(m.rank(x));
  } else if (kind != LayerKind::kReshape) {
    for (int64_t i = 0; i < 2 * m.rank(x); ++i) {
      values.push_back((i >= 2 || m.rank(x) < 4) && m.choices().percent(50) ? m.choices().between(1, 3) : 0);
    }
    shape = {m.rank(x), 2};
  } else {
    int64_t left = element_count(m.shape(x));
    for (int64_t axes = m.choices().one_of({1, 2, 3, 4, 4, 4}); axes > 1; --axes) {
      values.push_back(axes == 4 ? 1 : std::gcd(left, m.choices().between(1, 24)));
      left /= values.back();
    }
    values.push_back(m.choices().percent(25) ? -1 : left);
  }
  if (shape.empty()) shape = {std::ssize(values)};
  std::vector operands{x, m.builder.constant(frontends::constant_of(frontends::kInt32, shape, values))};
  if (kind == LayerKind::kPadV2) operands.push_back(m.constant({1}, m.like(x).quantization));
  return m.add_with(m.like(x), kind, operands,
                    {.repeats_edge = kind == LayerKind::kMirrorPad && m.choices().percent(50)});
}

}  // namespace

int32_t draw_int(NetworkMaker& m, int64_t min, int64_t max) {
  return static_cast<int32_t>(m.choices().between(min, max));
}

int32_t draw_axis(NetworkMaker& m, int64_t rank) {
  if (rank == 0) unsupported("an axis at rank 0");
  return draw_int(m, m.choices().percent(20) ? -rank : 0, rank - 1);
}

int64_t draw_channels(Choices& choices) {
  return choices.percent(25) ? choices.one_of<int64_t>({1, 8, 16, 17, 32, 33}) : choices.between(1, 12);
}

TensorId partner_for(NetworkMaker& m, TensorId x, const Shape& shape, bool quantised_alike) {
  const Quantization own = m.builder.tensor(x).quantization;
  std::vector<TensorId> earlier;
  for (TensorId id = 0; id < std::ssize(m.values); ++id) {
    const frontends::TensorInfo& other = m.builder.tensor(id);
    if (is_flowing(other) && other.type == m.type && other.shape == shape &&
        (!quantised_alike || other.quantization == own) && (id != x || m.choices().percent(20))) {
      earlier.push_back(id);
    }
  }
  if (!earlier.empty() && m.choices().percent(75)) return m.choices().one_of(earlier);
  const Quantization quantization = quantised_alike || m.choices().percent(20) ? own : m.draw_quantization(2);
  return m.choices().percent(50) ? m.input(shape, quantization) : m.constant(shape, quantization);
}

Shape broadcast_with(NetworkMaker& m, TensorId x) {
  Shape shape = m.shape(x);
  if (m.choices().percent(60)) return shape;
  for (int64_t& size : shape) size = m.choices().percent(50) ? 1 : size;
  shape.erase(shape.begin(), shape.begin() + (m.choices().percent(30) ? draw_int(m, 0, m.rank(x)) : 0));
  return shape;
}

const std::vector<LayerStep>& layer_steps() {
  using enum LayerKind;
  static const std::vector<LayerStep> steps{
      {add_convolution_layer, 8, {kConv, kConv, kDepthwiseConv}},
      {add_transposed_layer, 2, {kTransposeConv}},
      {add_dense_layer, 2, {kFullyConnected}},
      {add_pool_layer, 4, {kAveragePool, kMaxPool}},
      {add_binary_layer, 6, {kAdd, kAdd, kSub, kMul, kMul, kMaximum, kMinimum, kSquaredDifference}},
      {add_division_layer, 1, {kDiv}},
      {add_function_layer, 4, {kAbs, kNeg, kExp, kLog, kElu, kGelu, kRsqrt, kRelu0To1, kReluN1To1}},
      {add_indexing_layer, 2, {kGather, kGather, kGatherNd, kScatterNd}},
      {add_axis_layer, 2, {kTile, kReverse, kSqueeze, kExpandDims}},
      {add_matmul_layer, 1, {kBatchMatmul}},
      {add_rescaling_layer, 5, {kRelu, kRelu6, kLeakyRelu, kLeakyRelu, kPrelu, kHardSwish, kQuantize}},
      {add_squashing_layer, 3, {kLogistic, kTanh, kSoftmax}},
      {add_resize_layer, 3, {kResizeBilinear, kResizeNearest}},
      {add_reducing_layer, 3, {kMean, kMean, kMean, kSum, kReduceMax, kReduceMin, kArgMax}},
      {add_slicing_layer, 2, {kSlice, kStridedSlice, kStridedSlice}},
      {add_splitting_layer, 2, {kSplit, kSplitV, kUnpack}},
      {add_joining_layer, 2, {kConcatenation, kConcatenation, kPack}},
      {add_moving_layer, 5, {kReshape, kReshape, kTranspose, kTranspose, kPad, kPad, kPadV2, kMirrorPad}},
      {add_masked_layers,
       3,
       {kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual},
       true,
       {kLogicalAnd, kLogicalOr, kLogicalNot, kReduceAll, kReduceAny, kSelect, kSelectV2}},
      {add_cast_layers, 1, {kCast}, true},
      {add_float_layers, 1, {kFloor, kCeil, kSquare}, true, {kDequantize}},
      {add_dilated_layers, 1, {kSpaceToBatch}, true, {kBatchToSpace}},
      {add_ring_buffer, 2, {kReadVariable}, true, {kAssignVariable, kCallOnce}},
      {add_recurrent_layer, 2, {kLstm, kLstm, kSvdf}, true},
      {add_calling_layer, 1, {kIf, kWhile}, true},
  };
  return steps;
}

}  // namespace tosafuzz::generators
