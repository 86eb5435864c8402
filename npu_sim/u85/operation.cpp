#include "npu_sim/u85/operation.h"

#include <array>

#include "npu_sim/blocks.h"
#include "npu_sim/streams.h"

namespace tosafuzz::npu_sim::u85 {
namespace {

Storage storage_of(const Registers& registers, const MapRegisters& names) {
  const auto storage = static_cast<Storage>(field::kStorage.get(registers.parameter(names.precision)));
  if (storage == Storage::kTiles3x1) not_modelled("feature maps in 3x1 tiles");
  return storage;
}

Operand decode_operand(Machine& machine, const MapRegisters& names, const Extent& extent) {
  const Storage storage = storage_of(machine.registers, names);
  if (storage == Storage::kMemory) return {decode_map(machine, names, extent)};
  Operand operand{decode_type(machine, names, extent), storage};
  if (operand.is_chained()) operand.region = machine.registers.region(names.region);
  return operand;
}

Operand decode_from_memory(Machine& machine, const MapRegisters& names, const Extent& extent) {
  Operand operand = decode_operand(machine, names, extent);
  if (!operand.in_memory()) not_modelled("a chained or scalar input to an operation other than ELEMENTWISE");
  return operand;
}

Operand decode_elementwise_input(Machine& machine, const MapRegisters& names, Code broadcast, const Extent& extent) {
  const uint32_t bits = machine.registers.parameter(broadcast);
  if (field::kScalar.get(bits) != 0) {
    Operand operand{decode_type(machine, names), Storage::kNone};
    operand.scalar = operand.narrow(sign_extend(machine.registers.data(Code::kOpScalar), 32)) - operand.zero_point;
    return operand;
  }
  Operand operand = decode_operand(machine, names, broadcast_extent(extent, bits));
  if (operand.storage == Storage::kNone) bad_stream("its {} is neither stored nor a scalar", names.name);
  return operand;
}

void decode_elementwise(Machine& machine, Operation& op) {
  using enum ElementwiseMode;
  op.ifm = decode_elementwise_input(machine, kIfm, Code::kIfmBroadcast, op.extent);
  if (op.is(kLeakyRelu) || op.is(kAbs) || op.is(kClz) || op.is(kNot)) return;
  op.ifm2 = decode_elementwise_input(machine, kIfm2, Code::kIfm2Broadcast, op.extent);
}

ResizeAxis decode_resize_axis(const Registers& registers, Code parts_m1, Code offset, Code step) {
  const int64_t parts = registers.size(parts_m1);
  return {parts,
          field::kStepQuotient.get(registers.parameter(step)) * parts + field::kStepRemainder.get(registers.data(step)),
          sign_extend(registers.parameter(offset), 12)};
}

void decode_resize(Machine& machine, Operation& op) {
  const Registers& registers = machine.registers;
  op.rows = decode_resize_axis(registers, Code::kResizeYScaleNM1, Code::kResizeYOffset, Code::kResizeYStep);
  op.columns = decode_resize_axis(registers, Code::kResizeXScaleNM1, Code::kResizeXOffset, Code::kResizeXStep);
  op.ifm = decode_from_memory(
      machine, kIfm, {registers.size(Code::kKernelHeightM1), registers.size(Code::kKernelWidthM1), op.extent.depth});
}

void check_modelled(Machine& machine, const Operation& op) {
  const Window& window = op.window;
  if (op.code == Code::kPool && window.is_dilated()) not_modelled("a dilated pool");
  if (machine.registers.flag(Code::kKernelStride, field::kSmallSubKernels)) not_modelled("4x4 sub-kernels on the U85");
  if (window.upscale == Upscale::kNone) return;
  if (window.rows.input % 2 != 0 || window.columns.input % 2 != 0) {
    not_modelled("a window that ends within an upscaled pixel on the U85");
  }
  machine.rely_on(Rule::kU85Upscale);
}

void decode_accumulating(Machine& machine, Operation& op) {
  const Registers& registers = machine.registers;
  const uint32_t format = registers.parameter(Code::kAccFormat);
  op.start = static_cast<AccumulatorStart>(field::kAccumulatorStart.get(format));
  if (op.start > AccumulatorStart::kIfm2) bad_stream("ACC_FORMAT has a reserved start");
  if (op.start == AccumulatorStart::kIfm2) {
    if (op.weights_from_ifm2) bad_stream("takes both its weights and its accumulators from IFM2");
    op.ifm2 = decode_from_memory(machine, kIfm2, op.extent);
  }
  if (op.is(PoolMode::kNone)) return;

  op.window = decode_window(machine, op.extent);
  check_modelled(machine, op);
  const int64_t depth = op.sums_depth() ? registers.size(Code::kIfmDepthM1) : op.extent.depth;
  op.ifm = decode_from_memory(machine, kIfm, op.window.ifm_extent(depth));
  if (op.weights_from_ifm2) op.ifm2 = decode_from_memory(machine, kIfm2, {1, op.extent.depth, depth});
}

Placement decode_placement(uint32_t precision) {
  Placement placement{.reversed = static_cast<int>(field::kReverse.get(precision)) - 1};
  switch (static_cast<Transpose>(field::kTranspose.get(precision))) {
    case Transpose::kHwc: return placement;
    case Transpose::kWhc: placement.axes = {1, 0, 2}; return placement;
    case Transpose::kHcw: placement.axes = {0, 2, 1}; return placement;
    case Transpose::kWch: placement.axes = {1, 2, 0}; return placement;
    case Transpose::kChw: placement.axes = {2, 0, 1}; return placement;
    case Transpose::kCwh: placement.axes = {2, 1, 0}; return placement;
  }
  bad_stream("OFM_PRECISION has a reserved transposition");
}

void decode_accumulator_format(const Machine& machine, Operation& op) {
  constexpr std::array<Extent, 6> kMicroBlocks{{{1, 1}, {1, 2}, {1, 4}, {2, 2}, {2, 4}, {4, 4}}};
  const uint32_t format = machine.registers.parameter(Code::kAccFormat);
  if (field::kAccumulatorWidth.get(format) > 1 || field::kMicroBlock.get(format) >= kMicroBlocks.size()) {
    bad_stream("ACC_FORMAT has a reserved width or microblock");
  }
  op.accumulator_bits = field::kAccumulatorWidth.get(format) == 0 ? 32 : 48;
  op.micro_block = kMicroBlocks.at(field::kMicroBlock.get(format));
  op.micro_block.depth = machine.npu.macs / (8 * op.micro_block.height * op.micro_block.width);
}

std::string describe(const Operand& operand) {
  if (operand.in_memory()) return describe(static_cast<const FeatureMap&>(operand));
  return describe_type(operand) + (operand.is_chained() ? fmt::format(" in chain {}", operand.region) : "");
}

std::string describe(const Scale& scale) {
  constexpr std::array kNames{"double", "natural", "double-asymmetric", "symmetric", "to-zero", "to-lower"};
  return fmt::format("scale {} shift {}{} {}", scale.multiplier, scale.shift,
                     scale.double_round_shift != 0 ? fmt::format(" dbl {}", scale.double_round_shift) : "",
                     kNames.at(static_cast<size_t>(scale.rounding)));
}

std::string describe_input(const Registers& registers, const Operation& op, const Operand& input, Code scale_register) {
  std::string text = input.storage == Storage::kNone ? fmt::format("scalar {}", input.scalar) : describe(input);
  if (op.code != Code::kElementwise) return text;
  const Scale scale = decode_scale(registers, scale_register);
  return scale.is_unit() ? text : fmt::format("{} {}", text, describe(scale));
}

std::string describe_output(const Registers& registers, const Operation& op) {
  if (!op.ofm) return fmt::format("no output of {}", describe(op.extent));
  const bool global = registers.flag(Code::kOfmPrecision, field::kGlobalScale);
  std::string text = global ? describe(decode_scale(registers, Code::kOfmScale)) : "scales for each channel";
  if (!registers.flag(Code::kActivation, field::kNoClamp)) {
    text += fmt::format("; clamp [{},{}]", registers.value(Code::kActivationMin, op.ofm->is_signed),
                        registers.value(Code::kActivationMax, op.ofm->is_signed));
  }
  if (registers.flag(Code::kActivation, field::kFunction)) text += "; table";
  const auto& [axes, reversed] = op.placement;
  constexpr std::string_view kAxes = "HWC";
  if (reversed != Placement::kNone) text += fmt::format("; reverse {}", kAxes[reversed]);
  if (axes != Placement{}.axes) {
    text += fmt::format("; transpose {}{}{}", kAxes[axes[0]], kAxes[axes[1]], kAxes[axes[2]]);
  }
  return fmt::format("{}; ofm {}", text, describe(*op.ofm));
}

}  // namespace

Operation decode_operation(Machine& machine) {
  const Registers& registers = machine.registers;
  const uint16_t mode = machine.command.parameter;
  Operation op{.code = Code{machine.command.code}};
  if (op.code == Code::kConv) {
    op.weights_from_ifm2 = field::kWeightsFromIfm2.get(mode) != 0;
  } else if (op.code != Code::kDepthwise) {
    if (mode_name(op.code, mode).empty()) bad_stream("the mode is a reserved one");
    op.pool = static_cast<PoolMode>(mode);
    op.elementwise = static_cast<ElementwiseMode>(mode);
    op.resize = static_cast<ResizeMode>(mode);
  }
  op.extent = {registers.size(Code::kOfmHeightM1), registers.size(Code::kOfmWidthM1),
               registers.size(Code::kOfmDepthM1)};
  check_size(op.extent, kOfm.name);
  op.block = decode_block(registers);
  decode_accumulator_format(machine, op);

  if (!op.accumulates() || !registers.flag(Code::kAccFormat, field::kSuppressOutput)) {
    op.placement = decode_placement(registers.parameter(Code::kOfmPrecision));
    op.ofm = decode_operand(machine, kOfm, op.placement.apply(op.extent));
  }
  (op.accumulates() ? decode_accumulating : op.code == Code::kResize ? decode_resize : decode_elementwise)(machine, op);
  return op;
}

Scale decode_scale(const Registers& registers, Code code) {
  const uint32_t bits = registers.parameter(code);
  const auto rounding =
      static_cast<Rounding>((code == Code::kOfmScale ? field::kOutputRounding : field::kInputRounding).get(bits));
  if (rounding > Rounding::kToLower) bad_stream("the rounding mode is a reserved one");
  if (field::kDoubleRoundShift.get(bits) > 30) not_modelled("double rounding at bit 31");
  return {field::kMultiplier.get(registers.data(code)), static_cast<int>(field::kShift.get(bits)),
          static_cast<int>(field::kDoubleRoundShift.get(bits)), rounding};
}

WeightLayout weight_layout(const Machine& machine, const Operation& op) {
  const WindowAxis& rows = op.window.rows;
  const WindowAxis& columns = op.window.columns;
  return {.traversal = op.code == Code::kPool ? Traversal::kDepthFirst : decode_traversal(machine),
          .ofm_depth = op.extent.depth,
          .kernel = {rows.kernel, columns.kernel, op.sums_depth() ? op.ifm->extent.depth : 1},
          .stride_y = rows.stride,
          .stride_x = columns.stride,
          .sub_kernel_height = kSubKernel / rows.dilation,
          .sub_kernel_width = kSubKernel / columns.dilation,
          .ifm_bits = op.ifm->bits(),
          .sparse = op.has_weight_stream() && machine.registers.flag(Code::kWeightFormat, field::kSparseWeights),
          .block_depth = op.block.depth,
          .micro_block_depth = op.micro_block.depth,
          .macs = machine.npu.macs,
          .cores = machine.npu.cores};
}

std::string describe(const Registers& registers, const Operation& op) {
  std::string text;
  if (op.ifm) text += fmt::format("ifm {}; ", describe_input(registers, op, *op.ifm, Code::kIfmScale));
  if (op.ifm2) text += fmt::format("ifm2 {}; ", describe_input(registers, op, *op.ifm2, Code::kIfm2Scale));
  if (op.accumulates() && op.ifm) text += fmt::format("{}; ", describe(op.window));
  if (op.code == Code::kResize) {
    text += fmt::format("step {}/{} x {}/{} offset [{},{}]; ", op.rows.step, op.rows.parts, op.columns.step,
                        op.columns.parts, op.rows.offset, op.columns.offset);
  }
  if (op.start != AccumulatorStart::kReset) {
    text += op.start == AccumulatorStart::kKeep ? "keep; " : "start from ifm2; ";
  }
  return fmt::format("{}block {}; {}", text, describe(op.block), describe_output(registers, op));
}

}  // namespace tosafuzz::npu_sim::u85
