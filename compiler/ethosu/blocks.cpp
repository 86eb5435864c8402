#include "compiler/ethosu/blocks.h"

#include <algorithm>

#include "npu_sim/isa/u55_shram.h"

namespace tosafuzz::compiler {
namespace {

using npu_sim::Npu;

constexpr Extent kMaxBlock{u55::kMaxBlock.height, u55::kMaxBlock.width, 32};  // A deeper one gains little.

/// Of the two weight orders of a convolution, the one with less padding.
npu_sim::Traversal choose_traversal(const Step& step) {
  if (step.code != npu_sim::Code::kConv) return npu_sim::Traversal::kDepthwise;
  const int bits = 8 * step.ifm.element.bytes;
  const int64_t depth = step.ifm.extent.depth;
  const int64_t taps = step.window[0].kernel * step.window[1].kernel;
  const int64_t depth_first = round_up(depth, u55::ifm_group_depth(npu_sim::Traversal::kDepthFirst, bits)) * taps;
  const int64_t part_kernel = round_up(depth, 8) * round_up(taps, bits == 8 ? 4 : 2);
  return depth <= 8 || part_kernel < depth_first ? npu_sim::Traversal::kPartKernelFirst
                                                 : npu_sim::Traversal::kDepthFirst;
}

Extent ifm_block(const Step& step, const Blocking& blocking) {
  const auto needed = [](const tosa::WindowAxis& axis, int64_t outputs) {
    return (outputs - 1) * axis.stride + std::min(axis.extent(), npu_sim::kSubKernel);
  };
  const int64_t group = u55::ifm_group_depth(blocking.traversal, 8 * step.ifm.element.bytes);
  return {needed(step.window[0], blocking.block.height), needed(step.window[1], blocking.block.width),
          step.code == npu_sim::Code::kConv ? std::min(step.ifm.extent.depth, group) : blocking.block.depth};
}

/// Fills in the positions for the blocking's block. Returns whether everything fits.
bool lay_out(const Step& step, const Npu& npu, Blocking& blocking) {
  const int64_t top = u55::shram_top(npu, step.table.has_value());
  const int64_t banks = u55::ifm_banks(npu, ifm_block(step, blocking), step.ifm.element.bytes);
  blocking.ifm2_start = blocking.ifm_end = u55::kOutputBanks + banks;
  if (step.code == npu_sim::Code::kElementwise) {
    blocking.ifm_end = blocking.accumulator_start = top;
    return blocking.ifm2_start + banks <= top;
  }
  blocking.accumulator_start =
      top - u55::accumulator_banks(npu, blocking.block, blocking.accumulator == u55::Accumulator::kInt40);
  return blocking.ifm_end <= blocking.accumulator_start;
}

}  // namespace

Blocking choose_blocking(const Step& step, const Npu& npu) {
  const Extent& ofm = step.ofm.extent;
  const Extent& micro = npu.micro_block;
  const bool wide =
      step.ifm.element.bytes == 2 && (step.code == npu_sim::Code::kConv || step.code == npu_sim::Code::kDepthwise);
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
