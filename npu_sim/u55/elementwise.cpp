#include <bit>
#include <cstdlib>

#include "npu_sim/u55/scaling.h"
#include "npu_sim/u55/stages.h"
#include "npu_sim/variation.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

bool widens_to_32_bits(const Operation& op) { return op.ifm.bytes < 4 && op.ofm.bytes == 4; }

/// OFM_SCALE as MUL, ADD, SUB, ABS and LRELU apply it.
class ResultScale {
 public:
  ResultScale(Machine& machine, const Operation& op) : scale_(op.required_global_scale()) {
    // With 32-bit inputs only the shift counts.
    if (op.ifm.bytes == 4 && scale_.scale != 1 && !machine.varies("scale", "multiplier")) scale_.scale = 1;
    if (widens_to_32_bits(op) && scale_ != Scale{}) not_modelled("an elementwise scale from narrow inputs to 32 bits");
    if (scale_.shift > 0) rounding_ = rounder_for(machine, op.rounding, scale_.shift);
  }

  int64_t operator()(int64_t value) const { return scaled(value, scale_.scale, scale_.shift, rounding_); }

  std::vector<int64_t> operator()(std::vector<int64_t> values, kernels::Path path) const {
    const ScaleRecord record{0, scale_.scale, scale_.shift};
    scale_all(values, {&record, 1}, rounding_, path);
    return values;
  }

 private:
  Scale scale_;
  Rounder rounding_ = Rounder::kNatural;
};

/// How ADD and SUB bring their operands to one scale.
class OperandScales {
 public:
  OperandScales(Machine& machine, const Operation& op)
      : mode_(
            static_cast<OperandScaling>(field::kOperandScaling.get(machine.registers.parameter(Code::kIfmPrecision)))),
        first_(decode_scale(machine.registers, Code::kOpaScale)),
        headroom_(op.ifm.bytes == 1 ? 20 : 15) {
    if (mode_ > OperandScaling::kSecond32) bad_stream("the operand scaling mode is a reserved one");
    if (mode_ == OperandScaling::kBoth16) {
      first_.scale &= 0xFFFF;
      second_ = machine.registers.data(Code::kOpbScale) & 0xFFFF;
      if (first_.scale != second_) machine.rely_on(Rule::kU55UnequalOperandScales);
    } else {
      const auto mode = static_cast<Rounding>(field::kRounding.get(machine.registers.parameter(Code::kIfmPrecision)));
      // A rule of its own covers the second rounding.
      rounding_ = rounder_for(machine, mode, std::min(first_.shift, 31), "operand rounding");
      const bool rounds_twice = rounding_ == Rounder::kDouble && first_.shift + headroom_ > 31;
      if (rounds_twice && !machine.assume(Rule::kU55OperandDoubleRounding)) rounding_ = Rounder::kNatural;
    }
    if (!are_units()) {
      machine.meet("operand scale", mode_ == OperandScaling::kBoth16    ? "16 bits"
                                    : mode_ == OperandScaling::kFirst32 ? "32 bits on the first"
                                                                        : "32 bits on the second");
    }
    machine.rely_on(Rule::kU55OperandScales);
    if (!are_units() && op.ifm.bytes == 4) not_modelled("operand scales on 32-bit inputs");
    if (!are_units() && widens_to_32_bits(op)) not_modelled("an elementwise scale from narrow inputs to 32 bits");
  }

  bool are_units() const { return mode_ == OperandScaling::kBoth16 && first_.scale == 1 && second_ == 1; }

  int64_t first(int64_t a) const {
    return mode_ == OperandScaling::kBoth16 ? a * first_.scale : wide(a, mode_ == OperandScaling::kFirst32);
  }
  int64_t second(int64_t b) const {
    return mode_ == OperandScaling::kBoth16 ? b * second_ : wide(b, mode_ == OperandScaling::kSecond32);
  }

 private:
  /// In the 32-bit modes OPA_SCALE serves whichever operand is chosen, and the other is only shifted.
  int64_t wide(int64_t value, bool chosen) const {
    return chosen ? scaled(value << headroom_, first_.scale, first_.shift + headroom_, rounding_)
                  : value << (headroom_ - 1);
  }

  OperandScaling mode_;
  Scale first_;
  uint32_t second_ = 0;
  int headroom_;
  Rounder rounding_ = Rounder::kNatural;
};

int shift_amount(int64_t amount) {
  if (amount < 0 || amount > 31) not_modelled("a shift amount outside 0 to 31");
  return static_cast<int>(amount);
}

/// An operand of 8 bits has few values, so each is scaled only once.
std::vector<int64_t> scaled_by_table(const OperandScales& scales, std::span<const int32_t> first,
                                     std::span<const int32_t> second, int64_t sign) {
  constexpr int32_t kMost = 256;
  std::array<int64_t, size_t{2} * kMost> of_first, of_second;
  for (int32_t value = -kMost; value < kMost; ++value) {
    of_first[value + kMost] = scales.first(value);
    of_second[value + kMost] = sign * scales.second(value);
  }
  std::vector<int64_t> results(first.size());
  for (size_t i = 0; i < results.size(); ++i) results[i] = of_first[first[i] + kMost] + of_second[second[i] + kMost];
  return results;
}

bool suits_table(std::span<const int32_t> values) { return values.size() > 1024 && bulk::bits_used(values) < 256; }

/// The operands are less their zero points.
std::vector<int64_t> combine(Machine& machine, const Operation& op, std::vector<int32_t> first,
                             std::vector<int32_t> second) {
  using Mode = ElementwiseMode;
  if (op.swap_operands) first.swap(second);
  const auto each = [&](const auto& compute) {
    std::vector<int64_t> results(first.size());
    for (size_t i = 0; i < results.size(); ++i) results[i] = compute(int64_t{first[i]}, int64_t{second[i]});
    return results;
  };

  const kernels::Path path = machine.options.path;
  switch (op.elementwise) {
    case Mode::kMul: return ResultScale(machine, op)(each(std::multiplies()), path);
    case Mode::kAdd:
    case Mode::kSub: {
      const ResultScale scale(machine, op);
      const OperandScales operands(machine, op);
      const bool adds = op.elementwise == Mode::kAdd;
      if (operands.are_units()) return scale(adds ? each(std::plus()) : each(std::minus()), path);
      const int64_t sign = adds ? 1 : -1;
      if (path == kernels::Path::kVector && suits_table(first) && suits_table(second)) {
        return scale(scaled_by_table(operands, first, second, sign), path);
      }
      return scale(each([&](int64_t a, int64_t b) { return operands.first(a) + sign * operands.second(b); }), path);
    }
    case Mode::kMin: return each([](int64_t a, int64_t b) { return std::min(a, b); });
    case Mode::kMax: return each([](int64_t a, int64_t b) { return std::max(a, b); });
    case Mode::kLeakyRelu:
      return each([scale = ResultScale(machine, op)](int64_t a, int64_t) { return a >= 0 ? a : scale(a); });
    case Mode::kAbs: return each([scale = ResultScale(machine, op)](int64_t a, int64_t) { return scale(std::abs(a)); });
    case Mode::kClz: return each([](int64_t a, int64_t) { return std::countl_zero(static_cast<uint32_t>(a)); });
    case Mode::kShr:
      return each([rounding = rounder_for(machine, op.rounding, 31)](int64_t a, int64_t b) {
        return scaled(a, 1, shift_amount(b), rounding);
      });
    case Mode::kShl: {
      std::vector<int64_t> shifted = each([](int64_t a, int64_t b) { return a << shift_amount(b); });
      fit_to_32_bits(machine, shifted, Overflow::kWraps);
      return shifted;
    }
  }
  return {};
}

}  // namespace

Compute elementwise(Machine& machine, const Operation& op, const Bands& bands) {
  if (op.elementwise >= ElementwiseMode::kClz && op.ifm.bytes != 4) {
    not_modelled("CLZ, SHR or SHL of 8- or 16-bit data");
  }
  machine.rely_on(Rule::kU55Elementwise);
  Input first(machine, op.ifm, bands);
  std::optional<Input> second;
  if (op.ifm2) second.emplace(machine, *op.ifm2, bands);
  return [&, first = std::move(first), second = std::move(second)](const Box& band) {
    return combine(machine, op, first.values<int32_t>(band),
                   second ? second->broadcast<int32_t>(band)
                          : std::vector<int32_t>(extent_of(band).size(), op.scalar.value_or(0)));
  };
}

}  // namespace tosafuzz::npu_sim::u55
