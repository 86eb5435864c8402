#include <algorithm>
#include <cmath>

#include "frontends/lowering/site.h"
#include "frontends/lowering/tables.h"

namespace tosafuzz::frontends {
namespace {

ValueId by_sign(Emitter& e, ValueId x, ValueId otherwise, ValueId negative) {
  if (e.shape(negative) != e.shape(x)) fail(ErrorKind::kBadInput, "its slopes do not broadcast to its input");
  return e.select(e.is_negative(x), negative, otherwise);
}

int64_t sigmoid_of_8_bits(const Site& s, int64_t stored) {
  const bool is_tanh = s.layer.kind == LayerKind::kTanh;
  return table_entry(s, stored, s.rules.sigmoid_tables == SigmoidTables::kSingle,
                     [&](auto x) { return is_tanh ? std::tanh(x) : 1 / (1 + std::exp(-x)); });
}

/// The input is brought to 27 fraction bits, and the result has the usual quantisation whatever its tensor says.
int64_t sigmoid_in_fixed_point(const Site& s, int64_t stored) {
  const auto [multiplier, exponent] = multiplier_of(std::ldexp(double{s.in(0).scale()}, 27));
  const int64_t centred = stored - s.in(0).zero_point();
  const int64_t radius = nearest(std::floor(std::ldexp(15, 27 - exponent)));
  if (centred <= -radius) return INT8_MIN;
  if (centred >= radius) return INT8_MAX;
  const int64_t x =
      rounded_shift(high_product(centred * (1 << std::max(exponent, 0)), multiplier), std::max(-exponent, 0));
  return s.layer.kind == LayerKind::kTanh ? rounded_shift(fixed_point_tanh(x), 24)
                                          : rounded_shift(fixed_point_logistic(x), 23) + INT8_MIN;
}

/// The input is brought to units of 1 / (3 * 4096), and the result has 15 fraction bits whatever its scale says.
ValueId sigmoid_of_16_bits(const Site& s) {
  const bool is_tanh = s.layer.kind == LayerKind::kTanh;
  double factor = double{s.in(0).scale()} * 3 * 4096;
  int shift = 0;
  const double doublings = std::log2(factor / 3);
  if (std::fabs(doublings) < 1e-3 || (is_tanh && std::fabs(doublings - 1) < 1e-3)) {
    factor = doublings < 0.5 ? 3 : 6;
  } else {
    for (; factor <= 32767.0 / 2 && shift <= 30; ++shift) factor *= 2;
  }
  const auto multiplier = static_cast<int64_t>(std::min(factor, 1e9));
  return s.mapped(0, [&](int64_t stored) {
    return sigmoid_by_table(shift == 0 ? stored * multiplier : high_product(stored, multiplier, shift), is_tanh);
  });
}

/// x * relu6(x + 3) / 6, in 16-bit arithmetic.
ValueId hard_swish_of_8_bits(const Site& s) {
  const float fine = s.in(0).scale() / 128;
  const auto short_multiplier = [](float real) {
    const Multiplier full = multiplier_of(real);
    return Multiplier{std::min<int64_t>(rounded_shift(full.value, 16), INT16_MAX), full.exponent};
  };
  const Multiplier to_result = short_multiplier(fine / s.out().scale());
  const Multiplier to_ramp = short_multiplier(fine / (3.F / 32768));
  if (to_result.exponent > 0 || to_ramp.exponent > 30) s.refuse("with scales that TensorFlow Lite refuses");
  const auto doubled = [](int64_t value, int times) {
    return std::clamp<int64_t>(value * (1 << times), INT16_MIN, INT16_MAX);
  };
  return s.mapped(0, [&](int64_t stored) {
    const int64_t x = (stored - s.in(0).zero_point()) * 128;
    const int64_t ramp = to_ramp.exponent > 0
                             ? doubled(high_product(doubled(x, to_ramp.exponent - 1), to_ramp.value, 15), 1)
                             : rounded_shift(high_product(x, to_ramp.value, 15), -to_ramp.exponent);
    const int64_t product = (ramp + 32768) / 2 * high_product(x, to_result.value, 15) / 32768;
    return rounded_shift(product, -to_result.exponent) + s.out().zero_point();
  });
}

}  // namespace

Results lower_relu(const Site& s) {
  const LayerKind kind = s.layer.kind;
  ValueId value = s.x(0);
  if (kind == LayerKind::kRelu6 && s.rules.relu6_only_clamps && !s.is_float() && s.out().type != kUint8) {
    const auto zero = static_cast<double>(s.in(0).zero_point());
    return {s.e.clamp(value, zero, zero + std::round(6 / s.in(0).scale()))};
  }
  if (!s.is_float() && s.in(0).quantization != s.out().quantization) {
    value = s.stored(s.centred(0), {s.factor(s.in(0).scale(), 1)});
  }
  if (kind == LayerKind::kRelu0To1) return {s.clamped(value, 0, 1)};
  return {s.activated(value, kind == LayerKind::kRelu    ? Activation::kRelu
                             : kind == LayerKind::kRelu6 ? Activation::kRelu6
                                                         : Activation::kReluN1To1)};
}

Results lower_leaky_relu(const Site& s) {
  Emitter& e = s.e;
  const float alpha = s.o.factor;
  if (s.is_float()) return {by_sign(e, s.x(0), s.x(0), e.with_number(Op::kMul, s.x(0), alpha))};
  const ValueId x = s.centred(0);
  const ValueId positive = s.scaled(x, s.factor(s.in(0).scale(), 1));
  const ValueId negative =
      s.scaled(alpha < 0 ? e.with_number(Op::kMul, x, -1) : x, s.factor(s.in(0).scale(), std::fabs(alpha)));
  return {s.stored(by_sign(e, x, positive, negative))};
}

Results lower_prelu(const Site& s) {
  Emitter& e = s.e;
  const ValueId x = s.is_float() ? s.x(0) : s.centred(0);
  if (s.is_float() || s.in(1).type != kInt8) s.expect_like_result(1);
  const ValueId product = e.binary(Op::kMul, x, s.is_float() ? s.x(1) : s.centred(1));
  if (s.is_float()) return {by_sign(e, x, x, product)};
  const ValueId positive = s.scaled(x, s.factor(s.in(0).scale(), 1));
  return {s.stored(by_sign(e, x, positive, s.scaled(product, s.factor(s.in(0).scale(), s.in(1).scale()))))};
}

Results lower_sigmoid(const Site& s) {
  if (s.is_float()) return {s.e.unary(s.layer.kind == LayerKind::kTanh ? Op::kTanh : Op::kSigmoid, s.x(0))};
  if (s.out().type == kInt16) return {sigmoid_of_16_bits(s)};
  return {s.mapped(0, [&](int64_t stored) {
    // TensorFlow Lite Micro has no kernel for uint8.
    const bool is_fixed = s.rules.sigmoid_tables == SigmoidTables::kFixedPoint && s.out().type == kInt8;
    return is_fixed ? sigmoid_in_fixed_point(s, stored) : sigmoid_of_8_bits(s, stored);
  })};
}

Results lower_hard_swish(const Site& s) {
  Emitter& e = s.e;
  if (!s.is_float()) return {hard_swish_of_8_bits(s)};
  const ValueId x = s.x(0);
  return {e.with_number(Op::kMul, e.binary(Op::kMul, x, e.clamp(e.with_number(Op::kAdd, x, 3), 0, 6)), 1.0 / 6)};
}

}  // namespace tosafuzz::frontends
