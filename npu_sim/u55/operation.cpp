#include "npu_sim/u55/operation.h"

#include "npu_sim/blocks.h"
#include "npu_sim/isa/u55_weights.h"
#include "npu_sim/streams.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

void decode_windowed(Machine& machine, Operation& op) {
  op.window = decode_window(machine, op.ofm.extent);
  if (op.code == Code::kPool && op.window.is_dilated()) not_modelled("a dilated pool");
  const bool reduces = op.code == Code::kPool && op.pool == PoolMode::kReduceSum;
  const bool sums_depth = op.code == Code::kConv || reduces;
  op.ifm =
      decode_map(machine, kIfm,
                 op.window.ifm_extent(sums_depth ? machine.registers.size(Code::kIfmDepthM1) : op.ofm.extent.depth));
  // REDUCE_SUM takes 32 bytes of each pixel at a time.
  if (sums_depth) {
    op.group_depth = reduces ? 32 / op.ifm.bytes : ifm_group_depth(decode_traversal(machine), op.ifm.bits());
  }
  if (op.window.upscale != Upscale::kNone) machine.rely_on(Rule::kU55Upscale);
  if (op.ifm.extent.size() == 0) machine.rely_on(Rule::kU55EmptyIfm);
}

void decode_operands(Machine& machine, Operation& op) {
  const Extent& extent = op.ofm.extent;
  op.ifm = decode_map(machine, kIfm, extent);
  op.window = elementwise_window(extent, extent);
  if (op.elementwise == ElementwiseMode::kLeakyRelu || op.elementwise == ElementwiseMode::kAbs ||
      op.elementwise == ElementwiseMode::kClz) {
    return;
  }
  const uint32_t bits = machine.registers.parameter(Code::kIfm2Broadcast);
  op.swap_operands = field::kSwapOperands.get(bits) != 0;
  if (field::kUseScalar.get(bits) != 0) {
    const FeatureMap type = decode_type(machine, kIfm2);
    op.scalar = machine.registers.value(Code::kIfm2Scalar, type.is_signed) - type.zero_point;
    return;
  }
  op.ifm2 = decode_map(machine, kIfm2, broadcast_extent(extent, bits));
  if (op.elementwise == ElementwiseMode::kMul && op.ifm2->bytes < op.ifm.bytes) {
    return machine.rely_on(Rule::kU55NarrowFactor);
  }
  if (op.ifm2->bytes != op.ifm.bytes) not_modelled("elementwise inputs of different widths");
  machine.require(op.ifm2->is_signed == op.ifm.is_signed, Rule::kU55OperandTypes, "only one of its inputs is signed");
}

template <class Mode>
Mode decode_mode(const Command& command, Mode last) {
  if (command.parameter > static_cast<uint16_t>(last)) bad_stream("the mode is a reserved one");
  return static_cast<Mode>(command.parameter);
}

}  // namespace

int accumulator_bits(const Registers& registers) {
  const auto format = static_cast<Accumulator>(registers.parameter(Code::kAccFormat) & 3);
  if (format > Accumulator::kInt40) not_modelled("floating-point accumulators");
  return format == Accumulator::kInt32 ? 32 : 40;
}

Scale Operation::required_global_scale() const {
  if (!global_scale) not_modelled("per-channel scales on REDUCE_SUM or an elementwise operation");
  return *global_scale;
}

Scale decode_scale(const Registers& registers, Code code) {
  return {registers.data(code), static_cast<int>(field::kShift.get(registers.parameter(code)))};
}

Operation decode_operation(Machine& machine) {
  const Command& command = machine.command;
  const Registers& registers = machine.registers;
  Operation op{.code = static_cast<Code>(command.code)};
  op.ofm = decode_map(
      machine, kOfm,
      {registers.size(Code::kOfmHeightM1), registers.size(Code::kOfmWidthM1), registers.size(Code::kOfmDepthM1)});
  const uint32_t precision = registers.parameter(Code::kOfmPrecision);
  op.rounding = static_cast<Rounding>(field::kRounding.get(precision));
  if (field::kGlobalScale.get(precision) != 0) op.global_scale = decode_scale(registers, Code::kOfmScale);
  op.block = decode_block(registers);
  const auto function = static_cast<Function>(field::kFunction.get(registers.parameter(Code::kActivation)));
  if (function >= Function::kTable0 && function <= Function::kTable7) {
    op.table = static_cast<int>(function) - static_cast<int>(Function::kTable0);
  }

  if (op.code == Code::kElementwise) {
    op.elementwise = decode_mode(command, ElementwiseMode::kShl);
    decode_operands(machine, op);
  } else {
    if (op.code == Code::kPool) op.pool = decode_mode(command, PoolMode::kReduceSum);
    decode_windowed(machine, op);
  }
  return op;
}

std::string describe(const Operation& op) {
  std::string text = fmt::format("ifm {}", describe(op.ifm));
  if (op.ifm2) text += fmt::format("; ifm2 {}", describe(*op.ifm2));
  if (op.scalar) text += fmt::format("; scalar {}", *op.scalar);
  if (op.swap_operands) text += " swapped";
  if (op.code != Code::kElementwise) text += fmt::format("; {}", describe(op.window));
  if (op.table) text += fmt::format("; table {}", *op.table);
  if (op.global_scale) text += fmt::format("; scale {} shift {}", op.global_scale->scale, op.global_scale->shift);
  return text + fmt::format("; ofm {}", describe(op.ofm));
}

}  // namespace tosafuzz::npu_sim::u55
