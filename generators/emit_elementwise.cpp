#include <algorithm>

#include "generators/emitters.h"

namespace tosafuzz::generators {
namespace {

/// What a further operand may hold, and what a new one should hold for the result to be lively.
struct Wanted {
  DType dtype;
  ValueRange legal;
  ValueRange lively;
};

ValueRange any_value(DType dtype) { return info(dtype).is_float ? full_range(DType::kInt32) : full_range(dtype); }

Wanted like(const Builder& b, ValueId x) { return {b.dtype(x), any_value(b.dtype(x)), b.range(x)}; }

bool broadcasts(const Shape& a, const Shape& b) {
  return std::ranges::equal(a, b, [](int64_t i, int64_t j) { return i == j || i == 1 || j == 1; });
}

Shape draw_broadcast_shape(Choices& choices, Shape shape) {
  if (!choices.percent(45)) return shape;
  for (int64_t& size : shape) {
    if (size > 1) {
      if (choices.percent(50)) size = 1;
    } else if (choices.percent(20)) {
      size = choices.between(2, 4);
    }
  }
  return shape;
}

/// An operand that broadcasts with `x`. One that the graph has already closes a diamond.
ValueId partner(Builder& b, ValueId x, const Wanted& wanted) {
  Choices& choices = b.choices;
  const Shape shape = b.shape(x);
  const bool can_reshape = b.support.has(Op::kReshape, wanted.dtype);
  const auto is_legal = [&](ValueId id) {
    return b.dtype(id) == wanted.dtype && b.range(id).min >= wanted.legal.min && b.range(id).max <= wanted.legal.max;
  };
  const auto fits = [&](ValueId id) {
    return is_legal(id) && b.rank(id) == b.rank(x) && broadcasts(b.shape(id), shape);
  };

  std::optional<ValueId> found;
  if (choices.percent(b.is_variable(x) ? 75 : 25)) {
    const bool itself = choices.percent(6);
    found = b.pick_value([&](ValueId id) {
      return (id != x || itself) && (fits(id) || (can_reshape && is_legal(id) && b.size(id) == b.size(x)));
    });
  } else if (choices.percent(40)) {
    found = b.pick_constant(fits);
  }
  if (found) return fits(*found) ? *found : reshape(b, *found, shape);

  const TensorType type{wanted.dtype, draw_broadcast_shape(choices, shape)};
  const Tensor value = b.draw(type, within(wanted.lively, wanted.legal));
  if (can_reshape && choices.percent(8)) return reshape(b, b.constant(value.reshaped({value.size()})), type.shape);
  return b.input_or_constant(value);
}

/// The operands that cannot make x + y, x - y or, if `swapped`, y - x overflow.
Wanted addend(const Builder& b, Op op, ValueId x, bool swapped) {
  if (b.dtype(x) == DType::kInt64) return like(b, x);
  const auto [min, max] = b.range(x);
  ValueRange legal{INT32_MIN - min, INT32_MAX - max};
  if (op == Op::kSub) {
    legal = swapped ? ValueRange{INT32_MIN + max, INT32_MAX + min} : ValueRange{max - INT32_MAX, min - INT32_MIN};
  }
  if (legal.min > legal.max) throw Rejected();
  const int64_t size = amplitude(b.range(x));
  return {DType::kInt32, within(legal, full_range(DType::kInt32)), {-size, size}};
}

ValueId shift_amounts(Builder& b, Op op, ValueId x) {
  const int64_t most = info(b.dtype(x)).bits - 1;
  const bool any = op == Op::kLogicalLeftShift || b.choices.percent(25);
  return partner(b, x, {b.dtype(x), {0, most}, {0, any ? most : bits_in(amplitude(b.range(x))) - 1}});
}

ValueId divisors(Builder& b, ValueId x) {
  const int64_t limit = int64_t{1} << b.choices.between(1, bits_in(amplitude(b.range(x))) * 2 / 3 + 1);
  if (b.choices.percent(40)) return partner(b, x, {b.dtype(x), {1, full_range(b.dtype(x)).max}, {1, limit}});
  const TensorType type{b.dtype(x), draw_broadcast_shape(b.choices, b.shape(x))};
  std::vector<int64_t> values = b.draw(type, {-limit, limit}).values();
  std::ranges::replace(values, 0, limit);
  if (b.range(x).min == INT32_MIN) std::ranges::replace(values, -1, 1);
  return b.input_or_constant(Tensor::of(type, values));
}

/// `x` with a bit flipped in half of the elements, since unrelated values are hardly ever equal or nearly so.
ValueId near_copy(Builder& b, ValueId x) {
  const Tensor original = b.tensor(x);
  const int64_t bits = b.choices.percent(50) && !info(original.dtype()).is_float ? 31 : 2;
  std::vector<int64_t> values =
      uniform_tensor(b.choices.seed(), {DType::kInt32, original.shape()}, {-bits, bits - 1}).values();
  for (int64_t i = 0; i < original.size(); ++i) values[i] = original[i] ^ (values[i] < 0 ? 0 : int64_t{1} << values[i]);
  return b.input_or_constant(Tensor::of(original.type(), values));
}

ValueId filled_like(Builder& b, ValueId x, int64_t value) {
  return b.constant(filled_with({b.dtype(x), Shape(b.rank(x), 1)}, value));
}

ValueId second_operand(Builder& b, Op op, ValueId x, bool swapped) {
  if (b.choices.percent(b.style.idle)) return filled_like(b, x, op == Op::kIntdiv || op == Op::kLogicalAnd ? 1 : 0);
  const bool compares = op == Op::kSub || op == Op::kMaximum || op == Op::kMinimum;
  if (compares && b.choices.percent(b.style.aimed / 3)) return near_copy(b, x);
  switch (op) {
    case Op::kAdd:
    case Op::kSub: return partner(b, x, info(b.dtype(x)).is_float ? like(b, x) : addend(b, op, x, swapped));
    case Op::kPow: return partner(b, x, {b.dtype(x), {-8, 8}, {b.choices.percent(40) ? -3 : 0, 3}});
    case Op::kIntdiv: return divisors(b, x);
    case Op::kArithmeticRightShift:
    case Op::kLogicalLeftShift:
    case Op::kLogicalRightShift: return shift_amounts(b, op, x);
    case Op::kEqual:
    case Op::kGreater:
    case Op::kGreaterEqual:
      if (b.choices.percent(op == Op::kEqual ? 80 : 30)) return near_copy(b, x);
      [[fallthrough]];
    case Op::kMaximum:
    case Op::kMinimum: return partner(b, x, like(b, x));
    default: return partner(b, x, {b.dtype(x), full_range(b.dtype(x)), full_range(b.dtype(x))});
  }
}

ValueId emit_select(Builder& b, ValueId x) {
  const ValueId condition = partner(b, x, {DType::kBool, {0, 1}, {0, 1}});
  const ValueId other = partner(b, x, like(b, x));
  if (!broadcasts(b.shape(condition), b.shape(other))) throw Rejected();
  const bool swapped = b.choices.percent(50);
  return b.add(Op::kSelect, {condition, swapped ? other : x, swapped ? x : other}, b.dtype(x));
}

}  // namespace

ValueId emit_unary(Builder& b, Form form, ValueId x) {
  if ((form.op == Op::kLog || form.op == Op::kRsqrt) && b.choices.percent(85)) x = made_positive(b, x);
  const bool may_be_unsigned = form.op == Op::kCast && (b.support.scope & tosa::part::kDraft) != 0 &&
                               !info(form.row->in).is_float && form.row->in != DType::kBool;
  return b.add(form.op, {x}, form.row->out, {.input_unsigned = may_be_unsigned && b.choices.percent(30)});
}

ValueId emit_clamp(Builder& b, Form form, ValueId x) {
  if (info(form.row->in).is_float) return emit_float_clamp(b, form, x);
  const auto [min, max] = b.range(x);
  const int64_t reach = (max - min) * 2 / 5;
  const ValueRange type = full_range(form.row->in);
  if (b.choices.percent(b.style.idle)) {
    return b.add(form.op, {x}, form.row->out, {.min_val = {type.min}, .max_val = {type.max}});
  }
  return b.add(form.op, {x}, form.row->out,
               {.min_val = {b.choices.percent(80) ? min + b.choices.between(0, reach) : type.min},
                .max_val = {b.choices.percent(65) ? max - b.choices.between(0, reach) : type.max}});
}

ValueId emit_negate(Builder& b, Form form, ValueId x) {
  const DType type = form.row->in;
  return b.add(form.op, {x, b.zero_point(type), b.zero_point(type)}, type);
}

ValueId emit_table(Builder& b, Form form, ValueId x) {
  const TensorType type{form.row->in, {form.row->in == DType::kInt8 ? 256 : 513}};
  std::optional<ValueId> table;
  if (b.choices.percent(30)) table = b.pick_constant([&](ValueId id) { return b.tensor(id).type() == type; });
  if (!table) {
    std::vector<int64_t> entries = b.draw(type, full_range(type.dtype)).values();
    for (size_t i = 1; i < entries.size(); ++i) {
      entries[i] = std::clamp(entries[i], entries[i - 1] + INT16_MIN, entries[i - 1] + INT16_MAX);
    }
    table = b.constant(Tensor::of(type, entries));
  }
  return b.add(form.op, {x, *table}, form.row->out);
}

ValueId emit_binary(Builder& b, Form form, ValueId x) {
  const Op op = form.op;
  if (op == Op::kSelect) return emit_select(b, x);
  if (op == Op::kPow) x = made_positive(b, x);
  const bool x_must_be_first = op == Op::kPow || op == Op::kIntdiv || op == Op::kArithmeticRightShift ||
                               op == Op::kLogicalLeftShift || op == Op::kLogicalRightShift;
  const bool swapped = !x_must_be_first && b.choices.percent(35);
  const ValueId y = second_operand(b, op, x, swapped);
  Attributes attributes{.round = op == Op::kArithmeticRightShift && b.choices.percent(50)};
  if ((op == Op::kMaximum || op == Op::kMinimum) && b.choices.percent(20)) attributes.nan_mode = tosa::NanMode::kIgnore;
  return b.add(op, {swapped ? y : x, swapped ? x : y}, form.row->out, attributes);
}

ValueId emit_mul(Builder& b, Form form, ValueId x) {
  const DType type = form.row->in;
  if (b.choices.percent(b.style.idle)) {
    return b.add(form.op, {x, filled_like(b, x, 1), b.single(DType::kInt8, 0)}, form.row->out);
  }
  if (type == DType::kInt32 && b.choices.percent(b.style.aimed / 2)) {
    // Few bits are shifted out, so many products are ties.
    const int64_t zeros = b.choices.between(0, 28);
    const ValueId y = filled_like(b, x, b.choices.one_of<int64_t>({1, 1, -1, 3, -5}) << zeros);
    return b.add(form.op, {x, y, b.single(DType::kInt8, zeros + b.choices.between(1, 6))}, form.row->out);
  }
  const ValueId y = partner(b, x, {type, any_value(type), draw_range(b.choices, type)});
  const int bits = bits_in(amplitude(b.range(x))) + bits_in(amplitude(b.range(y)));
  // With no shift the product wraps; with one it must fit.
  int64_t shift = 0;
  if (type == DType::kInt32 && b.choices.percent(75)) {
    shift = b.choices.between(std::max(bits - 31, 1), std::max(bits - 6, 1));
  }
  const bool swapped = b.choices.percent(35);
  return b.add(form.op, {swapped ? y : x, swapped ? x : y, b.single(DType::kInt8, shift)}, form.row->out);
}

}  // namespace tosafuzz::generators
