// Whether an operation's block is legal, and fits the SHRAM that it is given. Neither changes a value.

#include <algorithm>

#include "npu_sim/isa/u55_shram.h"
#include "npu_sim/u55/stages.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

void check_block(Machine& machine, const Operation& op) {
  const Extent& block = op.block;
  const Extent& micro = machine.npu.micro_block;
  const auto is_legal = [&](int64_t Extent::* axis) {
    return block.*axis <= kMaxBlock.*axis && block.*axis % micro.*axis == 0;
  };
  if (!is_legal(&Extent::height) || !is_legal(&Extent::width) || !is_legal(&Extent::depth)) {
    machine.report(Rule::kU55Block, fmt::format("its block {} is not a multiple of {} up to {}", describe(block),
                                                describe(micro), describe(kMaxBlock)));
  }
  machine.require(block.depth % kBrickDepth == 0 || block.depth >= op.ofm.extent.depth, Rule::kU55Block,
                  "its block depth {} is neither a multiple of 16 nor covers all {} channels", block.depth,
                  op.ofm.extent.depth);
}

Extent ifm_block(const Operation& op) {
  const Window& window = op.window;
  const int64_t factor = window.upscale == Upscale::kNone ? 1 : 2;
  return {divide_up(window.rows.reach(op.block.height), factor),
          divide_up(window.columns.reach(op.block.width), factor),
          op.group_depth > 0 ? std::min(op.group_depth, op.ifm.extent.depth) : op.block.depth};
}

void check_room(Machine& machine, std::string_view what, int64_t first, int64_t end, int64_t needed) {
  machine.require(end - first >= needed, Rule::kU55ShramLayout,
                  "{} from SHRAM bank {} up to {}, but {} banks are needed", what, first, end, needed);
}

}  // namespace

void check_layout(Machine& machine, const Operation& op) {
  check_block(machine, op);
  const Npu& npu = machine.npu;
  const Registers& registers = machine.registers;
  const int64_t top = shram_top(npu, op.table.has_value());
  const int64_t ifm_end = registers.parameter(Code::kIfmIbEnd);
  const int64_t accumulator_start = registers.parameter(Code::kAbStart);
  machine.require(ifm_end <= accumulator_start && accumulator_start <= top, Rule::kU55ShramLayout,
                  "IFM_IB_END is {} and AB_START is {}, but they must be in that order and at most {}", ifm_end,
                  accumulator_start, top);

  const int64_t banks = ifm_banks(npu, ifm_block(op), op.ifm.bytes);
  const int64_t ifm2_start = op.ifm2 ? registers.parameter(Code::kIfm2IbStart) : ifm_end;
  check_room(machine, "the IFM buffer runs", kOutputBanks, ifm2_start, banks);
  // Vela gives no buffer to a single element of up to 16 bits, also when that lies in memory.
  const bool is_single = op.ifm2 && op.ifm2->extent.size() == 1 && op.ifm2->bytes <= 2;
  if (op.ifm2 && !is_single) check_room(machine, "the IFM2 buffer runs", ifm2_start, ifm_end, banks);
  if (op.code == Code::kElementwise) return;

  // A single row needs accumulators for one row only, although the micro-block has two.
  Extent block = op.block;
  if (op.ofm.extent.height == 1 && op.window.rows.kernel == 1 && npu.micro_block.height == 2) block.height = 1;
  check_room(machine, "the accumulators run", accumulator_start, top,
             accumulator_banks(npu, block, accumulator_bits(registers) == 40));
}

}  // namespace tosafuzz::npu_sim::u55
