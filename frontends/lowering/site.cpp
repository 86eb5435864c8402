#include "frontends/lowering/site.h"

#include <algorithm>
#include <cmath>

namespace tosafuzz::frontends {

ValueId rescale(Emitter& e, ValueId value, const std::vector<Multiplier>& multipliers, Scaling scaling, DType result,
                int64_t zero_point) {
  const bool is_reduced = scaling == Scaling::kReduced;
  Shape values;
  Shape shifts;
  for (const auto [multiplier, exponent] : multipliers) {
    // Only a short multiplier can lead to a tie, and a slightly larger one takes that away from zero.
    const bool breaks_ties = scaling == Scaling::kOnce && multiplier != 0 && multiplier % (1 << 16) == 0;
    values.push_back(is_reduced ? std::min<int64_t>(rounded_shift(multiplier, 16), INT16_MAX)
                                : multiplier + (breaks_ties ? 1 : 0));
    shifts.push_back((is_reduced ? 15 : 31) - exponent);
    if (shifts.back() < 2) unsupported("scales that differ by more than a RESCALE can make up");
  }
  return e.add(Op::kRescale,
               {value, e.list(is_reduced ? DType::kInt16 : DType::kInt32, values), e.list(DType::kInt8, shifts),
                e.list(e.dtype(value), {0}), e.list(result, {zero_point})},
               result,
               {.rounding_mode = scaling == Scaling::kTwice ? tosa::Rounding::kDouble : tosa::Rounding::kSingle,
                .scale32 = !is_reduced,
                .per_channel = multipliers.size() > 1});
}

const TensorInfo& Site::in(size_t operand) const {
  if (!has(operand)) fail(ErrorKind::kBadInput, "it lacks operand {}", operand);
  return network.tensors[layer.inputs[operand]];
}

ValueId Site::x(size_t operand) const {
  in(operand);
  return value_of(layer.inputs[operand]);
}

Shape Site::list(size_t operand, int64_t count) const {
  if (!in(operand).data && element_count(in(operand).shape) > 0) {
    refuse(fmt::format("whose operand {} is no constant", operand));
  }
  Shape values = in(operand).data ? in(operand).values() : Shape();
  if (count >= 0 && std::ssize(values) != count) {
    fail(ErrorKind::kBadInput, "operand {} has {} values, but {} are expected", operand, values.size(), count);
  }
  if (values.size() > 4096 || !std::ranges::all_of(values, [](int64_t value) { return fits_signed(value, 32); })) {
    fail(ErrorKind::kBadInput, "operand {} has too many values, or too large a one", operand);
  }
  return values;
}

Shape Site::wide_biases(size_t operand) const {
  if (!in(operand).data) refuse("on int16 with biases that are no constant");
  Shape values = in(operand).values();
  if (!std::ranges::all_of(values, [](int64_t value) { return fits_signed(value, 48); })) {
    refuse("with a bias beyond 48 bits");
  }
  return values;
}

int Site::axis(int64_t given, int64_t rank) {
  if (given < -rank || given >= rank) fail(ErrorKind::kBadInput, "there is no axis {} at rank {}", given, rank);
  return static_cast<int>(given < 0 ? given + rank : given);
}

void Site::expect_like_result(size_t operand) const {
  if (in(operand).type != out().type) {
    refuse(fmt::format("from {} to {}", name_of(in(operand).type), name_of(out().type)));
  }
}

void Site::refuse(std::string_view what) const { unsupported(fmt::format("{} {}", name_of(layer), what)); }

ValueId Site::image(size_t operand) const {
  const ValueId value = x(operand);
  if (e.rank(value) != 4) {
    fail(ErrorKind::kBadInput, "operand {} is {}, but must have rank 4", operand, format_list(e.shape(value)));
  }
  return o.channels_first ? e.transpose(value, {0, 2, 3, 1}) : value;
}

ValueId Site::from_image(ValueId result) const { return o.channels_first ? e.transpose(result, {0, 3, 1, 2}) : result; }

ValueId Site::centred(size_t operand, int shift) const {
  ValueId value = x(operand);
  const int64_t zero_point = held_zero_point(in(operand));
  if (e.dtype(value) == DType::kInt8) {
    return e.add(Op::kRescale,
                 {value, e.list(DType::kInt32, {1 << 30}), e.list(DType::kInt8, {30 - shift}),
                  e.list(DType::kInt8, {zero_point}), e.list(DType::kInt32, {0})},
                 DType::kInt32, {.rounding_mode = tosa::Rounding::kSingle, .scale32 = true});
  }
  value = e.cast(value, DType::kInt32);
  if (zero_point != 0) value = e.with_number(Op::kSub, value, static_cast<double>(zero_point));
  return shift == 0 ? value : e.with_number(Op::kMul, value, 1 << shift);
}

ValueId Site::dequantised(size_t operand) const {
  if (in(operand).type.kind == 'f') return e.cast(x(operand), DType::kFp32);
  return e.with_number(Op::kMul, e.cast(centred(operand), DType::kFp32), in(operand).scale());
}

Multiplier Site::factor(float a, float b) const {
  return multiplier_of(rules.has_double_factors ? double{a} * b / out().scale() : double{a * b / out().scale()});
}

ValueId Site::scaled(ValueId value, Multiplier multiplier) const {
  return rescale(e, value, {multiplier}, Scaling::kTwice, DType::kInt32, 0);
}

ValueId Site::stored(ValueId value, const std::vector<Multiplier>& multipliers, Scaling scaling) const {
  if (e.dtype(value) == DType::kInt48 && scaling != Scaling::kReduced) {
    value = rescale(e, value, {Multiplier()}, Scaling::kReduced, DType::kInt32, 0);
  }
  const DType type = tosa_type_of(out()).dtype;
  const int64_t zero_point = held_zero_point(out());
  if (type == DType::kInt8 || zero_point == 0) return rescale(e, value, multipliers, scaling, type, zero_point);
  // Only int8 has a zero point in TOSA.
  value = e.with_number(Op::kAdd, rescale(e, value, multipliers, scaling, DType::kInt32, 0),
                        static_cast<double>(zero_point));
  return e.cast(e.clamp(value, static_cast<double>(info(type).min), static_cast<double>(info(type).max)), type);
}

ValueId Site::clamped(ValueId result, float low, float high) const {
  const auto bound = [&](float number) -> double {
    if (is_float() || out().type == kInt32) return number;
    return static_cast<double>(held_zero_point(out())) + std::round(number / out().scale());
  };
  return e.clamp(result, bound(low), bound(high));
}

ValueId Site::activated(ValueId result, Activation activation) const {
  switch (activation) {
    case Activation::kNone: return result;
    case Activation::kRelu: return clamped(result, 0, INFINITY);
    case Activation::kReluN1To1: return clamped(result, -1, 1);
    case Activation::kRelu6: return clamped(result, 0, 6);
  }
  refuse("with a fused TANH or SIGN_BIT");
}

ValueId Site::mapped(size_t operand, const std::function<int64_t(int64_t)>& function) const {
  const ValueId value = x(operand);
  const tosa::DTypeInfo& type = info(e.dtype(value));
  const int64_t offset = out().type == kUint8 ? 128 : 0;
  tosa::TensorBuffer buffer({type.dtype, {type.max - type.min + 1}});
  for (int64_t i = 0; i < buffer.size(); ++i) {
    buffer.set(i, std::clamp(function(type.min + i + offset) - offset, type.min, type.max));
  }
  const Tensor table = std::move(buffer).finish();
  if (type.dtype == DType::kInt8) return e.add(Op::kTable, {value, e.graph.add_constant(table)}, DType::kInt8);
  return e.look_up(table, e.with_number(Op::kSub, e.cast(value, DType::kInt32), INT16_MIN));
}

}  // namespace tosafuzz::frontends
