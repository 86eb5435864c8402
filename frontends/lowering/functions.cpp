// Functions of one element, other than the activations.

#include <numbers>

#include "frontends/lowering/site.h"
#include "frontends/lowering/tables.h"

namespace tosafuzz::frontends {
namespace {

constexpr double kGeluSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr float kGeluCubic = 0.044715F;

/// Where a function has no finite value, the kernels' tables have the result's least or greatest number.
template <class Real>
Real function_of(const Site& s, Real x) {
  const auto stored = [&](int64_t value) { return static_cast<float>(value - s.out().zero_point()) * s.out().scale(); };
  const auto single = static_cast<float>(x);
  switch (s.layer.kind) {
    case LayerKind::kExp: return std::exp(single);
    case LayerKind::kLog: return x > 0 ? std::log(single) : stored(s.out().type == kInt8 ? INT8_MIN : INT16_MIN);
    case LayerKind::kRsqrt: return x > 0 ? 1 / std::sqrt(single) : stored(INT16_MAX);
    case LayerKind::kElu: return x < 0 ? std::expm1(x) : x;
    default: break;
  }
  if (!s.o.is_approximate) return x / 2 * std::erfc(x * static_cast<Real>(-std::numbers::sqrt2 / 2));
  return x / 2 * (1 + std::tanh(static_cast<Real>(kGeluSlope) * (x + Real{kGeluCubic} * x * x * x)));
}

/// 8 bits have an entry for each value, and 16 bits a line between each two of 513 samples.
std::function<int64_t(int64_t)> table_function(const Site& s) {
  const auto function = [&s](auto x) { return function_of(s, x); };
  if (s.out().type != kInt16) {
    const bool is_single = s.rules.sigmoid_tables != SigmoidTables::kDouble;
    return [&s, function, is_single](int64_t stored) { return table_entry(s, stored, is_single, function); };
  }
  if (s.in(0).zero_point() != 0 || s.out().zero_point() != 0) s.refuse("on int16 with a zero point");
  const float unit = 65536 / (s.out().scale() * INT16_MAX - s.out().scale() * INT16_MIN);
  const Shape samples = samples_of<float>(function, s.in(0).scale() * INT16_MIN, s.in(0).scale() * INT16_MAX, unit);
  return [samples](int64_t stored) {
    const int64_t index = 256 + (stored >> 7);
    const int64_t slope = sign_extend(samples[index + 1] - samples[index], 16);
    return sign_extend(samples[index] + high_product(slope, stored & 127, 7), 16);
  };
}

/// TOSA's POW takes only finite numbers that are not negative.
ValueId square_root(Emitter& e, ValueId x) {
  const ValueId is_usual = e.binary(Op::kLogicalAnd, e.binary(Op::kGreaterEqual, x, e.like(x, 0)),
                                    e.binary(Op::kGreater, e.like(x, INFINITY), x));
  const ValueId root = e.with_number(Op::kPow, e.select(is_usual, x, e.like(x, 1)), 0.5);
  return e.select(is_usual, root, e.select(e.is_negative(x), e.like(x, NAN), x));
}

ValueId function_of_floats(const Site& s) {
  Emitter& e = s.e;
  const ValueId x = s.x(0);
  switch (s.layer.kind) {
    case LayerKind::kExp: return e.unary(Op::kExp, x);
    case LayerKind::kLog: return e.unary(Op::kLog, x);
    case LayerKind::kSin: return e.unary(Op::kSin, x);
    case LayerKind::kCos: return e.unary(Op::kCos, x);
    case LayerKind::kFloor: return e.unary(Op::kFloor, x);
    case LayerKind::kCeil: return e.unary(Op::kCeil, x);
    case LayerKind::kSqrt: return square_root(e, x);
    case LayerKind::kSquare: return e.binary(Op::kMul, x, x);
    case LayerKind::kElu: return e.select(e.is_negative(x), e.with_number(Op::kSub, e.unary(Op::kExp, x), 1), x);
    default: break;
  }
  ValueId sigmoid = 0;
  if (s.o.is_approximate) {
    const ValueId bend = e.with_number(Op::kAdd, e.with_number(Op::kMul, e.binary(Op::kMul, x, x), kGeluCubic), 1);
    sigmoid = e.unary(Op::kTanh, e.with_number(Op::kMul, e.binary(Op::kMul, x, bend), kGeluSlope));
  } else {
    sigmoid = e.unary(Op::kErf, e.with_number(Op::kMul, x, std::numbers::sqrt2 / 2));
  }
  return e.binary(Op::kMul, e.with_number(Op::kAdd, sigmoid, 1), e.with_number(Op::kMul, x, 0.5));
}

}  // namespace

Results lower_abs(const Site& s) {
  if (s.is_float() || s.out().type == kInt32) return {s.e.unary(Op::kAbs, s.x(0))};
  const ValueId magnitude = s.e.unary(Op::kAbs, s.centred(0));
  if (s.in(0).quantization.scales.empty()) return {s.e.cast(magnitude, s.e.dtype(s.x(0)))};
  return {s.stored(magnitude, {s.factor(s.in(0).scale(), 1)})};
}

Results lower_neg(const Site& s) {
  Emitter& e = s.e;
  if (s.is_float() || s.out().type == kInt32) return {e.with_number(Op::kMul, s.x(0), -1)};
  if (s.rules.negates_numbers && !s.in(0).quantization.scales.empty()) {
    return {s.stored(e.with_number(Op::kMul, s.centred(0), -1), {s.factor(s.in(0).scale(), 1)})};
  }
  return {e.cast(e.with_number(Op::kMul, e.cast(s.x(0), DType::kInt32), -1), e.dtype(s.x(0)))};
}

Results lower_function(const Site& s) {
  return {s.is_float() ? function_of_floats(s) : s.mapped(0, table_function(s))};
}

Results lower_rsqrt(const Site& s) {
  Emitter& e = s.e;
  if (s.is_float()) return {e.unary(Op::kRsqrt, s.x(0))};
  const tosa::DTypeInfo& type = info(e.dtype(s.x(0)));
  std::function<int64_t(int64_t)> entry;
  if (s.out().type == kInt16 && !s.rules.has_fixed_point_rsqrt) {
    entry = table_function(s);
  } else {
    constexpr int kFractionBits = 20;
    const float own = s.in(0).scale();
    Multiplier back = multiplier_of(1 / (s.rules.has_fixed_point_rsqrt ? std::sqrt(double{own}) * s.out().scale()
                                                                       : double{std::sqrt(own) * s.out().scale()}));
    back.exponent -= kFractionBits;
    if (back.exponent > 10) s.refuse("with scales that overflow");
    entry = [&s, back, most = type.max](int64_t steps) -> int64_t {
      if (steps == 0) return most;
      const Multiplier root = fixed_point_rsqrt(steps);
      return scaled_by(scaled_by(1, {root.value, root.exponent + kFractionBits}), back) + s.out().zero_point();
    };
  }
  // The kernels refuse a negative number. It lies outside this table, which makes the result unpredictable.
  tosa::TensorBuffer table({type.dtype, {type.max - s.in(0).zero_point() + 1}});
  for (int64_t i = 0; i < table.size(); ++i) table.set(i, std::clamp(entry(i), type.min, type.max));
  return {e.look_up(std::move(table).finish(), s.centred(0))};
}

}  // namespace tosafuzz::frontends
