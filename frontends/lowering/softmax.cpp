#include <algorithm>
#include <cmath>

#include "frontends/lowering/site.h"
#include "frontends/lowering/tables.h"

namespace tosafuzz::frontends {
namespace {

ValueId along_rows(Emitter& e, Op op, ValueId x) { return e.unary(op, x, {.axis = e.rank(x) - 1}); }

/// e^(-beta * scale * i), with 31 fraction bits, for each distance i from a row's largest value.
Tensor exponentials(const Site& s) {
  const auto [value, exponent] =
      multiplier_of(std::min(double{s.o.factor} * s.in(0).scale() * (1 << 26), double{INT32_MAX}));
  if (exponent < 0 || value == 0) s.refuse("with so small a beta or scale");
  Shape table(256);
  for (int64_t i = 0; i < std::ssize(table) && i <= (int64_t{31} << 26) >> exponent; ++i) {
    table[i] = exp_of_negative(high_product(-(i << exponent), value));
  }
  return Tensor::of({DType::kInt32, {256}}, table);
}

/// 1 / (2 * half), for a `half` from 1/2 to 1, both with 31 fraction bits: three steps of Newton's method.
ValueId reciprocal(Emitter& e, ValueId half) {
  const auto q29 = [](double number) { return std::round(number * (1 << 29)); };
  ValueId x = e.with_number(Op::kAdd, e.high_product(half, e.like(half, q29(-32.0 / 17))), q29(48.0 / 17));
  for (int step = 0; step < 3; ++step) {
    const ValueId one = e.like(x, q29(1));
    const ValueId error = e.binary(Op::kSub, one, e.high_product(half, x));
    x = e.binary(Op::kAdd, x, e.with_number(Op::kMul, e.high_product(x, error), 4));
  }
  const ValueId most = e.like(x, INT32_MAX);
  return e.binary(Op::kAdd, x, e.binary(Op::kMinimum, x, e.binary(Op::kSub, most, x)));
}

ValueId softmax_of_8_bits(const Site& s, ValueId distances) {
  Emitter& e = s.e;
  const ValueId powers = e.look_up(exponentials(s), distances);
  const ValueId sum = along_rows(e, Op::kReduceSum, e.shift_right(powers, e.like(powers, 12)));
  const ValueId headroom = e.unary(Op::kClz, sum);
  const ValueId half = e.binary(Op::kLogicalLeftShift, sum, e.with_number(Op::kSub, headroom, 1));
  ValueId shares = e.high_product(powers, reciprocal(e, half));

  const tosa::DTypeInfo& type = info(tosa_type_of(s.out()).dtype);
  const ValueId shift = e.binary(Op::kSub, e.like(sum, 12 + 31 - type.bits), headroom);
  // A long row can need more than one shift's 31 bits.
  const ValueId last = e.with_number(Op::kMinimum, shift, 31);
  shares = e.shift_right(e.binary(Op::kArithmeticRightShift, shares, e.binary(Op::kSub, shift, last)), last);
  shares = e.with_number(Op::kAdd, shares, static_cast<double>(type.min));
  return e.cast(e.with_number(Op::kMinimum, shares, static_cast<double>(type.max)), type.dtype);
}

/// The table of a function from `first` to `first` + `width`.
template <class Function>
Shape table_of(const Site& s, const Function& function, int first, int width) {
  if (!s.rules.has_single_softmax_tables) return samples_of<double>(function, first, first + width, 32768);
  // Both ranges are worked out from the scales of 65,535 steps, with the errors that this brings.
  const float span = static_cast<float>(width) / 65535 * 65535;
  const float unit = 65536 / (2.F / 65535 * INT16_MAX - 2.F / 65535 * INT16_MIN);
  return samples_of<float>(function, first < 0 ? -span : 0, first < 0 ? 0 : span, unit);
}

/// From int32, which saturates to 16 bits, to int32.
ValueId interpolated(Emitter& e, const Shape& table, ValueId x) {
  const ValueId narrow = e.cast(e.clamp(x, INT16_MIN, INT16_MAX), DType::kInt16);
  const ValueId fine = e.add(Op::kTable, {narrow, e.list(DType::kInt16, table)}, DType::kInt32);
  return e.shift_right(fine, e.like(fine, 7));
}

ValueId softmax_of_16_bits(const Site& s, ValueId distances) {
  Emitter& e = s.e;
  const Multiplier to_table = multiplier_of(double{s.in(0).scale()} * s.o.factor / (10.0 / 65535));
  const ValueId exponents = s.scaled(e.with_number(Op::kMul, distances, -1), to_table);
  const ValueId powers = interpolated(
      e, table_of(s, [](auto x) { return std::exp(x); }, -10, 10), e.with_number(Op::kAdd, exponents, INT16_MAX));
  const ValueId sum = along_rows(e, Op::kReduceSum, powers);
  const ValueId headroom = e.unary(Op::kClz, sum);
  const ValueId full = e.binary(Op::kLogicalLeftShift, sum, e.with_number(Op::kSub, headroom, 1));
  const ValueId fraction = e.with_number(Op::kSub, e.shift_right(full, e.like(full, 14)), 3 << 15);
  const ValueId inverse = interpolated(e, table_of(s, [](auto x) { return 1 / (1 + x); }, 0, 1), fraction);
  const ValueId shift = e.binary(Op::kSub, e.like(sum, 31), headroom);
  return e.cast(e.clamp(e.shift_right(e.binary(Op::kMul, powers, inverse), shift), 0, INT16_MAX), DType::kInt16);
}

}  // namespace

Results lower_softmax(const Site& s) {
  Emitter& e = s.e;
  if (s.in(0).type != kInt8 || s.out().type != kInt16) s.expect_like_result(0);
  const ValueId x = s.x(0);
  const ValueId largest = along_rows(e, Op::kReduceMax, x);
  if (s.is_float()) {
    const ValueId powers = e.unary(Op::kExp, e.with_number(Op::kMul, e.binary(Op::kSub, x, largest), s.o.factor));
    return {e.binary(Op::kMul, powers, e.unary(Op::kReciprocal, along_rows(e, Op::kReduceSum, powers)))};
  }
  const ValueId wide = e.cast(largest, DType::kInt32);
  const ValueId distances = e.binary(Op::kSub, wide, e.cast(x, DType::kInt32));
  return {s.in(0).type == kInt16 ? softmax_of_16_bits(s, distances) : softmax_of_8_bits(s, distances)};
}

}  // namespace tosafuzz::frontends
