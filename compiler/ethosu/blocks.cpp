#include "compiler/ethosu/blocks.h"

#include <algorithm>

namespace tosafuzz::compiler {
namespace {

using npu_sim::Npu;

constexpr int64_t kOutputBanks = 2;
constexpr int64_t kMaxSubKernel = 8;
constexpr Extent kMaxBlock{32, 64, 32};  // The depth may be up to 128, but little is gained.

/// Of the two weight orders of a convolution, the one with less padding.
u55::Traversal choose_traversal(const Step& step) {
  if (step.code != u55::Code::kConv) return u55::Traversal::kDepthwise;
  const int bits = 8 * step.ifm.element.bytes;
  const int64_t depth = step.ifm.extent.depth;
  const int64_t taps = step.window[0].kernel * step.window[1].kernel;
  const int64_t depth_first = round_up(depth, ifm_group_depth(u55::Traversal::kDepthFirst, bits)) * taps;
  const int64_t part_kernel = round_up(depth, 8) * round_up(taps, bits == 8 ? 4 : 2);
  return depth <= 8 || part_kernel < depth_first ? u55::Traversal::kPartKernelFirst : u55::Traversal::kDepthFirst;
}

/// Each SHRAM buffer is there twice, so that one can be filled while the other is used.
int64_t banks_for(int64_t bytes, int64_t granule) {
  return round_up(2 * divide_up(bytes, npu_sim::kShramBankBytes), granule);
}

int64_t ifm_banks(const Step& step, const Npu& npu, const Blocking& blocking) {
  const auto needed = [](const tosa::WindowAxis& axis, int64_t outputs, int64_t micro) {
    return round_up((outputs - 1) * axis.stride + std::min(axis.extent(), kMaxSubKernel), micro);
  };
  const int bytes = step.ifm.element.bytes;
  const int64_t depth = step.code == u55::Code::kConv
                            ? std::min(step.ifm.extent.depth, ifm_group_depth(blocking.traversal, 8 * bytes))
                            : blocking.block.depth;
  const int64_t pixels = needed(step.window[0], blocking.block.height, npu.micro_block.height) *
                         needed(step.window[1], blocking.block.width, npu.micro_block.width);
  return banks_for(pixels * round_up(depth * bytes, 8), bytes == 4 ? 2 * npu.ifm_granule : npu.ifm_granule);
}

/// Fills in the positions for the blocking's block. Returns whether everything fits.
bool lay_out(const Step& step, const Npu& npu, Blocking& blocking) {
  // The 16-bank parts lend the tables' banks to any operation that uses no table.
  const int64_t top = npu.shram_banks - (npu.shram_banks > 16 || step.table ? npu_sim::kTableBanks : 0);
  const int64_t banks = ifm_banks(step, npu, blocking);
  blocking.ifm2_start = blocking.ifm_end = kOutputBanks + banks;
  if (step.code == u55::Code::kElementwise) {
    blocking.ifm_end = blocking.accumulator_start = top;
    return blocking.ifm2_start + banks <= top;
  }
  const bool wide = blocking.accumulator == u55::Accumulator::kInt40;
  const Extent& block = blocking.block;
  blocking.accumulator_start = top - banks_for(block.height * block.width * round_up(block.depth, 8) * (wide ? 5 : 4),
                                               wide ? npu.int40_accumulator_granule : npu.int32_accumulator_granule);
  return blocking.ifm_end <= blocking.accumulator_start;
}

}  // namespace

Blocking choose_blocking(const Step& step, const Npu& npu) {
  const Extent& ofm = step.ofm.extent;
  const Extent& micro = npu.micro_block;
  const bool wide =
      step.ifm.element.bytes == 2 && (step.code == u55::Code::kConv || step.code == u55::Code::kDepthwise);
  // A block's depth must be a multiple of 16 unless it covers the whole OFM.
  Blocking best{.block = {micro.height, micro.width, std::min(round_up(ofm.depth, micro.depth), kMaxBlock.depth)},
                .traversal = choose_traversal(step),
                .accumulator = wide ? u55::Accumulator::kInt40 : u55::Accumulator::kInt32};
  if (!lay_out(step, npu, best)) {
    best.block.depth = 16;
    if (!lay_out(step, npu, best)) fail(ErrorKind::kInternal, "no block fits the SHRAM of {}", npu.name);
  }

  const auto grow = [&](int64_t Extent::* axis) {
    Blocking larger = best;
    larger.block.*axis = std::min({2 * (best.block.*axis), round_up(ofm.*axis, micro.*axis), kMaxBlock.*axis});
    if (larger.block == best.block || !lay_out(step, npu, larger)) return false;
    best = larger;
    return true;
  };
  for (bool grew = true; grew;) {
    grew = grow(&Extent::width);
    grew = grow(&Extent::height) || grew;
  }
  return best;
}

}  // namespace tosafuzz::compiler
