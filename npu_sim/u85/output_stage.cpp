#include <algorithm>

#include "npu_sim/streams.h"
#include "npu_sim/u85/scaling.h"
#include "npu_sim/u85/stages.h"
#include "npu_sim/variation.h"

namespace tosafuzz::npu_sim::u85 {
namespace {

using Channel = OutputStage::Channel;

/// What the operation takes of OFM_SCALE.
Scale global_scale_of(Machine& machine, const Operation& op, Scale scale) {
  // AVERAGE divides by itself. Vela up to 5.0.0 states 1 / the kernel's area as well, and Arm's FVP gives the right
  // results for those streams.
  bool applies = !op.is(PoolMode::kAverage);
  const bool is_stated = scale.multiplier != 1 || scale.shift != 0;
  if (is_stated && machine.varies("scale", class_of_scale(scale.multiplier, scale.shift, op.window))) {
    applies = !applies;
  }
  if (!applies) return {};
  if (op.code == Code::kElementwise && op.ifm->bytes == 4 && scale.multiplier != 1 &&
      op.is(ElementwiseMode::kMul) != machine.varies("scale", "multiplier")) {
    scale.multiplier = 1;
  }
  return vary_rounding(machine, scale);
}

std::vector<Channel> load_channels(Machine& machine, const Operation& op) {
  Scale scale = decode_scale(machine.registers, Code::kOfmScale);
  if (scale.rounding == Rounding::kDoubleAsymmetric || scale.rounding == Rounding::kToZero) {
    machine.rely_on(Rule::kU85RareRounding);
  }
  if (machine.registers.flag(Code::kOfmPrecision, field::kGlobalScale)) {
    return {{0, Scaler(global_scale_of(machine, op, scale))}};
  }
  const ByteView bytes = scale_stream(machine, Code::kScaleBase, op.extent.depth);
  std::vector<ScaleRecord> records(op.extent.depth);
  for (size_t c = 0; c < records.size(); ++c) {
    records[c] = read_scale_record(&bytes[c * kScaleRecordBytes], op.accumulator_bits);
  }
  vary_records(machine, records);
  scale.shift = std::ranges::max(records, {}, &ScaleRecord::shift).shift;
  scale = vary_rounding(machine, scale);
  std::vector<Channel> channels;
  channels.reserve(records.size());
  for (const ScaleRecord& record : records) {
    channels.push_back({record.bias, Scaler({record.scale, record.shift, scale.double_round_shift, scale.rounding})});
  }
  return channels;
}

int32_t zero_point_of(Machine& machine, Operand ofm) {
  const bool is_plain =
      ofm.bytes < 4 || ofm.zero_point == 0 || machine.registers.flag(Code::kActivation, field::kFunction);
  if (is_plain) vary_zero_point(machine, ofm, "output");
  return is_plain || machine.assume(Rule::kU85WideZeroPoint) ? ofm.zero_point : 0;
}

/// Without the clamp, the low bits of a value are stored. The alternative is that it saturates.
void vary_wrapping(Machine& machine, const Operand& ofm, std::span<int64_t> values) {
  if (!machine.lists_conditions() || machine.registers.flag(Code::kActivation, field::kFunction)) return;
  const auto fits = [&](int64_t value) { return ofm.narrow(value) == value; };
  if (std::ranges::all_of(values, fits) || !machine.varies("overflow", "unclamped")) return;
  const int64_t min = ofm.is_signed ? -(int64_t{1} << (ofm.bits() - 1)) : 0;
  for (int64_t& value : values) value = std::clamp(value, min, min + (int64_t{1} << ofm.bits()) - 1);
}

void clamp(Machine& machine, const Operand& ofm, std::span<int64_t> values) {
  const Registers& registers = machine.registers;
  if (registers.flag(Code::kActivation, field::kNoClamp)) return vary_wrapping(machine, ofm, values);
  const int64_t min = registers.value(Code::kActivationMin, ofm.is_signed);
  const int64_t max = registers.value(Code::kActivationMax, ofm.is_signed);
  if (min > max) not_modelled("ACTIVATION_MIN above ACTIVATION_MAX");
  vary_clamp(machine, values, min, max);
  if (machine.options.path == kernels::Path::kVector) return bulk::clamp(values, min, max);
  for (int64_t& value : values) value = std::clamp(value, min, max);
}

const uint8_t* load_table(Machine& machine, int64_t size) {
  machine.rely_on(Rule::kU85Tables);
  const int64_t number = field::kTableNumber.get(machine.registers.parameter(Code::kActivation));
  return machine.read(kInternalRegion, number * size, size, "table").data();
}

int64_t checked_index(int64_t index, int64_t entries) {
  if (index < 0 || index >= entries) not_modelled("a table index that is out of range");
  return index;
}

template <class Entry>
void look_up(Machine& machine, int64_t lowest, std::span<int64_t> values) {
  const uint8_t* table = load_table(machine, 256 * sizeof(Entry));
  for (int64_t& value : values) value = load<Entry>(table + checked_index(value - lowest, 256) * sizeof(Entry));
}

/// 512 entries of a base and a slope. The low `bits` of a value lie between two entries; so do those of the result,
/// until it is scaled by `finish`.
void interpolate(Machine& machine, int bits, const Scale& finish, std::span<int64_t> values) {
  const uint8_t* table = load_table(machine, kTableMemoryBytes);
  const Scaler scaler(finish);
  for (int64_t& value : values) {
    const uint8_t* entry = table + 4 * checked_index((value >> bits) + 256, 512);
    const auto fraction = static_cast<int64_t>(low_bits(value, bits));
    value = static_cast<int64_t>(scaler((int64_t{load<int16_t>(entry)} << bits) + load<int16_t>(entry + 2) * fraction));
  }
}

/// Their argument has more than 16 bits, so it saturates by itself and the clamp comes last.
void tanh_or_sigmoid(Machine& machine, const Operation& op, bool sigmoid, std::span<int64_t> values) {
  const int bits = sigmoid ? 9 : 8;
  const int64_t most = (int64_t{256} << bits) - 1;
  for (int64_t& value : values) value = std::clamp(value, -most, most);
  interpolate(machine, bits, {.shift = sigmoid ? 10 : 8, .rounding = Rounding::kSymmetric}, values);
  for (int64_t& value : values) value += sigmoid ? 16384 : 0;
  clamp(machine, *op.ofm, values);
}

void activate(Machine& machine, const Operation& op, std::span<int64_t> values) {
  const auto function = static_cast<Function>(field::kFunction.get(machine.registers.parameter(Code::kActivation)));
  if (function == Function::kTanh || function == Function::kSigmoid) {
    machine.meet("activation", function == Function::kTanh ? "TANH" : "SIGMOID");
    return tanh_or_sigmoid(machine, op, function == Function::kSigmoid, values);
  }
  clamp(machine, *op.ofm, values);
  if (function != Function::kNone) {
    machine.meet("activation", function < Function::kS16ToS16 ? "table" : "interpolated table");
  }
  switch (function) {
    case Function::kNone: return;
    case Function::kU8ToU8: return look_up<uint8_t>(machine, 0, values);
    case Function::kS8ToS8: return look_up<int8_t>(machine, INT8_MIN, values);
    case Function::kS8ToS16: machine.rely_on(Rule::kU85Table8To16); return look_up<int16_t>(machine, INT8_MIN, values);
    case Function::kS8ToS32: return look_up<int32_t>(machine, INT8_MIN, values);
    case Function::kS16ToS16: return interpolate(machine, 7, {.shift = 7}, values);
    case Function::kS16ToS32: return interpolate(machine, 7, {}, values);
    default: bad_stream("ACTIVATION has a reserved function");
  }
}

}  // namespace

void OutputStage::load() {
  if (!channels_.empty()) return;
  machine_.rely_on(Rule::kU85Output);
  channels_ = load_channels(machine_, op_);
  zero_point_ = zero_point_of(machine_, *op_.ofm);
  factors_.resize(channels_.size());
  std::ranges::transform(channels_, factors_.begin(),
                         [](const Channel& each) { return each.scaler.factor(each.bias); });
}

void OutputStage::scale_and_add_zero_point(std::span<int64_t> values) {
  // Where that works, no product is wide and no result exceeds 64 bits.
  if (machine_.options.path == kernels::Path::kVector && bulk::scale(values, factors_, zero_point_)) return;
  bool wide_product = false;
  for (auto value = values.begin(); value != values.end();) {
    for (const Channel& channel : channels_) {
      const int64_t sum = *value + channel.bias;
      const Int128 result = channel.scaler(sum) + zero_point_;
      if (!fits_signed(sum, 33)) {
        wide_product = wide_product || !fits_signed(channel.scaler.product(sum), 64);
        if (!fits_signed(result, 64)) not_modelled("a scaled result that exceeds 64 bits");
      }
      *value++ = static_cast<int64_t>(result);
    }
  }
  if (wide_product) machine_.rely_on(Rule::kU85WideProduct);
}

std::optional<ByteOutput> OutputStage::on_bytes() {
  load();
  const Registers& registers = machine_.registers;
  if (registers.flag(Code::kActivation, field::kFunction) || registers.flag(Code::kActivation, field::kNoClamp)) {
    return {};
  }
  const int32_t min = registers.value(Code::kActivationMin, true);
  const int32_t max = registers.value(Code::kActivationMax, true);
  if (min < INT8_MIN || min > max || max > INT8_MAX) return {};
  return ByteOutput{factors_, zero_point_, min, max};
}

void OutputStage::apply(std::span<int64_t> values) {
  load();
  scale_and_add_zero_point(values);
  activate(machine_, op_, values);
}

}  // namespace tosafuzz::npu_sim::u85
