#include "npu_sim/timing/costs.h"

#include <algorithm>

#include "npu_sim/isa/u55_commands.h"
#include "npu_sim/isa/u85_commands.h"

namespace tosafuzz::npu_sim::timing {
namespace {

/// The MAC array multiplies this many input channels for each output of a microblock in a cycle.
constexpr int64_t kLanes = 8;
/// The U55 and U65 work through the taps or channels of one microblock in steps of this many cycles.
constexpr int64_t kStep = 4;
/// The U85 pads its taps to a multiple of this.
constexpr int64_t kTapGroup = 5;
/// The fast decoder takes this many bytes in a cycle, and delivers at most this many weights.
constexpr double kFastBytes = 32;
constexpr double kFastWeights = 64;
/// The U85 divides one bit in a cycle.
constexpr double kDivisionCycles = 33;

Interval reach_of(const WindowAxis& axis, Upscale upscale, Interval outputs, Interval taps) {
  const int64_t first = outputs.first * axis.stride + taps.first * axis.dilation - axis.pad_before;
  const int64_t last = (outputs.end - 1) * axis.stride + (taps.end - 1) * axis.dilation - axis.pad_before;
  const Interval inside{std::clamp<int64_t>(first, 0, axis.input), std::clamp<int64_t>(last + 1, 0, axis.input)};
  return upscale == Upscale::kNone ? inside : Interval{inside.first / 2, (inside.end + 1) / 2};
}

JobCost cost(int64_t cycles, int64_t weights) { return {static_cast<double>(cycles), static_cast<double>(weights)}; }

/// Cycles and weights for one microblock.
JobCost u55_cost_of(const Work& work, const Extent& kernel) {
  const int64_t taps = kernel.height * kernel.width;
  const int64_t bytes = work.input_bytes;
  const Code code{work.command.code};
  if (code == Code::kDepthwise) return cost(round_up(taps, kStep) * bytes, round_up(taps, kStep));
  if (code == Code::kPool && work.blocks.readers.front().group_depth == 0) {
    return cost(std::max(taps, kStep) * (work.npu->macs == 32 ? 1 : bytes), 0);
  }
  const int64_t steps =
      work.is_part_kernel_first ? divide_up(taps * bytes, kStep) * divide_up(kernel.depth, kLanes) : taps;
  return cost(steps * kStep, code == Code::kConv ? steps * kStep * kLanes / bytes : 0);
}

JobCost u85_cost_of(const Work& work, const Extent& kernel) {
  const int64_t taps = kernel.height * kernel.width;
  const Reader& reader = work.blocks.readers.front();
  const int64_t bytes = work.input_bytes;
  const Code code{work.command.code};
  if (reader.group_depth == 0) return cost(taps * bytes, code == Code::kDepthwise ? round_up(taps, 2 * kTapGroup) : 0);
  const int64_t channels_in_cycle = work.has_sparse_weights ? 2 * kLanes : kLanes;
  if (!work.is_part_kernel_first) {
    return cost(divide_up(taps * round_up(kernel.depth, kBrickDepth) * bytes, channels_in_cycle),
                code == Code::kConv ? taps * reader.group_depth : 0);
  }
  const int64_t channels = bytes > 1 && !work.has_sparse_weights ? round_up(kernel.depth, kLanes) : reader.group_depth;
  const int64_t group = bytes > 1 || work.has_sparse_weights ? 2 * kTapGroup : kTapGroup;
  return cost(taps * channels * bytes / channels_in_cycle, round_up(taps, group) * channels);
}

Constant u55_output_kind(const Work& work) {
  using enum Constant;
  using u55::ElementwiseMode;
  const Code code{work.command.code};
  if (code != Code::kElementwise) {
    if (work.has_wide_accumulators) return kProduct;
    return code == Code::kPool && u55::PoolMode(work.command.parameter) == u55::PoolMode::kMax ? kMaximum
                                                                                               : kOtherOutput;
  }
  if (work.input_bytes == 4) return work.is_binary ? kBinary32 : kUnary32;
  const auto mode = static_cast<ElementwiseMode>(work.command.parameter);
  if (mode == ElementwiseMode::kMul) return work.output_bytes == 4 ? kProduct32 : kProduct;
  if (mode != ElementwiseMode::kAdd && mode != ElementwiseMode::kSub) return kOtherOutput;
  return work.has_wide_operand_scale ? kScaledSum : kSum;
}

Constant u85_output_kind(const Work& work) {
  using enum Constant;
  if (Code{work.command.code} == Code::kResize) return work.input_bytes == 1 ? kResize8 : kResize16;
  if (work.blocks.chained && std::max(work.input_bytes, work.output_bytes) == 4) return kFrom32;
  if (work.output_bytes == 8) return kTo64;
  if (work.is_binary && work.input_bytes == 4) return work.output_bytes == 4 ? kFromAndTo32 : kFrom32;
  return work.output_bytes == 4 ? kTo32 : work.output_bytes == 2 ? kTo16 : kTo8;
}

}  // namespace

Traffic traffic_of(const Bus& bus, const FeatureMap& map, const Box& box, int64_t most_channels) {
  const auto [height, width, depth] = extent_of(box);
  if (height <= 0 || width <= 0) return {};
  const int64_t rows = map.bases[0] | (map.extent.height > 1 ? map.stride_y : 0);
  if (map.bricks) {
    const int64_t pixel = kBrickDepth * map.bytes;
    const int64_t bricks = divide_up(box[2].end, kBrickDepth) - box[2].first / kBrickDepth;
    return bus.traffic_of(static_cast<double>(height * bricks), width * pixel,
                          rows | map.stride_c | box[1].first * pixel);
  }
  const int64_t bytes = depth * map.bytes;
  const int64_t start = rows | box[1].first * map.stride_x | box[2].first * map.bytes;
  if (depth > most_channels) {
    const int64_t whole = depth / most_channels;
    const auto pixels = static_cast<double>(height * width);
    const int64_t alignment = start | map.stride_x | most_channels * map.bytes;
    const Traffic full = bus.traffic_of(pixels * static_cast<double>(whole), most_channels * map.bytes, alignment);
    const Traffic rest = bus.traffic_of(pixels, depth % most_channels * map.bytes, alignment);
    return {full.beats + rest.beats, full.bursts + rest.bursts};
  }
  if (map.stride_x == bytes || width == 1) return bus.traffic_of(static_cast<double>(height), width * bytes, start);
  return bus.traffic_of(static_cast<double>(height * width), bytes, start | map.stride_x);
}

Box input_of(const Reader& reader, const Box& block, const Box& kernel) {
  const Window& window = reader.window;
  const Interval channels = reader.group_depth > 0         ? kernel[2]
                            : reader.map.extent.depth == 1 ? Interval{0, 1}
                                                           : block[2];
  return {reach_of(window.rows, window.upscale, block[0], kernel[0]),
          reach_of(window.columns, window.upscale, block[1], kernel[1]), channels};
}

JobCost cost_of(const Work& work, const Extent& block, const Extent& kernel) {
  Extent micro = work.micro_block;
  const bool is_u85 = work.npu->product == Product::kU85;
  if (!is_u85) {
    // The cores take turns at the channels. For a single row, the 2x2 microblock is laid out as 1x4.
    micro.depth *= work.npu->cores;
    const Extent& ofm = work.blocks.ofm;
    if (micro.height == 2 && Code{work.command.code} == Code::kConv && ofm.height == 1 && ofm.width % 2 == 0 &&
        work.blocks.readers.front().window.rows.kernel == 1) {
      micro = {1, 4, micro.depth};
    }
  }
  const JobCost one = is_u85 ? u85_cost_of(work, kernel) : u55_cost_of(work, kernel);
  const int64_t deep = divide_up(block.depth, micro.depth);
  const int64_t count = divide_up(block.height, micro.height) * divide_up(block.width, micro.width) * deep;
  return {one.mac_cycles * static_cast<double>(count), one.weights * static_cast<double>(deep * micro.depth)};
}

double decoding_rate(const Work& work, const Constants& constants, double weights) {
  if (work.has_fast_weights) {
    return std::min(kFastBytes * weights / static_cast<double>(work.weights.bytes), kFastWeights);
  }
  // With runs of zeros, a decoder delivers half as many other weights, and up to four times as many in all.
  const double speedup = std::clamp(weights / (2 * static_cast<double>(work.nonzero_weights) + 1), 1.0, 4.0);
  return constants[Constant::kDecodedWeights] * work.npu->cores * speedup;
}

double output_cycles(const Work& work, const Constants& constants) {
  if (work.output_bytes == 0) return 0;
  if (work.npu->product != Product::kU85) {
    return std::max(constants[u55_output_kind(work)], work.has_table ? constants[Constant::kLookUp] : 0);
  }
  if (Code{work.command.code} == Code::kElementwise &&
      u85::ElementwiseMode(work.command.parameter) == u85::ElementwiseMode::kDiv) {
    return kDivisionCycles;
  }
  const Placement& placement = work.blocks.placement;
  const auto place = [&](int axis) { return std::ranges::find(placement.axes, axis); };
  const bool is_halved = placement.reversed == 1 || place(1) < place(0);
  return std::max(constants[u85_output_kind(work)], is_halved ? constants[Constant::kTransposed] : 0);
}

}  // namespace tosafuzz::npu_sim::timing
