#include <algorithm>
#include <bit>
#include <cstdlib>

#include "npu_sim/image.h"
#include "npu_sim/u85/scaling.h"
#include "npu_sim/u85/stages.h"
#include "npu_sim/variation.h"

namespace tosafuzz::npu_sim::u85 {
namespace {

[[noreturn]] void refuse_scaled_operand() { not_modelled("a scaled operand that exceeds 32 bits"); }

int64_t scale_operand(const Scaler& scaler, int64_t value) {
  const Int128 scaled = scaler(value);
  if (!fits_signed(scaled, 32)) refuse_scaled_operand();
  return static_cast<int64_t>(scaled);
}

/// IFM_SCALE or IFM2_SCALE.
Scale operand_scale(Machine& machine, Code code) {
  const Scale scale = decode_scale(machine.registers, code);
  if (!scale.is_unit() && machine.varies("operand scale", code == Code::kIfmScale ? "first" : "second")) return {};
  return vary_rounding(machine, scale, "operand rounding");
}

void scale_operands(kernels::Path path, const Scale& scale, std::vector<int64_t>& values) {
  if (scale.multiplier == 1 && scale.shift == 0) return;
  const Scaler scaler(scale);
  if (const bulk::Factor factor = scaler.factor(0);
      path == kernels::Path::kVector && bulk::scale(values, {&factor, 1})) {
    if (!all_fit(values, 32)) refuse_scaled_operand();
    return;
  }
  for (int64_t& value : values) value = scale_operand(scaler, value);
}

int shift_count(int64_t count) {
  if (count < 0 || count > 31) not_modelled("a shift amount outside 0 to 31");
  return static_cast<int>(count);
}

int64_t mask(bool condition) { return condition ? -1 : 0; }

}  // namespace

std::vector<int64_t> elementwise(Machine& machine, const Operation& op, std::vector<int64_t> first,
                                 std::vector<int64_t> second) {
  machine.rely_on(Rule::kU85Elementwise);
  const Registers& registers = machine.registers;
  using enum ElementwiseMode;
  if (!op.is(kLeakyRelu)) scale_operands(machine.options.path, operand_scale(machine, Code::kIfmScale), first);
  if (op.ifm2) scale_operands(machine.options.path, operand_scale(machine, Code::kIfm2Scale), second);
  second.resize(first.size());
  const auto each = [&](const auto& compute) {
    for (size_t i = 0; i < first.size(); ++i) first[i] = compute(first[i], second[i]);
    return std::move(first);
  };

  const auto each_shifted = [&](const auto& compute) {
    const int bits = op.ifm->bits();
    const bool wraps = op.ofm && bits < std::min(op.ofm->bits(), 32) && !machine.assume(Rule::kU85WideShift);
    return each([&](int64_t a, int64_t b) { return wraps ? sign_extend(compute(a, b), bits) : compute(a, b); });
  };

  switch (op.elementwise) {
    case kMul: return each(std::multiplies());
    case kAdd: return each(std::plus());
    case kSub: return each(std::minus());
    case kMin: return each(std::ranges::min);
    case kMax: return each(std::ranges::max);
    case kLeakyRelu:
      return each([positive = Scaler(operand_scale(machine, Code::kIfmScale)),
                   negative = Scaler(operand_scale(machine, Code::kIfm2Scale))](int64_t a, int64_t) {
        return scale_operand(a < 0 ? negative : positive, a);
      });
    case kAbs: return each([](int64_t a, int64_t) { return std::abs(a); });
    case kClz: return each([](int64_t a, int64_t) { return std::countl_zero(static_cast<uint32_t>(a)); });
    case kShr:
      return each([rounding = vary_rounding(
                                  machine, {.shift = 31, .rounding = decode_scale(registers, Code::kOfmScale).rounding})
                                  .rounding](int64_t a, int64_t b) {
        return static_cast<int64_t>(Scaler({.shift = shift_count(b), .rounding = rounding})(a));
      });
    case kShl: {
      std::vector<int64_t> shifted = each_shifted([](int64_t a, int64_t b) { return a << shift_count(b); });
      fit_to_32_bits(machine, shifted, Overflow::kWraps);
      return shifted;
    }
    case kLsr:
      return each_shifted([bits = op.ifm->bits()](int64_t a, int64_t b) {
        return static_cast<int64_t>(low_bits(a, bits) >> shift_count(b));
      });
    case kDiv:
      return each([](int64_t a, int64_t b) {
        if (b == 0) not_modelled("a division by zero");
        return a / b;
      });
    case kEqual: return each([](int64_t a, int64_t b) { return mask(a == b); });
    case kNotEqual: return each([](int64_t a, int64_t b) { return mask(a != b); });
    case kGreaterEqual: return each([](int64_t a, int64_t b) { return mask(a >= b); });
    case kGreater: return each([](int64_t a, int64_t b) { return mask(a > b); });
    case kAnd: return each(std::bit_and());
    case kOr: return each(std::bit_or());
    case kXor: return each(std::bit_xor());
    case kNot: return each([](int64_t a, int64_t) { return ~a; });
    case kAndNot: return each([](int64_t a, int64_t b) { return a & ~b; });
  }
  return {};
}

}  // namespace tosafuzz::npu_sim::u85
