// Comparisons, logic, selection and casts.

#include "frontends/lowering/site.h"

namespace tosafuzz::frontends {
namespace {

/// The operand's stored values as float32 or int32, whatever its quantisation says.
ValueId stored_numbers(const Site& s, size_t operand) {
  if (s.in(operand).type == kFloat32) return s.x(operand);
  const ValueId wide = s.e.cast(s.x(operand), DType::kInt32);
  return s.in(operand).type == kUint8 ? s.e.with_number(Op::kAdd, wide, 128) : wide;
}

/// Quantised values are compared as numbers with 8 fraction bits, so those that are closer count as equal.
ValueId compared_operand(const Site& s, size_t operand) {
  const TensorInfo& own = s.in(operand);
  if (own.type.size > 2 || own.quantization.scales.empty() || own.type == kBool) return stored_numbers(s, operand);
  const bool is_equality = s.layer.kind == LayerKind::kEqual || s.layer.kind == LayerKind::kNotEqual;
  if (own.type == kInt16 && s.rules.orders_stored_int16 && !is_equality) return stored_numbers(s, operand);
  return s.scaled(s.centred(operand, 8), multiplier_of(own.scale()));
}

}  // namespace

Results lower_comparison(const Site& s) {
  using enum LayerKind;
  if (s.out().type != kBool || s.in(1).type != s.in(0).type) {
    s.refuse(fmt::format("from {} and {} to {}", name_of(s.in(0).type), name_of(s.in(1).type), name_of(s.out().type)));
  }
  const LayerKind kind = s.layer.kind;
  std::array operands{compared_operand(s, 0), compared_operand(s, 1)};
  if (kind == kLess || kind == kLessEqual) std::swap(operands[0], operands[1]);
  const Op op = kind == kEqual || kind == kNotEqual ? Op::kEqual
                : kind == kLess || kind == kGreater ? Op::kGreater
                                                    : Op::kGreaterEqual;
  const ValueId result = s.e.binary(op, operands[0], operands[1]);
  return {kind == kNotEqual ? s.e.unary(Op::kLogicalNot, result) : result};
}

Results lower_logic(const Site& s) {
  if (s.layer.kind == LayerKind::kLogicalNot) return {s.e.unary(Op::kLogicalNot, s.x(0))};
  s.expect_like_result(1);
  return {s.e.binary(s.layer.kind == LayerKind::kLogicalAnd ? Op::kLogicalAnd : Op::kLogicalOr, s.x(0), s.x(1))};
}

Results lower_select(const Site& s) {
  s.expect_like_result(2);
  ValueId condition = s.x(0);
  // The first version takes a condition of rank 1 along the first axis, and not the last.
  if (s.layer.kind == LayerKind::kSelect && s.e.rank(condition) == 1 && s.e.rank(s.x(1)) > 1) {
    Shape shape(s.e.rank(s.x(1)), 1);
    shape.front() = s.e.size(condition);
    condition = s.e.reshape(condition, shape);
  }
  return {s.e.select(condition, s.x(1), s.x(2))};
}

Results lower_cast(const Site& s) {
  Emitter& e = s.e;
  const DType type = tosa_type_of(s.out()).dtype;
  ValueId value = stored_numbers(s, 0);
  if (type == DType::kBool) return {e.unary(Op::kLogicalNot, e.with_number(Op::kEqual, value, 0))};
  if (info(type).is_float) return {e.cast(value, type)};
  const bool is_unsigned = s.out().type == kUint8;
  if (s.in(0).type == kFloat32) {
    const ValueId whole = e.select(e.is_negative(value), e.unary(Op::kCeil, value), e.unary(Op::kFloor, value));
    return {e.cast(is_unsigned ? e.with_number(Op::kSub, whole, 128) : whole, type)};
  }
  if (is_unsigned) value = e.with_number(Op::kBitwiseXor, value, 128);
  return {e.cast(value, type)};
}

}  // namespace tosafuzz::frontends
