#include <algorithm>

#include "npu_sim/bulk.h"
#include "npu_sim/image.h"
#include "npu_sim/u55/stages.h"
#include "npu_sim/variation.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

/// The type that values are clamped to, and that indexes a table.
struct ClipType {
  int bits;
  bool is_signed;

  int64_t min() const { return is_signed ? -(int64_t{1} << (bits - 1)) : 0; }
  int64_t max() const { return min() + (int64_t{1} << bits) - 1; }
};

ClipType clip_type(Clip clip, const FeatureMap& ofm) {
  switch (clip) {
    case Clip::kOfmType: return {ofm.bits(), ofm.is_signed};
    case Clip::kUint8: return {8, false};
    case Clip::kInt8: return {8, true};
    case Clip::kInt16: return {16, true};
  }
  bad_stream("ACTIVATION has a reserved clip type");
}

/// A 32-bit result is stored as it is: the zero point and the bounds hold other values, and are ignored.
void finish_32_bit_results(Machine& machine, const Operation& op, std::span<int64_t> values) {
  // The 8-bit softmax of Vela's Python core doubles 2^30 whenever one class clearly wins, and needs the largest int32.
  if (op.code == Code::kElementwise && op.elementwise == ElementwiseMode::kMul) {
    fit_to_32_bits(machine, values, Overflow::kSaturates);
  }
  if (!all_fit(values, 32)) not_modelled("a 32-bit result that overflows");
  if (op.ofm.zero_point != 0 && machine.varies("zero point", "output")) {
    for (int64_t& value : values) value += op.ofm.zero_point;
  }
}

void apply_function(const Operation& op, Function function, std::span<int64_t> values) {
  if (op.ofm.bytes != 2 || !op.ofm.is_signed || op.ofm.zero_point != 0) {
    not_modelled("TANH or SIGMOID with an output other than int16 with zero point 0");
  }
  for (int64_t& value : values) value = function == Function::kTanh ? builtin_tanh(value) : builtin_sigmoid(value);
}

std::pair<int64_t, int64_t> bounds_of(const Registers& registers, const FeatureMap& ofm, ClipType clip) {
  const int64_t min = std::max<int64_t>(registers.value(Code::kActivationMin, ofm.is_signed), clip.min());
  const int64_t max = std::min<int64_t>(registers.value(Code::kActivationMax, ofm.is_signed), clip.max());
  if (min > max) not_modelled("ACTIVATION_MIN above ACTIVATION_MAX");
  return {min, max};
}

void add_zero_point_and_clamp(Machine& machine, FeatureMap ofm, ClipType clip, std::span<int64_t> values) {
  const auto [min, max] = bounds_of(machine.registers, ofm, clip);
  vary_zero_point(machine, ofm, "output");
  const int64_t zero_point = ofm.zero_point;
  vary_clamp(machine, values, min - zero_point, max - zero_point);
  if (machine.options.path == kernels::Path::kVector) {
    return bulk::clamp(values, min - zero_point, max - zero_point, zero_point);
  }
  for (int64_t& value : values) value = std::clamp(value, min - zero_point, max - zero_point) + zero_point;
}

void look_up(Machine& machine, const FeatureMap& ofm, ClipType clip, int64_t number, std::span<int64_t> values) {
  machine.rely_on(Rule::kU55Tables);
  const auto table = [&](int64_t size) {
    return machine.read(kInternalRegion, machine.npu.table_address() + 256 * number, size, "table").data();
  };
  if (clip.bits == 8 && ofm.bytes == 1) {
    const uint8_t* entries = table(256);
    for (int64_t& value : values) value = entries[value - clip.min()];
  } else if (clip.bits == 8 && clip.is_signed && ofm.bytes == 4) {
    const uint8_t* entries = table(1024);
    for (int64_t& value : values) value = load<int32_t>(entries + 4 * (value + 128));
  } else if (clip.bits == 16 && clip.is_signed && ofm.bytes == 2) {
    const uint8_t* entries = table(2048);
    for (int64_t& value : values) {
      const uint8_t* base_and_slope = entries + 4 * ((value >> 7) + 256);
      value = load<int16_t>(base_and_slope) + ((load<int16_t>(base_and_slope + 2) * (value & 127) + 64) >> 7);
      if (!fits_signed(value, 16)) not_modelled("a table's base plus slope that overflows");
    }
  } else {
    not_modelled("a table with this pair of input and output types");
  }
}

}  // namespace

std::optional<ByteOutput> clamping_stage(Machine& machine, const Operation& op) {
  const uint32_t activation = machine.registers.parameter(Code::kActivation);
  if (static_cast<Function>(field::kFunction.get(activation)) != Function::kNone ||
      static_cast<Clip>(field::kClip.get(activation)) != Clip::kOfmType) {
    return {};
  }
  machine.rely_on(Rule::kU55Output);
  const auto [min, max] = bounds_of(machine.registers, op.ofm, clip_type(Clip::kOfmType, op.ofm));
  return ByteOutput{{}, op.ofm.zero_point, static_cast<int32_t>(min), static_cast<int32_t>(max)};
}

void apply_output_stage(Machine& machine, const Operation& op, std::span<int64_t> values) {
  const uint32_t activation = machine.registers.parameter(Code::kActivation);
  const auto function = static_cast<Function>(field::kFunction.get(activation));
  const auto forced = static_cast<Clip>(field::kClip.get(activation));
  const ClipType clip = clip_type(forced, op.ofm);
  machine.rely_on(Rule::kU55Output);
  if (forced == Clip::kUint8 || forced == Clip::kInt16) machine.rely_on(Rule::kU55ClipTypes);

  if (function == Function::kTanh || function == Function::kSigmoid) {
    machine.rely_on(Rule::kU55TanhSigmoid);
    machine.meet("activation", function == Function::kTanh ? "TANH" : "SIGMOID");
    apply_function(op, function, values);
  } else if (function != Function::kNone && !op.table) {
    bad_stream("ACTIVATION has a reserved function");
  }
  if (clip.bits == 32) {
    finish_32_bit_results(machine, op, values);
  } else {
    add_zero_point_and_clamp(machine, op.ofm, clip, values);
  }
  if (op.table) look_up(machine, op.ofm, clip, *op.table, values);
}

}  // namespace tosafuzz::npu_sim::u55
