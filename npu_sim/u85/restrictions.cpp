// What the U85 is said not to support, although the simulator could work out a result.

#include <algorithm>

#include "npu_sim/u85/stages.h"

namespace tosafuzz::npu_sim::u85 {
namespace {

constexpr Extent kMaxBlock{128, 128, 1024};

bool fits(const Extent& block) {
  return block.height <= kMaxBlock.height && block.width <= kMaxBlock.width && block.depth <= kMaxBlock.depth;
}

void check_block(Machine& machine, const Operation& op) {
  const Extent placed = op.placement.apply(op.block);
  if (!fits(op.block) || !fits(placed)) {
    machine.report(Rule::kU85Block, fmt::format("its block {}, stored as {}, exceeds {}", describe(op.block),
                                                describe(placed), describe(kMaxBlock)));
  }
  const bool new_brick_axis = op.ofm && op.ofm->bricks && op.placement.axes[2] != 2;
  machine.require(!new_brick_axis || placed.depth % kBrickDepth == 0, Rule::kU85Block,
                  "its transposed block is {} deep, which is not whole bricks", placed.depth);
  machine.require(op.placement.reversed != 2 || op.block.depth <= kBrickDepth, Rule::kU85Block,
                  "it reverses the depth in blocks of {} channels, more than 16", op.block.depth);
}

void check_block_memory(Machine& machine, const Operation& op) {
  const int macs = machine.npu.macs;
  const int64_t accumulator_memory = int64_t{64} * macs;
  const int64_t accumulators = op.block.size() * (op.accumulator_bits == 32 ? 4 : 8);
  machine.require(accumulators <= accumulator_memory, Rule::kU85BlockMemory,
                  "its block needs {} bytes of accumulators, but there are {}", accumulators, accumulator_memory);
  if (!op.ifm) return;

  const Extent& ifm = op.ifm->extent;
  const int64_t ifm_memory = macs == 128 ? 8192 : macs == 2048 ? 32768 : 16384;
  const int64_t depth = op.sums_depth() ? ifm_group_depth(weight_layout(machine, op)) : op.block.depth;
  const int64_t input = std::min(op.window.rows.reach(op.block.height), ifm.height) *
                        std::min(op.window.columns.reach(op.block.width), ifm.width) * std::min(depth, ifm.depth) *
                        op.ifm->bytes;
  machine.require(input <= ifm_memory, Rule::kU85BlockMemory,
                  "its block needs {} bytes of IFM memory, but there are {}", input, ifm_memory);
}

bool has_micro_block(int macs, const Extent& micro) {
  const int64_t pixels = micro.height * micro.width;
  return micro.depth == 16 || (macs <= 256 && micro.depth == 8) || (macs >= 1024 && pixels == 4);
}

bool micro_block_suits(const Machine& machine, const Operation& op) {
  const int macs = machine.npu.macs;
  const int64_t depth = op.micro_block.depth;
  if (op.code == Code::kElementwise || (op.is(PoolMode::kNone) && !op.ofm)) return true;
  if (depth > 16) return op.code == Code::kConv;
  if (macs > 256) return macs == 512 || !op.weights_from_ifm2;
  if (op.code == Code::kResize) return true;

  const int bytes = op.ifm ? op.ifm->bytes : 1;
  if (!op.sums_depth()) return depth == (bytes == 1 ? 16 : 8);
  return depth == 8 || (op.has_weight_stream() && bytes == 2 && op.window.taps() == 1 &&
                        weight_layout(machine, op).traversal == Traversal::kDepthFirst);
}

void check_input_type(Machine& machine, const std::optional<Operand>& input) {
  if (!input || input->bytes == 1 || input->zero_point == 0) return;
  machine.require(!input->is_signed && input->zero_point == 32768, Rule::kU85InputTypes,
                  "its {}-bit {} has the zero point {}", input->bits(), input->name, input->zero_point);
}

void check_pool(Machine& machine, const Operation& op) {
  const Window& window = op.window;
  machine.require(!op.is(PoolMode::kAverage) || std::max(window.rows.kernel, window.columns.kernel) <= kSubKernel,
                  Rule::kU85PoolLimits, "its kernel is {}x{}, beyond 8x8", window.rows.kernel, window.columns.kernel);
  machine.require(!op.is_argmax() || window.taps() <= 32768, Rule::kU85PoolLimits,
                  "it covers {} positions, more than 32768", window.taps());
  machine.require(!op.is(PoolMode::kReduceSum) || op.accumulator_bits == 32, Rule::kU85PoolLimits,
                  "with 48-bit accumulators it gives zeros");
  const bool takes_32_bits = op.is(PoolMode::kReduceSum) || op.is(PoolMode::kMin) || op.is(PoolMode::kMax);
  machine.require(!op.ifm || op.ifm->bytes <= 2 || takes_32_bits, Rule::kU85InputTypes,
                  "this operation cannot take 32-bit input");
}

void check_placement(Machine& machine, const Operation& op) {
  const auto& [axes, reversed_axis] = op.placement;
  const bool reversed = reversed_axis != Placement::kNone;
  const bool transposed = axes != Placement{}.axes;
  machine.require(std::ranges::count(std::array{reversed, transposed, op.ofm->is_chained()}, true) <= 1,
                  Rule::kU85PlacementLimits, "its OFM is more than one of reversed, transposed and chained");
  // Both of the transpositions that it has make the width the depth.
  machine.require(op.code != Code::kElementwise || (!reversed && (!transposed || axes[2] == 1)),
                  Rule::kU85PlacementLimits, "ELEMENTWISE cannot reverse or transpose in this way");
  machine.require(op.code != Code::kResize || !transposed, Rule::kU85ResizeLimits, "RESIZE cannot transpose");
}

void check_elementwise(Machine& machine, const Operation& op) {
  using enum ElementwiseMode;
  const auto require = [&](bool condition, std::string_view text) {
    if (!condition) machine.report(Rule::kU85ElementwiseLimits, text);
  };
  const auto is_scaled = [&](Code code) { return !decode_scale(machine.registers, code).is_unit(); };
  if (op.ifm2) {
    require(op.ifm->bytes == op.ifm2->bytes, "its inputs differ in width");
    require(op.ifm->storage != Storage::kNone || op.ifm2->storage != Storage::kNone, "both of its inputs are scalars");
  }
  const auto can_scale = [&](const Operand& input) {
    return !op.is(kMul) && !op.is(kDiv) && (input.bytes == 1 || (input.bytes == 2 && input.is_signed));
  };
  require(can_scale(*op.ifm) || !is_scaled(Code::kIfmScale), "its IFM cannot have a scale");
  require(!op.ifm2 || can_scale(*op.ifm2) || !is_scaled(Code::kIfm2Scale), "its IFM2 cannot have a scale");
  if (op.is(kDiv) || op.is(kShl) || op.is(kShr) || op.is(kLsr)) {
    require(!is_scaled(Code::kOfmScale), "its OFM cannot have a scale");
  }
}

void check_resize_axis(Machine& machine, const ResizeAxis& axis, Code step, int64_t block) {
  const Registers& registers = machine.registers;
  machine.require(axis.offset >= -axis.parts && axis.offset < axis.parts, Rule::kU85ResizeLimits,
                  "its offset {} is not within n, which is {}", axis.offset, axis.parts);
  const int64_t block_step = field::kBlockStepQuotient.get(registers.parameter(step)) * axis.parts +
                             field::kBlockStepRemainder.get(registers.data(step));
  machine.require(block_step == (block - 1) * axis.step, Rule::kU85ResizeLimits,
                  "{} has a block step of {}, but a block of {} needs {}", name_of(step, Product::kU85), block_step,
                  block, (block - 1) * axis.step);
}

void check_resize(Machine& machine, const Operation& op) {
  const Registers& registers = machine.registers;
  check_resize_axis(machine, op.rows, Code::kResizeYStep, op.block.height);
  check_resize_axis(machine, op.columns, Code::kResizeXStep, op.block.width);
  machine.require(op.block.height == 1 && op.block.depth <= kBrickDepth, Rule::kU85ResizeLimits,
                  "its block has {} rows and {} channels", op.block.height, op.block.depth);
  machine.require(
      decode_scale(registers, Code::kOfmScale).multiplier == 1 && registers.parameter(Code::kIfm2ZeroPoint) == 0,
      Rule::kU85ResizeLimits, "RESIZE needs a multiplier of 1 and an IFM2_ZERO_POINT of 0");
}

}  // namespace

void check_restrictions(Machine& machine, const Operation& op) {
  check_block(machine, op);
  if (!has_micro_block(machine.npu.macs, op.micro_block) || !micro_block_suits(machine, op)) {
    machine.report(Rule::kU85Microblock, fmt::format("the {} has no microblock {} for this operation", machine.npu.name,
                                                     describe(op.micro_block)));
  }
  check_input_type(machine, op.ifm);
  check_input_type(machine, op.ifm2);
  if (op.accumulates()) check_block_memory(machine, op);
  if (op.ofm) check_placement(machine, op);
  if (op.code == Code::kPool) check_pool(machine, op);
  if (op.code == Code::kElementwise) check_elementwise(machine, op);
  if (op.code == Code::kResize) check_resize(machine, op);
}

}  // namespace tosafuzz::npu_sim::u85
