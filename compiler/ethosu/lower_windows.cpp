// Convolutions and pools: one operation for each image of the batch.

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/ethosu/lowering.h"

namespace tosafuzz::compiler {
namespace {

using tosa::Op;
using Window = std::array<tosa::WindowAxis, 2>;

constexpr int64_t kMaxDilation = 2;

Window window_of(const tosa::Graph& graph, const tosa::Node& node, const Shape& weight) {
  const auto axes = tosa::window_of(node.op, node.attributes, graph.type(node.inputs[0]).shape, weight);
  Window window{axes[0], axes[1]};
  for (size_t i = 0; i < window.size(); ++i) {
    if (graph.type(node.output()).shape[i + 1] == 1) window[i].stride = 1;  // It is never taken.
  }
  return window;
}

/// The first image of a dense NHWC tensor.
Map first_image(BufferId buffer, const tosa::TensorType& type, int64_t zero_point) {
  const int bytes = storage_size(type.dtype);
  const Shape& shape = type.shape;
  return {.buffer = buffer,
          .element = {bytes, true, zero_point},
          .extent = {shape[1], shape[2], shape[3]},
          .stride_y = shape[2] * shape[3] * bytes,
          .stride_x = shape[3] * bytes};
}

Map first_image(Lowering& lowering, tosa::ValueId value, int64_t zero_point) {
  return first_image(lowering.buffer(value), lowering.graph.type(value), zero_point);
}

void add_for_each_image(Lowering& lowering, const tosa::Node& node, Step step) {
  for (int64_t n = 0; n < lowering.graph.type(node.output()).shape[0]; ++n) {
    lowering.program.steps.push_back(step);
    for (Map* map : {&step.ifm, &step.ofm}) map->offset += map->extent.height * map->stride_y;
  }
}

/// Padding that is too wide for the hardware, or that would fill a whole window, is written out into a copy.
Map convolution_input(Lowering& lowering, const tosa::Node& node, Window& window) {
  const int64_t zero_point = lowering.constant(node, 3)[0];
  if (std::ranges::all_of(window, [](const tosa::WindowAxis& axis) {
        return std::max(axis.pad_before, axis.pad_after) <= std::min(axis.extent() - 1, kMaxPad);
      })) {
    return first_image(lowering, node.inputs[0], zero_point);
  }
  tosa::TensorType padded = lowering.graph.type(node.inputs[0]);
  Shape padding(8);
  for (size_t i = 0; i < window.size(); ++i) {
    padding[2 * i + 2] = std::exchange(window[i].pad_before, 0);
    padding[2 * i + 3] = std::exchange(window[i].pad_after, 0);
    padded.shape[i + 1] += padding[2 * i + 2] + padding[2 * i + 3];
  }
  const BufferId buffer = lowering.scratch_buffer(padded.storage_bytes());
  pad(lowering, node.inputs[0], padding, zero_point, dense_view(buffer, padded));
  return first_image(buffer, padded, zero_point);
}

/// The weights in the NPU's axis order, less their zero point. Two things that the hardware lacks become zeros here: a
/// dilation above 2 spreads the kernel out, and a depth multiplier makes a full convolution of a depthwise one.
std::vector<int16_t> npu_weights(const Lowering& lowering, const tosa::Node& node, int64_t first_channel, Step& step) {
  const tosa::Tensor& source = lowering.constant(node, 1);
  const int64_t zero_point = lowering.constant(node, 4)[0];
  const Window given = step.window;
  std::array<int64_t, 2> spread{1, 1};
  for (size_t i = 0; i < spread.size(); ++i) {
    if (given[i].dilation <= kMaxDilation) continue;
    step.window[i].kernel = given[i].extent();
    spread[i] = std::exchange(step.window[i].dilation, 1);
  }
  const int64_t all_channels = lowering.graph.type(node.output()).shape[3];
  const int64_t channels = step.ofm.extent.depth;
  const int64_t depth = step.code == npu_sim::Code::kDepthwise ? 1 : step.ifm.extent.depth;
  const int64_t multiplier = channels / step.ifm.extent.depth;

  std::vector<int16_t> weights(channels * step.window[0].kernel * step.window[1].kernel * depth);
  for (int64_t c = 0; c < channels; ++c) {
    for (int64_t ky = 0; ky < given[0].kernel; ++ky) {
      for (int64_t kx = 0; kx < given[1].kernel; ++kx) {
        int16_t* to =
            &weights[((c * step.window[0].kernel + ky * spread[0]) * step.window[1].kernel + kx * spread[1]) * depth];
        if (node.op == Op::kDepthwiseConv2d) {
          to[depth == 1 ? 0 : c / multiplier] =
              static_cast<int16_t>(source[(ky * given[1].kernel + kx) * all_channels + first_channel + c] - zero_point);
          continue;
        }
        const int8_t* from = source.data<int8_t>() + ((c * given[0].kernel + ky) * given[1].kernel + kx) * depth;
        for (int64_t i = 0; i < depth; ++i) to[i] = static_cast<int16_t>(from[i] - zero_point);
      }
    }
  }
  return weights;
}

std::vector<npu_sim::ScaleRecord> scale_records(const Lowering& lowering, const tosa::Node& node,
                                                const tosa::Node* rescale) {
  std::vector<npu_sim::ScaleRecord> records(lowering.graph.type(node.output()).shape[3]);
  for (int64_t c = 0; c < std::ssize(records); ++c) {
    const auto of_channel = [&](const tosa::Tensor& tensor) { return tensor[tensor.size() == 1 ? 0 : c]; };
    records[c].bias = of_channel(lowering.constant(node, 2));
    if (rescale == nullptr) continue;
    records[c].scale = static_cast<uint32_t>(of_channel(lowering.constant(*rescale, 1)));
    records[c].shift = static_cast<int>(of_channel(lowering.constant(*rescale, 2)));
  }
  return records;
}

}  // namespace

void lower_convolution(Lowering& lowering, const tosa::Node& node, const tosa::Node* rescale, const tosa::Node* clamp) {
  const Shape& weight = lowering.graph.type(node.inputs[1]).shape;
  Step step{
      .code = node.op == Op::kDepthwiseConv2d && weight[3] == 1 ? npu_sim::Code::kDepthwise : npu_sim::Code::kConv,
      .window = window_of(lowering.graph, node, weight)};
  step.ifm = convolution_input(lowering, node, step.window);

  tosa::ValueId result = node.output();
  int64_t zero_point = 0;
  if (rescale != nullptr) {
    result = rescale->output();
    zero_point = lowering.constant(*rescale, 4)[0];
    step.rounding = rounding_of(*rescale);
  }
  if (clamp != nullptr) {
    result = clamp->output();
    step.clamp = {clamp->attributes.min_val.value, clamp->attributes.max_val.value};
  }
  step.ofm = first_image(lowering, result, zero_point);
  const std::vector<npu_sim::ScaleRecord> records = scale_records(lowering, node, rescale);

  // With a depth multiplier most weights are zeros, and their number would grow with the square of the depth.
  const bool in_groups = node.op == Op::kDepthwiseConv2d && step.code == npu_sim::Code::kConv;
  const int64_t depth = step.ifm.extent.depth;
  const int64_t group = in_groups ? kMultiplierGroup : depth;
  for (int64_t first = 0; first < depth; first += group) {
    Step part = step;
    const int64_t first_channel = in_groups ? first * weight[3] : 0;
    part.ifm.extent.depth = std::min(group, depth - first);
    part.ifm.offset += first * part.ifm.element.bytes;
    if (in_groups) part.ofm.extent.depth = part.ifm.extent.depth * weight[3];
    part.ofm.offset += first_channel * part.ofm.element.bytes;
    const auto own = std::span(records).subspan(first_channel, part.ofm.extent.depth);
    part.parameters =
        lowering.add_parameters({npu_weights(lowering, node, first_channel, part), {own.begin(), own.end()}});
    add_for_each_image(lowering, node, part);
  }
}

void lower_pool(Lowering& lowering, const tosa::Node& node) {
  const bool average = node.op == Op::kAvgPool2d;
  Step step{.pool = average ? u55::PoolMode::kAverage : u55::PoolMode::kMax,
            .ifm = first_image(lowering, node.inputs[0], average ? lowering.constant(node, 1)[0] : 0),
            .ofm = first_image(lowering, node.output(), average ? lowering.constant(node, 2)[0] : 0),
            .window = window_of(lowering.graph, node, {})};
  // With padding the hardware divides, rounding ties away from zero. TOSA's reciprocal is slightly too large, which has
  // the same effect for any sum of up to 64 values. Without padding the hardware only scales.
  if (average && std::ranges::max(node.attributes.pad) == 0) {
    // Not borrowed from the oracle, where a mistake would then go unseen.
    const int64_t count = step.window[0].kernel * step.window[1].kernel;
    const auto power = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(count)));
    step.scale = ((1 << 30) + 1) * power / count;
    step.shift = 30 + std::countr_zero(static_cast<uint64_t>(power));
  }
  add_for_each_image(lowering, node, step);
}

}  // namespace tosafuzz::compiler
