// Arithmetic on elements, changes of type, and reductions.

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "frontends/lowering/site.h"
#include "tosa/floats.h"

namespace tosafuzz::frontends {
namespace {

bool is_plain(const Site& s) { return s.is_float() || s.out().type == kInt32; }

/// How far each operand is shifted right, if the scales are powers of two that allow it.
std::optional<std::array<int, 2>> addition_shifts(const Site& s) {
  if (!s.rules.adds_by_shifts || !s.o.may_add_by_shifts || s.out().type != kInt16) return std::nullopt;
  std::array<int, 3> exponents{};
  for (size_t k = 0; k < exponents.size(); ++k) {
    const float logarithm = std::log2(k < 2 ? s.in(k).scale() : s.out().scale());
    if (std::fabs(logarithm - std::round(logarithm)) >= 1e-3F) return std::nullopt;
    exponents.at(k) = static_cast<int>(std::lround(logarithm));
  }
  if (std::max(exponents[0], exponents[1]) != exponents[2]) return std::nullopt;
  return std::array{exponents[2] - exponents[0], exponents[2] - exponents[1]};
}

/// The least float that is stored as at least `step` above the zero point.
float threshold(int64_t step, float scale) {
  const auto reaches = [&](float x) { return std::round(x / scale) >= static_cast<float>(step); };
  float x = (static_cast<float>(step) - 0.5F) * scale;
  while (reaches(x)) x = std::nextafter(x, -INFINITY);
  while (!reaches(x)) x = std::nextafter(x, INFINITY);
  return x;
}

/// TOSA cannot divide floats. A product with the reciprocal is off by at most one step, which two comparisons put
/// right.
ValueId quantize_floats(const Site& s) {
  Emitter& e = s.e;
  const tosa::DTypeInfo& type = info(tosa_type_of(s.out()).dtype);
  const int64_t first = type.min - held_zero_point(s.out());
  const int64_t steps = type.max - type.min;
  std::vector<double> thresholds{-INFINITY};
  for (int64_t i = 1; i <= steps; ++i) thresholds.push_back(threshold(first + i, s.out().scale()));
  thresholds.push_back(INFINITY);
  const Tensor table = tosa::tensor_of_numbers({DType::kFp32, {steps + 2}}, thresholds);

  const ValueId near = e.unary(Op::kClamp, e.with_number(Op::kMul, s.x(0), 1 / s.out().scale()),
                               {.min_val = {to_element(DType::kFp32, static_cast<double>(first))},
                                .max_val = {to_element(DType::kFp32, static_cast<double>(first + steps))},
                                .nan_mode = tosa::NanMode::kIgnore});
  const ValueId guess = e.cast(near, DType::kInt32);
  const auto passes = [&](int64_t above) {
    const ValueId bound = e.look_up(table, e.with_number(Op::kAdd, guess, static_cast<double>(above - first)));
    return e.cast(e.binary(Op::kGreaterEqual, s.x(0), bound), DType::kInt32);
  };
  const ValueId lower = e.binary(Op::kAdd, guess, passes(0));
  return s.stored(e.with_number(Op::kSub, e.binary(Op::kAdd, lower, passes(1)), 1));
}

/// The division is folded into the multiplier, which loses its last bits.
Multiplier divided(Multiplier multiplier, int64_t count) {
  const int shift =
      std::min(static_cast<int>(std::bit_width(static_cast<uint64_t>(count))) - 1, 31 + multiplier.exponent);
  return {(multiplier.value << shift) / count, multiplier.exponent - shift};
}

}  // namespace

Results lower_addition(const Site& s) {
  s.expect_like_result(1);
  const Op op = s.layer.kind == LayerKind::kAdd ? Op::kAdd : Op::kSub;
  std::array<ValueId, 2> terms{s.x(0), s.x(1)};
  if (is_plain(s)) return {s.activated(s.e.binary(op, terms[0], terms[1]))};
  if (const auto shifts = addition_shifts(s)) {
    for (const size_t k : {0, 1}) {
      terms.at(k) = s.scaled(s.centred(k, 1), multiplier_of(std::ldexp(0.5, -shifts->at(k))));
    }
    return {s.activated(s.stored(s.e.binary(op, terms[0], terms[1])))};
  }
  const int shift = s.out().type == kInt16 ? 15 : 20;
  const double common = 2 * double{std::max(s.in(0).scale(), s.in(1).scale())};
  for (const size_t k : {0, 1}) terms.at(k) = s.scaled(s.centred(k, shift), multiplier_of(s.in(k).scale() / common));
  const Multiplier back = multiplier_of(common / std::ldexp(double{s.out().scale()}, shift));
  return {s.activated(s.stored(s.e.binary(op, terms[0], terms[1]), {back}))};
}

Results lower_mul(const Site& s) {
  s.expect_like_result(1);
  const std::array factors = is_plain(s) ? std::array{s.x(0), s.x(1)} : std::array{s.centred(0), s.centred(1)};
  const ValueId product = s.e.binary(Op::kMul, factors[0], factors[1]);
  if (is_plain(s)) return {s.activated(product)};
  return {s.activated(s.stored(product, {s.factor(s.in(0).scale(), s.in(1).scale())}))};
}

Results lower_squared_difference(const Site& s) {
  s.expect_like_result(1);
  std::array<ValueId, 2> terms{s.x(0), s.x(1)};
  const int shift = s.out().type == kInt8 ? 7 : 0;
  const double common = is_plain(s) ? 1 : 2 * double{std::max(s.in(0).scale(), s.in(1).scale())};
  for (size_t k = 0; k < terms.size() && !is_plain(s); ++k) {
    terms.at(k) = s.scaled(s.centred(k, shift), multiplier_of(s.in(k).scale() / common));
  }
  const ValueId difference = s.e.binary(Op::kSub, terms[0], terms[1]);
  const ValueId square = s.e.binary(Op::kMul, difference, difference);
  if (is_plain(s)) return {square};
  return {s.stored(square, {multiplier_of(common * common / std::ldexp(double{s.out().scale()}, 2 * shift))})};
}

Results lower_extreme(const Site& s) {
  s.expect_like_result(1);
  const DType type = s.e.dtype(s.x(0));
  const DType wide = s.is_float() ? type : DType::kInt32;
  const std::array operands{s.e.cast(s.x(0), wide), s.e.cast(s.x(1), wide)};
  return {s.e.cast(
      s.e.binary(s.layer.kind == LayerKind::kMaximum ? Op::kMaximum : Op::kMinimum, operands[0], operands[1]), type)};
}

Results lower_quantize(const Site& s) {
  const NumberType from = s.in(0).type;
  const NumberType to = s.out().type;
  if (to != kInt8 && to != kUint8 && to != kInt16 && (to != kInt32 || from.size > 2)) {
    s.refuse(fmt::format("from {} to {}", name_of(from), name_of(to)));
  }
  if (from == kFloat32) return {quantize_floats(s)};
  const Multiplier multiplier = multiplier_of(double{s.in(0).scale()} / s.out().scale());
  ValueId value = s.centred(0);
  // RESCALE does not take what would give more than 30 bits, and that saturates in any case.
  if (from == kInt32 && multiplier.exponent >= 0) {
    const double most = std::ldexp(1.0, 29 - multiplier.exponent);
    value = s.e.clamp(value, -most, most);
  }
  return {s.stored(value, {multiplier})};
}

Results lower_dequantize(const Site& s) {
  if (!s.is_float()) s.refuse(fmt::format("to {}", name_of(s.out().type)));
  return {s.dequantised(0)};
}

Results lower_torch_quantize(const Site& s) {
  if (s.o.list.size() != 2 || s.o.list[0] > s.o.list[1]) fail(ErrorKind::kBadInput, "it has no range for its results");
  if (s.is_float() || s.out().type.size > 2) s.refuse(fmt::format("to {}", name_of(s.out().type)));
  const auto zero_point = static_cast<double>(s.out().zero_point());
  const ValueId steps = s.e.unary(Op::kClamp, s.e.with_number(Op::kMul, s.x(0), 1 / s.out().scale()),
                                  {.min_val = {to_element(DType::kFp32, s.o.list[0] - zero_point)},
                                   .max_val = {to_element(DType::kFp32, s.o.list[1] - zero_point)},
                                   .nan_mode = tosa::NanMode::kIgnore});
  return {s.stored(s.e.cast(steps, DType::kInt32))};
}

Results lower_reduction(const Site& s) {
  Emitter& e = s.e;
  const LayerKind kind = s.layer.kind;
  const Op op = kind == LayerKind::kReduceMax   ? Op::kReduceMax
                : kind == LayerKind::kReduceMin ? Op::kReduceMin
                : kind == LayerKind::kReduceAll ? Op::kReduceAll
                : kind == LayerKind::kReduceAny ? Op::kReduceAny
                                                : Op::kReduceSum;
  const bool rescales = op == Op::kReduceSum && !is_plain(s);
  const Shape input = e.shape(s.x(0));
  std::set<int> axes;
  for (const int64_t axis : s.list(1)) axes.insert(Site::axis(axis, std::ssize(input)));
  ValueId value = rescales ? s.centred(0) : s.x(0);
  Shape result;
  for (int axis = 0; axis < std::ssize(input); ++axis) {
    if (axes.contains(axis)) value = e.unary(op, value, {.axis = axis});
    if (!axes.contains(axis) || s.o.keeps_dimensions) result.push_back(e.shape(value)[axis]);
  }
  const int64_t count = kind == LayerKind::kMean ? element_count(input) / e.size(value) : 1;
  if (rescales) {
    value = s.stored(value, {divided(multiplier_of(double{s.in(0).scale()} / s.out().scale()), count)},
                     kind == LayerKind::kSum && s.rules.rounds_sum_once ? Scaling::kOnceUp : Scaling::kTwice);
  } else if (count > 1) {
    const auto divisor = static_cast<double>(count);
    value = s.is_float() ? e.with_number(Op::kMul, value, 1 / divisor) : e.with_number(Op::kIntdiv, value, divisor);
  }
  return {e.reshape(value, result)};
}

Results lower_arg_max(const Site& s) {
  if (s.out().type != kInt32 && s.out().type != kInt64) s.refuse(fmt::format("to {}", name_of(s.out().type)));
  const ValueId value = s.x(0);
  const int axis = Site::axis(s.list(1, 1)[0], s.e.rank(value));
  return {s.e.add(
      Op::kArgmax, {value}, DType::kInt32,
      {.axis = axis, .nan_mode = s.in(0).type == kFloat32 ? tosa::NanMode::kIgnore : tosa::NanMode::kPropagate})};
}

}  // namespace tosafuzz::frontends
