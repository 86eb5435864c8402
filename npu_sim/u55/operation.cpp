#include "npu_sim/u55/operation.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

struct AxisRegisters {
  Code kernel_m1, pad_before, pad_after;
  Field stride_low, stride_high, dilate;
};

constexpr AxisRegisters kRows{Code::kKernelHeightM1, Code::kIfmPadTop,    Code::kIfmPadBottom,
                              field::kStrideYLow,    field::kStrideYHigh, field::kDilateY};
constexpr AxisRegisters kColumns{Code::kKernelWidthM1, Code::kIfmPadLeft,   Code::kIfmPadRight,
                                 field::kStrideXLow,   field::kStrideXHigh, field::kDilateX};

WindowAxis decode_axis(const Registers& registers, const AxisRegisters& names, int64_t outputs) {
  const uint32_t bits = registers.parameter(Code::kKernelStride);
  const int64_t extent = registers.size(names.kernel_m1);
  WindowAxis axis{.stride = 1 + names.stride_low.get(bits) + 2 * names.stride_high.get(bits),
                  .dilation = 1 + names.dilate.get(bits),
                  .pad_before = registers.parameter(names.pad_before),
                  .pad_after = registers.parameter(names.pad_after)};
  if (axis.stride > kMaxStride) not_modelled("a stride above 3");
  if (axis.pad_before > 127 || axis.pad_after > 255) bad_stream("the padding does not fit its register");
  axis.kernel = (extent - 1) / axis.dilation + 1;
  axis.input = (outputs - 1) * axis.stride + extent - axis.pad_before - axis.pad_after;
  if (axis.input < 0) not_modelled("padding that is larger than all that the kernel covers");
  return axis;
}

void decode_window(const Machine& machine, Operation& op) {
  const Registers& registers = machine.registers;
  op.rows = decode_axis(registers, kRows, op.ofm.extent.height);
  op.columns = decode_axis(registers, kColumns, op.ofm.extent.width);
  if (op.code == Code::kPool && op.rows.dilation * op.columns.dilation > 1) not_modelled("a dilated pool");
  const uint32_t upscale = registers.parameter(Code::kIfmUpscale);
  if (upscale > static_cast<uint32_t>(Upscale::kZeros)) bad_stream("IFM_UPSCALE has the reserved value {}", upscale);
  op.upscale = static_cast<Upscale>(upscale);

  const bool sums_depth = op.code == Code::kConv || (op.code == Code::kPool && op.pool == PoolMode::kReduceSum);
  const int64_t factor = op.upscale == Upscale::kNone ? 1 : 2;
  op.ifm = decode_map(machine, kIfm,
                      {divide_up(op.rows.input, factor), divide_up(op.columns.input, factor),
                       sums_depth ? registers.size(Code::kIfmDepthM1) : op.ofm.extent.depth});
}

void decode_operands(const Machine& machine, Operation& op) {
  const Extent& extent = op.ofm.extent;
  op.ifm = decode_map(machine, kIfm, extent);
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
  const auto size = [&](Field broadcast, int64_t whole) { return broadcast.get(bits) != 0 ? 1 : whole; };
  op.ifm2 = decode_map(machine, kIfm2,
                       {size(field::kBroadcastHeight, extent.height), size(field::kBroadcastWidth, extent.width),
                        size(field::kBroadcastDepth, extent.depth)});
  if (op.ifm2->bytes != op.ifm.bytes) not_modelled("elementwise inputs of different widths");
}

template <class Mode>
Mode decode_mode(const Command& command, Mode last) {
  if (command.parameter > static_cast<uint16_t>(last)) bad_stream("the mode is a reserved one");
  return static_cast<Mode>(command.parameter);
}

}  // namespace

Rounding check_rounding(Rounding rounding) {
  if (rounding == Rounding::kTruncate) not_modelled("TRUNCATE rounding");
  if (rounding > Rounding::kNatural) bad_stream("the rounding mode is a reserved one");
  return rounding;
}

Rounding Operation::checked_rounding() const { return check_rounding(rounding); }

Scale Operation::required_global_scale() const {
  if (!global_scale) not_modelled("per-channel scales on REDUCE_SUM or an elementwise operation");
  return *global_scale;
}

Scale decode_scale(const Registers& registers, Code code) {
  return {registers.data(code), static_cast<int>(field::kShift.get(registers.parameter(code)))};
}

Operation decode_operation(const Machine& machine, const Command& command) {
  const Registers& registers = machine.registers;
  Operation op{.code = static_cast<Code>(command.code)};
  op.ofm = decode_map(
      machine, kOfm,
      {registers.size(Code::kOfmHeightM1), registers.size(Code::kOfmWidthM1), registers.size(Code::kOfmDepthM1)});
  const uint32_t precision = registers.parameter(Code::kOfmPrecision);
  op.rounding = static_cast<Rounding>(field::kRounding.get(precision));
  if (field::kGlobalScale.get(precision) != 0) op.global_scale = decode_scale(registers, Code::kOfmScale);

  if (op.code == Code::kElementwise) {
    op.elementwise = decode_mode(command, ElementwiseMode::kShl);
    decode_operands(machine, op);
  } else {
    if (op.code == Code::kPool) op.pool = decode_mode(command, PoolMode::kReduceSum);
    decode_window(machine, op);
  }
  return op;
}

std::string describe(const Operation& op) {
  std::string text = fmt::format("ifm {}", describe(op.ifm));
  if (op.ifm2) text += fmt::format("; ifm2 {}", describe(*op.ifm2));
  if (op.scalar) text += fmt::format("; scalar {}", *op.scalar);
  if (op.swap_operands) text += " swapped";
  if (op.code != Code::kElementwise) {
    text += fmt::format("; kernel {}x{} stride {}x{} dilation {}x{} pad [{},{},{},{}]", op.rows.kernel,
                        op.columns.kernel, op.rows.stride, op.columns.stride, op.rows.dilation, op.columns.dilation,
                        op.rows.pad_before, op.rows.pad_after, op.columns.pad_before, op.columns.pad_after);
    if (op.upscale != Upscale::kNone) text += op.upscale == Upscale::kNearest ? " upscale nearest" : " upscale zeros";
  }
  if (op.global_scale) text += fmt::format("; scale {} shift {}", op.global_scale->scale, op.global_scale->shift);
  return text + fmt::format("; ofm {}", describe(op.ofm));
}

}  // namespace tosafuzz::npu_sim::u55
