// DIV and FLOOR_DIV.

#include "frontends/lowering/site.h"

namespace tosafuzz::frontends {
namespace {

/// The kernel multiplies by a reciprocal in fixed point, with the dividend shifted as far left as it goes.
ValueId quantised_quotient(const Site& s) {
  Emitter& e = s.e;
  const int64_t count = s.out().type == kInt16 ? 1 << 16 : 1 << 8;
  tosa::TensorBuffer values({DType::kInt32, {count}});
  tosa::TensorBuffer shifts({DType::kInt32, {count}});
  const Multiplier back =
      multiplier_of(s.rules.has_double_factors ? s.in(0).scale() / (double{s.in(1).scale()} * s.out().scale())
                                               : s.in(0).scale() / (s.in(1).scale() * s.out().scale()));
  for (int64_t i = 0; i < count; ++i) {
    const Multiplier inverse = fixed_point_reciprocal(i + 1);
    values.set(i, inverse.value);
    shifts.set(i, -inverse.exponent - back.exponent);
  }
  const ValueId divisor = s.centred(1);
  // A divisor of 0 lies outside the tables, which makes the result unpredictable.
  const ValueId index = e.with_number(Op::kSub, e.unary(Op::kAbs, divisor), 1);
  const ValueId dividend = e.select(e.is_negative(divisor), e.with_number(Op::kMul, s.centred(0), -1), s.centred(0));
  const ValueId magnitude = e.select(e.is_negative(dividend), e.unary(Op::kBitwiseNot, dividend), dividend);
  const ValueId headroom = e.with_number(Op::kSub, e.unary(Op::kClz, magnitude), 1);
  const ValueId inverse = e.broadcast(e.look_up(std::move(values).finish(), index), e.shape(dividend));
  ValueId quotient = e.high_product(e.binary(Op::kLogicalLeftShift, dividend, headroom), inverse);
  quotient = e.high_product(quotient, e.like(quotient, static_cast<double>(back.value)));
  const ValueId shift = e.binary(Op::kAdd, headroom, e.look_up(std::move(shifts).finish(), index));
  // Halves go away from zero, and a shift beyond 31 bits leaves nothing.
  const ValueId rounded = e.select(e.binary(Op::kGreater, shift, e.like(shift, 31)), e.like(quotient, 0),
                                   e.shift_right(e.unary(Op::kAbs, quotient), e.with_number(Op::kMinimum, shift, 31)));
  const ValueId bounded = e.with_number(Op::kMinimum, rounded, 1 << 20);
  return s.stored(e.select(e.is_negative(quotient), e.with_number(Op::kMul, bounded, -1), bounded));
}

}  // namespace

Results lower_div(const Site& s) {
  s.expect_like_result(1);
  if (s.is_float()) return {s.activated(s.e.divide(s.x(0), s.x(1)))};
  return {s.activated(s.out().type == kInt32 ? s.e.binary(Op::kIntdiv, s.x(0), s.x(1)) : quantised_quotient(s))};
}

Results lower_floor_div(const Site& s) {
  Emitter& e = s.e;
  s.expect_like_result(1);
  if (s.is_float()) return {e.unary(Op::kFloor, e.divide(s.x(0), s.x(1)))};
  const ValueId quotient = e.binary(Op::kIntdiv, s.x(0), s.x(1));
  const ValueId rest = e.binary(Op::kSub, s.x(0), e.binary(Op::kMul, quotient, s.x(1)));
  const ValueId was_raised =
      e.select(e.is_negative(s.x(1)), e.binary(Op::kGreater, rest, e.like(rest, 0)), e.is_negative(rest));
  return {e.binary(Op::kSub, quotient, e.cast(was_raised, DType::kInt32))};
}

}  // namespace tosafuzz::frontends
