// Steps that add several layers: masks, casts, floats, dilation by batches, state and control flow.

#include <algorithm>
#include <cmath>

#include "formats/error.h"
#include "generators/data.h"
#include "generators/layers/steps.h"

namespace tosafuzz::generators {
namespace {

using frontends::constant_of;
using frontends::kBool;
using frontends::kInt32;
using frontends::TensorInfo;

TensorId integers(NetworkMaker& m, const Shape& shape, const Shape& values) {
  return m.builder.constant(constant_of(kInt32, shape, values));
}

TensorId add_comparison(NetworkMaker& m, LayerKind kind, TensorId x) {
  const Shape shape = broadcast_with(m, x);
  const TensorId other = partner_for(m, x, shape, m.choices().percent(75));
  // The kernels cannot scale by 1 or more.
  if (std::max(m.builder.tensor(x).scale(), m.builder.tensor(other).scale()) >= 1) {
    unsupported("so coarse a comparison");
  }
  return m.add_with({{}, kBool}, kind, {x, other});
}

TensorId with_shape(NetworkMaker& m, TensorId x, const Shape& shape) {
  return m.shape(x) == shape ? x : m.add_with(m.like(x), LayerKind::kReshape, {x, m.builder.list(shape)});
}

TensorId add_state(NetworkMaker& m, formats::NumberType type, const Shape& shape, Quantization quantization) {
  return m.builder.variable({{},
                             type,
                             shape,
                             std::move(quantization),
                             nullptr,
                             false,
                             fmt::format("v{}", m.builder.network().tensors.size())});
}

/// With one scale, as the recurrent kernels need.
TensorId matrix(NetworkMaker& m, formats::NumberType type, const Shape& shape, float amplitude) {
  const int64_t most = type == frontends::kInt16 ? 4000 : INT8_MAX;
  const float scale = amplitude * static_cast<float>(m.choices().between(500, 2000)) / static_cast<float>(1000 * most);
  const tosa::Tensor drawn = uniform_tensor(m.choices().seed(), {DType::kInt16, shape}, {-most, most});
  return m.builder.constant(constant_of(type, shape, drawn.values(), {{scale}, {0}}));
}

float amplitude_of(const NetworkMaker& m, TensorId x) {
  return m.builder.tensor(x).scale() * (m.type == frontends::kInt16 ? INT16_MAX : INT8_MAX);
}

TensorId add_lstm(NetworkMaker& m, TensorId x) {
  const frontends::Options o{.cell_clip = m.choices().one_of({0.F, 10.F, 10.F, 1.F}),
                             .is_time_major = m.choices().percent(30)};
  const int64_t depth = m.shape(x).back();
  const int64_t rows = element_count(m.shape(x)) / depth;
  const int64_t batches = rows % 2 == 0 && m.choices().percent(25) ? 2 : 1;
  if (rows / batches > 12) unsupported("so long a sequence");
  x = with_shape(m, x, o.is_time_major ? Shape{rows / batches, batches, depth} : Shape{batches, rows / batches, depth});
  const int64_t units = draw_channels(m.choices());
  std::vector<TensorId> operands(24, frontends::kAbsent);
  operands[0] = x;
  for (size_t gate = 0; gate < 4; ++gate) {
    operands[1 + gate] =
        matrix(m, frontends::kInt8, {units, depth}, 4 / amplitude_of(m, x) / std::sqrt(static_cast<float>(depth)));
    operands[5 + gate] = matrix(m, frontends::kInt8, {units, units}, 2 / std::sqrt(static_cast<float>(units)));
    operands[12 + gate] = m.biases(x, operands[1 + gate], units);
  }
  const Quantization hidden = m.draw_quantization(0.8F);
  operands[18] = add_state(m, m.type, {batches, units}, hidden);
  operands[19] = add_state(m, frontends::kInt16, {batches, units}, {{std::ldexp(1.F, draw_int(m, -14, -10))}, {0}});
  return m.add_with({{}, m.type, {}, hidden}, LayerKind::kLstm, operands, o);
}

TensorId add_svdf(NetworkMaker& m, TensorId x) {
  const int64_t depth = m.shape(x).back();
  const int64_t batches = element_count(m.shape(x)) / depth;
  if (m.type != frontends::kInt8 || batches > 16) unsupported("such an SVDF");
  x = with_shape(m, x, {batches, depth});
  const frontends::Options o{.activation = frontends::Activation::kRelu, .rank = draw_int(m, 1, 2)};
  const int64_t units = draw_channels(m.choices());
  const int64_t memory = m.choices().between(1, 6);
  const TensorId features = matrix(m, frontends::kInt8, {units * o.rank, depth},
                                   2 / amplitude_of(m, x) / std::sqrt(static_cast<float>(depth)));
  const TensorId times = matrix(m, frontends::kInt16, {units * o.rank, memory}, 1);
  const TensorId state = add_state(m, frontends::kInt16, {batches, units * o.rank * memory}, {{1.F / 4096}, {0}});
  return m.add_with({{}, m.type, {}, m.draw_quantization(2)}, LayerKind::kSvdf,
                    {x, features, times, m.biases(state, times, units), state}, o);
}

/// Adds one or two layers that keep the shape and the quantisation of `x`.
TensorId add_alike(NetworkMaker& m, TensorId x) {
  using enum LayerKind;
  for (int64_t left = m.choices().between(1, 2); left > 0; --left) {
    const LayerKind kind = m.choices().one_of({kAdd, kSub, kMul, kMaximum, kLeakyRelu, kAveragePool});
    if (kind == kAveragePool) {
      x = m.add_with(m.like(x), kind, {x}, {.padding = frontends::Padding::kSame, .kernel_y = 2, .kernel_x = 3});
    } else if (kind == kLeakyRelu) {
      x = m.add_with(m.like(x), kind, {x}, {.factor = 0.5F});
    } else {
      const Shape shape = broadcast_with(m, x);
      const Quantization quantization = kind == kMul ? m.draw_quantization(1) : m.like(x).quantization;
      x = m.add_with(m.like(x), kind, {x, m.constant(shape, quantization)});
    }
  }
  return x;
}

/// `fill` adds the layers, and gives the outputs for the inputs.
frontends::Network subgraph_for(
    NetworkMaker& outer, const std::vector<TensorId>& operands,
    const std::function<std::vector<TensorId>(NetworkMaker&, const std::vector<TensorId>&)>& fill) {
  NetworkMaker inner(outer.choices(), outer.type);
  std::vector<TensorId> inputs;
  inputs.reserve(operands.size());
  for (const TensorId id : operands) inputs.push_back(inner.input_like(outer, id));
  for (const TensorId id : fill(inner, inputs)) inner.builder.output(id);
  frontends::Network network = inner.builder.network();
  // Compilers tell tensors apart by name, across subgraphs too.
  const uint64_t number = outer.choices().seed();
  for (TensorInfo& tensor : network.tensors) tensor.name = fmt::format("s{:x}_{}", number, tensor.name);
  return network;
}

}  // namespace

TensorId add_masked_layers(NetworkMaker& m, LayerKind kind, TensorId x) {
  using enum LayerKind;
  TensorId mask = add_comparison(m, kind, x);
  if (m.choices().percent(25)) mask = m.add_with({{}, kBool}, kLogicalNot, {mask});
  if (m.choices().percent(35)) {
    const TensorId other = add_comparison(m, kGreater, x);
    mask = m.add_with({{}, kBool}, m.choices().one_of({kLogicalAnd, kLogicalOr}), {mask, other});
  }
  if (m.rank(x) > 0 && m.choices().percent(25)) {
    const TensorId axes = m.builder.list({draw_axis(m, m.rank(x))});
    mask =
        m.add_with({{}, kBool}, m.choices().one_of({kReduceAll, kReduceAny}), {mask, axes}, {.keeps_dimensions = true});
  }
  if (m.choices().percent(25)) return x;
  const bool is_first_version = m.shape(mask) == m.shape(x) && m.choices().percent(50);
  const TensorId other = partner_for(m, x, is_first_version ? m.shape(x) : broadcast_with(m, x), true);
  return m.add_with(m.like(x), is_first_version ? kSelect : kSelectV2, {mask, x, other});
}

TensorId add_cast_layers(NetworkMaker& m, LayerKind kind, TensorId x) {
  // CAST and DIV take the stored values as they are. Vela wants a quantisation on them all the same.
  const Quantization unit{{1}, {0}};
  const TensorInfo wide{{}, m.choices().one_of({kInt32, kInt32, frontends::kInt16}), {}, unit};
  if (wide.type == m.type) unsupported("a cast to the same type");
  TensorId value = m.add_with(wide, kind, {x});
  if (wide.type == kInt32 && m.choices().percent(50)) {
    const int64_t divisor = m.choices().one_of({-3, 2, 3, 7});
    value =
        m.add_with(wide, LayerKind::kDiv, {value, m.builder.constant(constant_of(kInt32, {1}, Shape{divisor}, unit))});
  }
  return m.add_with(m.like(x), kind, {value});
}

/// No NPU has floats, so these layers split the network. Each is exact, and so has one right result.
TensorId add_float_layers(NetworkMaker& m, LayerKind kind, TensorId x) {
  const TensorInfo floats{{}, frontends::kFloat32};
  const TensorId value = m.add_with(floats, kind, {m.add_with(floats, LayerKind::kDequantize, {x})});
  if (m.choices().percent(15)) m.builder.output(value);
  return m.add_fitted(LayerKind::kQuantize, {value});
}

TensorId add_dilated_layers(NetworkMaker& m, LayerKind kind, TensorId x) {
  if (m.rank(x) != 4) unsupported("dilating what is no image");
  const Shape shape = m.shape(x);
  const Shape blocks{m.choices().between(2, 3), m.choices().between(1, 2)};
  const Shape kernel{m.choices().between(2, 3), m.choices().between(1, 3)};
  // The padding of a VALID, a SAME or a causal convolution.
  const int64_t mode = m.choices().between(0, 2);
  Shape pads;
  Shape crops;
  for (const size_t axis : {0, 1}) {
    const int64_t reach = mode == 0 ? 0 : (kernel[axis] - 1) * blocks[axis];
    const int64_t before = mode == 1 ? reach / 2 : reach;
    const int64_t extra = round_up(shape[axis + 1] + reach, blocks[axis]) - shape[axis + 1] - reach;
    pads.insert(pads.end(), {before, reach - before + extra});
    crops.insert(crops.end(), {0, extra});
  }
  const TensorId sizes = m.builder.list(blocks);
  x = m.add_with(m.like(x), kind, {x, sizes, integers(m, {2, 2}, pads)});
  const bool is_depthwise = m.choices().percent(35);
  const int64_t channels = is_depthwise ? shape[3] : draw_channels(m.choices());
  const TensorId weights =
      is_depthwise ? m.weights({1, kernel[0], kernel[1], channels}, 3, kernel[0] * kernel[1])
                   : m.weights({channels, kernel[0], kernel[1], shape[3]}, 0, kernel[0] * kernel[1] * shape[3]);
  x = m.add_fitted(is_depthwise ? LayerKind::kDepthwiseConv : LayerKind::kConv,
                   {x, weights, m.biases(x, weights, channels)});
  return m.add_with(m.like(x), LayerKind::kBatchToSpace, {x, sizes, integers(m, {2, 2}, crops)});
}

/// As streaming models have it: the newest values join those that were kept, and the oldest are dropped.
TensorId add_ring_buffer(NetworkMaker& m, LayerKind kind, TensorId x) {
  using enum LayerKind;
  // A converter writes one CALL_ONCE for all variables.
  if (m.rank(x) == 0 || std::ranges::count(m.builder.network().layers, kCallOnce, &frontends::Layer::kind) > 0) {
    unsupported("such a buffer");
  }
  const int32_t axis = m.rank(x) > 2 && m.choices().percent(70) ? 1 : draw_int(m, 0, m.rank(x) - 1);
  TensorInfo kept = m.like(x);
  kept.shape = m.shape(x);
  kept.shape[axis] = m.choices().between(1, 6);
  const TensorInfo handle{{}, frontends::kResource, {}, {}, nullptr, false, "ring"};
  const auto set_first_values = [&](NetworkMaker& inner, const auto& /*inputs*/) {
    const Shape zeros(element_count(kept.shape), kept.zero_point());
    const TensorId first = inner.choices().percent(60)
                               ? inner.builder.constant(constant_of(m.type, kept.shape, zeros, kept.quantization))
                               : inner.constant(kept.shape, kept.quantization);
    inner.add(kAssignVariable, {inner.builder.variable(handle), first}, {}, {});
    return std::vector<TensorId>();
  };
  m.add(kCallOnce, {}, {}, {}, {subgraph_for(m, {}, set_first_values)});
  const TensorId variable = m.builder.variable(handle);
  const TensorId joined =
      m.add_with(m.like(x), kConcatenation, {m.add_with(kept, kind, {variable}), x}, {.axis = axis});
  Shape begin(m.rank(x));
  begin[axis] = m.shape(x)[axis];
  const TensorId newest =
      m.add_with(m.like(x), kStridedSlice,
                 {joined, m.builder.list(begin), m.builder.list(m.shape(joined)), m.builder.list(Shape(m.rank(x), 1))});
  m.add(kAssignVariable, {variable, newest}, {}, {});
  return joined;
}

TensorId add_recurrent_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  if (m.rank(x) == 0) unsupported("a sequence at rank 0");
  return kind == LayerKind::kLstm ? add_lstm(m, x) : add_svdf(m, x);
}

TensorId add_calling_layer(NetworkMaker& m, LayerKind kind, TensorId x) {
  using enum LayerKind;
  if (kind == kIf) {
    const int64_t rank = m.rank(x);
    if (rank == 0) unsupported("a branch at rank 0");
    const TensorId corner =
        m.add_with(m.like(x), kSlice, {x, m.builder.list(Shape(rank, 0)), m.builder.list(Shape(rank, 1))});
    const TensorId condition = add_comparison(m, kGreater, corner);
    const auto branch = [](NetworkMaker& inner, const std::vector<TensorId>& inputs) {
      return std::vector{add_alike(inner, inputs[0])};
    };
    return m.add(kind, {condition, x}, {}, {m.like(x)}, {subgraph_for(m, {x}, branch), subgraph_for(m, {x}, branch)})
        .back();
  }
  const std::vector operands{integers(m, {1}, {0}), x};
  const auto goes_on = [](NetworkMaker& inner, const std::vector<TensorId>& inputs) {
    return std::vector{
        inner.add_with({{}, kBool}, kLess, {inputs[0], integers(inner, {1}, {inner.choices().between(0, 3)})})};
  };
  const auto step = [](NetworkMaker& inner, const std::vector<TensorId>& inputs) {
    return std::vector{inner.add_with({{}, kInt32}, kAdd, {inputs[0], integers(inner, {1}, {1})}),
                       add_alike(inner, inputs[1])};
  };
  return m
      .add(kind, operands, {}, {{{}, kInt32}, m.like(x)},
           {subgraph_for(m, operands, goes_on), subgraph_for(m, operands, step)})
      .back();
}

}  // namespace tosafuzz::generators
