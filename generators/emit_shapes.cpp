#include <algorithm>

#include "generators/emitters.h"

namespace tosafuzz::generators {
namespace {

ValueId drawn_shape(Builder& b, int64_t length, ValueRange range) {
  const std::optional<ValueId> earlier = b.pick_shape(
      [&](ValueId id) { return b.size(id) == length && b.range(id).min >= range.min && b.range(id).max <= range.max; });
  if (earlier && b.choices.percent(60)) return *earlier;
  return b.constant(uniform_tensor(b.choices.seed(), {DType::kShape, {length}}, range));
}

/// Its result has `length` values, except for DIM's.
ValueId add_shape_operator(Builder& b, Op op, ValueId x, int64_t length) {
  const auto of = [&](std::initializer_list<ValueRange> ranges) {
    std::vector<ValueId> operands;
    for (const ValueRange range : ranges) operands.push_back(drawn_shape(b, length, range));
    return b.add(op, operands, DType::kShape);
  };
  switch (op) {
    case Op::kDim:
      return b.add(op, {x}, DType::kShape, {.axis = static_cast<int32_t>(b.choices.between(0, b.rank(x) - 1))});
    case Op::kConcatShape: {
      std::vector<ValueId> parts;
      for (int64_t left = length; left > 0; left -= b.size(parts.back())) {
        parts.push_back(drawn_shape(b, b.choices.between(1, left), {-9, 999}));
      }
      return b.add(op, parts, DType::kShape);
    }
    case Op::kSliceShape: {
      const int64_t start = b.choices.between(0, 3);
      const ValueId whole = drawn_shape(b, start + length + b.choices.between(0, 3), {-9, 999});
      return b.add(op, {whole, b.single(DType::kInt32, start), b.single(DType::kInt32, length)}, DType::kShape);
    }
    case Op::kExp2Shape: return of({{0, 29}});
    case Op::kLog2CeilShape:
    case Op::kLog2FloorShape: return of({{1, b.choices.one_of<int64_t>({9, 70000})}});
    case Op::kModShape:
    case Op::kDivShape:
    case Op::kDivCeilShape:
    case Op::kDivFloorShape: return of({{0, 999}, {1, 20}});
    default: return of({{-99, 999}, {-99, 999}});
  }
}

ValueId emit_assertion(Builder& b, ValueId x) {
  const ValueId first = drawn_shape(b, b.choices.between(1, 6), {1, 999});
  const bool broadcasts = b.choices.percent(50);
  Shape second = b.tensor(first).values();
  for (int64_t& size : second) size = broadcasts && b.choices.percent(40) ? 1 : size;
  b.add_node({Op::kAssertEqualShape, {first, b.shape_constant(second)}, {}, {.allow_broadcast = broadcasts}}, {});
  return b.add_helper(Op::kIdentity, {x}, b.tensor(x).type());
}

}  // namespace

ValueId emit_shape_operator(Builder& b, Form form, ValueId x) {
  if (form.op == Op::kAssertEqualShape) return emit_assertion(b, x);
  const int64_t rank = std::max(b.rank(x), 1);
  ValueId shape = add_shape_operator(b, form.op, x, rank);
  if (b.rank(x) == 0 || !b.support.has(Op::kSlice, b.dtype(x)) || !b.support.has(Op::kAddShape, DType::kShape)) {
    return x;
  }

  // It decides where a slice starts, so that a wrong value shows in the data.
  if (b.size(shape) < rank) shape = b.add(Op::kConcatShape, {shape, b.shape_constant(Shape(rank - 1))}, DType::kShape);
  Shape size = b.shape(x);
  Shape correction = b.tensor(shape).values();
  for (size_t axis = 0; axis < size.size(); ++axis) {
    const int64_t start = b.choices.between(0, size[axis] / 3);
    size[axis] -= start + b.choices.between(0, size[axis] / 4);
    correction[axis] = start - correction[axis];
  }
  const ValueId start = b.add(Op::kAddShape, {shape, b.shape_constant(correction)}, DType::kShape);
  return b.add(Op::kSlice, {x, start, b.shape_constant(size)}, b.dtype(x));
}

}  // namespace tosafuzz::generators
