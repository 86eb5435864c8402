#include "npu_sim/isa/u85_weights.h"

#include <algorithm>
#include <array>

#include "npu_sim/isa/rules.h"

namespace tosafuzz::npu_sim::u85 {
namespace {

constexpr int64_t kChannelsPerTurn = 4;
constexpr int64_t kPaddingTap = -1;

/// How many input channels go with each tap.
int64_t inputs_per_tap(const WeightLayout& layout) {
  const bool halved = layout.traversal == Traversal::kPartKernelFirst && layout.ifm_bits == 16 && !layout.sparse;
  return halved ? 8 : ifm_group_depth(layout);
}

/// A sub-kernel's taps are padded to a multiple of this.
int64_t tap_group(const WeightLayout& layout) {
  if (layout.traversal == Traversal::kDepthFirst) return 1;
  return layout.traversal == Traversal::kDepthwise || layout.ifm_bits == 16 || layout.sparse ? 10 : 5;
}

/// The padding taps that follow each group.
int64_t taps_between_groups(const WeightLayout& layout) {
  if (layout.traversal != Traversal::kDepthwise || (layout.ifm_bits == 8 && layout.macs <= 256)) return 0;
  return layout.macs <= 512 ? 2 : 6;
}

/// The kernel positions of a sub-kernel, one phase of the stride after another. Within a phase they snake.
std::vector<int64_t> snake(const WeightLayout& layout, int64_t top, int64_t left) {
  const bool phased = layout.traversal != Traversal::kDepthFirst;
  const int64_t stride_y = phased ? layout.stride_y : 1;
  const int64_t stride_x = phased ? layout.stride_x : 1;
  const int64_t bottom = std::min(top + layout.sub_kernel_height, layout.kernel.height);
  const int64_t right = std::min(left + layout.sub_kernel_width, layout.kernel.width);
  std::vector<int64_t> taps;
  for (int64_t phase = 0; phase < stride_y * stride_x; ++phase) {
    bool backwards = false;
    for (int64_t y = top + phase / stride_x; y < bottom; y += stride_y, backwards = !backwards) {
      const auto row = std::ssize(taps);
      for (int64_t x = left + phase % stride_x; x < right; x += stride_x) taps.push_back(y * layout.kernel.width + x);
      if (backwards) std::reverse(taps.begin() + row, taps.end());
    }
  }
  return taps;
}

/// The padded taps of each sub-kernel, columns of sub-kernels first.
std::vector<std::vector<int64_t>> sub_kernels(const WeightLayout& layout) {
  const int64_t group = tap_group(layout);
  std::vector<std::vector<int64_t>> parts;
  for (int64_t left = 0; left < layout.kernel.width; left += layout.sub_kernel_width) {
    for (int64_t top = 0; top < layout.kernel.height; top += layout.sub_kernel_height) {
      std::vector<int64_t> taps = snake(layout, top, left);
      taps.resize(round_up(std::ssize(taps), group), kPaddingTap);
      for (auto end = std::ssize(taps); end > 0; end -= group) {
        taps.insert(taps.begin() + end, taps_between_groups(layout), kPaddingTap);
      }
      parts.push_back(std::move(taps));
    }
  }
  return parts;
}

/// Appends the slots of one microblock of output channels, from `outputs`, and the input channels from `inputs`.
void add_micro_block(const WeightLayout& layout, int core, std::span<const int64_t> taps, int64_t outputs,
                     int64_t inputs, WeightSlots& slots) {
  const Extent& kernel = layout.kernel;
  const int64_t depth = inputs_per_tap(layout);
  const int64_t channels = layout.micro_block_depth / layout.cores;
  WeightSlots::Run* run = slots.add_runs(std::ssize(taps) * (depth / slots.run_length) * channels);
  for (const int64_t tap : taps) {
    for (int64_t first = inputs; first < inputs + depth; first += slots.run_length, run += channels) {
      if (tap == kPaddingTap || first >= kernel.depth) continue;
      for (int64_t k = 0; k < channels; ++k) {
        const int64_t output =
            outputs + (k / kChannelsPerTurn * layout.cores + core) * kChannelsPerTurn + k % kChannelsPerTurn;
        if (output >= layout.ofm_depth) break;
        run[k] = {static_cast<int32_t>(output * kernel.size() + tap * kernel.depth + first),
                  static_cast<int32_t>(std::min(slots.run_length, kernel.depth - first))};
      }
    }
  }
}

int64_t run_length(const WeightLayout& layout) {
  return std::min<int64_t>(inputs_per_tap(layout), layout.sparse ? 16 : 8);
}

}  // namespace

int64_t ifm_group_depth(const WeightLayout& layout) {
  if (layout.traversal != Traversal::kDepthFirst) return layout.traversal == Traversal::kDepthwise ? 1 : 16;
  if (layout.sparse) return layout.ifm_bits == 8 ? 128 : 64;
  return layout.ifm_bits == 32 || (layout.macs <= 256 && layout.micro_block_depth == 16) ? 32 : 64;
}

WeightSlots weight_slots(const WeightLayout& layout, int core) {
  if (layout.micro_block_depth < kChannelsPerTurn * layout.cores) {
    bad_stream(Rule::kU85Microblock, "the microblock is too shallow for {} cores", layout.cores);
  }
  const std::vector<std::vector<int64_t>> parts = sub_kernels(layout);
  const int64_t group_depth = ifm_group_depth(layout);
  const int64_t groups = divide_up(layout.kernel.depth, group_depth);
  WeightSlots slots{run_length(layout)};
  slots.expect(layout.ofm_depth * layout.kernel.size() / layout.cores);
  bool backwards = false;
  for (int64_t block = 0; block < layout.ofm_depth; block += layout.block_depth, backwards = !backwards) {
    const int64_t block_end = std::min(block + layout.block_depth, layout.ofm_depth);
    for (int64_t step = 0; step < groups; ++step) {
      const int64_t group = (backwards ? groups - 1 - step : step) * group_depth;
      const int64_t group_end = std::min(group + group_depth, layout.kernel.depth);
      for (const std::vector<int64_t>& taps : parts) {
        for (int64_t inputs = group; inputs < group_end; inputs += inputs_per_tap(layout)) {
          for (int64_t outputs = block; outputs < block_end; outputs += layout.micro_block_depth) {
            add_micro_block(layout, core, taps, outputs, inputs, slots);
          }
        }
      }
    }
  }
  return slots;
}

WeightSlots fast_weight_slots(const WeightLayout& layout) {
  WeightSlots slots{run_length(layout)};
  const int64_t turn =
      layout.micro_block_depth * inputs_per_tap(layout) * tap_group(layout) / layout.cores / slots.run_length;
  for (int core = 0; core < layout.cores; ++core) {
    const std::vector<WeightSlots::Run> own = weight_slots(layout, core).runs;
    if (core == 0) slots.add_runs(layout.cores * std::ssize(own));
    for (int64_t at = 0; at < std::ssize(own); at += turn) {
      std::copy_n(own.begin() + at, turn, slots.runs.begin() + at * layout.cores + core * turn);
    }
  }
  return slots;
}

std::vector<int16_t> decode_fast_weights(ByteView stream, size_t count) {
  constexpr size_t kHeaderBytes = 32;
  if (stream.size() < kHeaderBytes) bad_stream("the fast weight stream has no header");
  const bool raw = (stream[0] & 1) != 0;
  const int width = raw ? 8 : (stream[0] & 2) != 0 ? 2 : 4;

  std::array<int16_t, 256> meaning{};
  for (int code = 0; code < 1 << width; ++code) {
    if (raw) {
      meaning[code] = static_cast<int16_t>(sign_extend(code, 8) - sign_extend(stream[13], 8));
      continue;
    }
    const int position = 112 + 9 * code;
    const int entry = load<uint16_t>(&stream[position / 8]) >> position % 8 & 511;
    meaning[code] = static_cast<int16_t>((entry & 1) != 0 ? -(entry >> 1) : entry >> 1);
  }
  const ByteView codes = stream.subspan(kHeaderBytes);
  std::vector<int16_t> weights(std::min(count, codes.size() * 8 / width));
  for (size_t i = 0; i < weights.size(); ++i) {
    weights[i] = meaning[low_bits(codes[i * width / 8] >> i * width % 8, width)];
  }
  return weights;
}

ScaleRecord read_scale_record(const uint8_t* bytes, int accumulator_bits) {
  const auto word = load<uint64_t>(bytes);
  const uint64_t multiplier = low_bits(word >> accumulator_bits, 63 - accumulator_bits);
  return {sign_extend(word, accumulator_bits), static_cast<uint32_t>(multiplier), bytes[8] & 63};
}

}  // namespace tosafuzz::npu_sim::u85
