#include <algorithm>

#include "generators/emitters.h"
#include "generators/shapes.h"

namespace tosafuzz::generators {
namespace {

int32_t draw_axis(Builder& b, ValueId x) {
  const Shape shape = b.shape(x);
  const bool longest = b.style.sizes == Sizes::kLong && b.choices.percent(60);
  return static_cast<int32_t>(longest ? std::ranges::max_element(shape) - shape.begin()
                                      : b.choices.between(0, b.rank(x) - 1));
}

bool idles(Builder& b) { return b.choices.percent(b.style.idle); }

int64_t draw_index_count(Builder& b, int64_t most) { return b.choices.percent(15) ? 1 : b.choices.between(1, most); }

ValueId new_like(Builder& b, ValueId x, Shape shape) {
  return b.input_or_constant(b.draw({b.dtype(x), std::move(shape)}, b.range(x)));
}

}  // namespace

ValueId reshape(Builder& b, ValueId x, const Shape& shape) {
  return b.add(Op::kReshape, {x, b.shape_constant(shape)}, b.dtype(x));
}

ValueId slice(Builder& b, ValueId x, const Shape& start, const Shape& size) {
  return b.add(Op::kSlice, {x, b.shape_constant(start), b.shape_constant(size)}, b.dtype(x));
}

ValueId emit_along_axis(Builder& b, Form form, ValueId x) {
  return b.add(form.op, {x}, form.row->out, {.axis = draw_axis(b, x)});
}

ValueId emit_concat(Builder& b, Form form, ValueId x) {
  const int32_t axis = draw_axis(b, x);
  Shape shape = b.shape(x);
  const auto joins = [&](ValueId id) {
    if (b.dtype(id) != b.dtype(x) || b.rank(id) != b.rank(x)) return false;
    Shape other = b.shape(id);
    other[axis] = shape[axis];
    return other == shape;
  };
  std::vector<ValueId> parts{x};
  for (int64_t more = idles(b) ? 0 : b.choices.one_of<int64_t>({1, 1, 1, 1, 1, 2, 2, 3, 5, 0}); more > 0; --more) {
    std::optional<ValueId> part;
    if (b.choices.percent(75)) {
      const bool itself = b.choices.percent(15);
      part = b.pick_value([&](ValueId id) { return (id != x || itself) && joins(id); });
    }
    if (!part) {
      shape[axis] = b.choices.between(1, 6);
      part = new_like(b, x, shape);
    }
    parts.insert(parts.begin() + b.choices.between(0, std::ssize(parts)), *part);
  }
  return b.add(form.op, parts, form.row->out, {.axis = axis});
}

ValueId emit_pad(Builder& b, Form form, ValueId x) {
  Shape padding(2 * b.shape(x).size());
  const int chance = idles(b) ? 0 : b.rank(x) > 2 ? 25 : 60;
  for (int64_t& size : padding) size = b.choices.percent(chance) ? b.choices.between(1, 3) : 0;
  const int64_t value = b.choices.percent(70) ? b.choices.between(b.range(x).min, b.range(x).max) : 0;
  return b.add(form.op, {x, b.shape_constant(padding), b.single(form.row->in, value)}, form.row->out);
}

ValueId emit_reshape(Builder& b, Form /*form*/, ValueId x) {
  if (idles(b)) return reshape(b, x, b.shape(x));
  const int rank = std::max(draw_rank(b.choices, b.style.sizes), b.size(x) == 1 ? 0 : 1);
  if (b.choices.percent(30)) {
    // Only unit axes come and go.
    Shape shape = b.shape(x);
    std::erase(shape, 1);
    while (std::ssize(shape) < rank) shape.insert(shape.begin() + b.choices.between(0, std::ssize(shape)), 1);
    return reshape(b, x, shape);
  }
  return reshape(b, x, draw_factors(b.choices, b.size(x), rank));
}

ValueId emit_slice(Builder& b, Form /*form*/, ValueId x) {
  const int chance = idles(b) ? 0 : 55;
  Shape size = b.shape(x);
  Shape start(size.size());
  for (size_t axis = 0; axis < size.size(); ++axis) {
    if (!b.choices.percent(chance)) continue;
    const int64_t whole = size[axis];
    size[axis] = b.choices.between(b.choices.percent(20) ? 1 : (whole + 1) / 2, whole);
    start[axis] = b.choices.between(0, whole - size[axis]);
  }
  return slice(b, x, start, size);
}

ValueId emit_tile(Builder& b, Form form, ValueId x) {
  Shape multiples(b.rank(x));
  const int chance = idles(b) ? 0 : 40;
  for (int64_t& times : multiples) times = b.choices.percent(chance) ? b.choices.between(2, 3) : 1;
  return b.add(form.op, {x, b.shape_constant(multiples)}, form.row->out);
}

ValueId emit_transpose(Builder& b, Form form, ValueId x) {
  tosa::IntList perms = b.choices.permutation(b.rank(x));
  if (idles(b)) std::ranges::sort(perms);
  return b.add(form.op, {x}, form.row->out, {.perms = perms});
}

ValueId emit_gather(Builder& b, Form form, ValueId x) {
  const Shape shape = b.shape(x);
  const DType index = slot_type(tosa::TypeSlot::kIndex, *form.row, {});
  const int64_t rows = form.op == Op::kRowGather ? b.choices.between(1, std::min<int64_t>(shape[1], 4)) : 1;
  // Indices that the graph computed, such as ARGMAX's, if some are in range.
  std::optional<ValueId> indices = b.pick_value([&](ValueId id) {
    return b.dtype(id) == index && b.rank(id) == 2 && b.shape(id)[0] == shape[0] && b.range(id).min >= 0 &&
           b.range(id).max <= shape[1] - rows;
  });
  if (!indices) {
    const TensorType type{index, {shape[0], draw_index_count(b, shape[1] + 3)}};
    indices = b.input_or_constant(b.draw(type, {0, shape[1] - rows}));
  }
  if (form.op == Op::kRowGather) return b.add(form.op, {x, *indices, b.single(DType::kInt32, rows)}, form.row->out);
  return b.add(form.op, {x, *indices}, form.row->out);
}

ValueId emit_scatter(Builder& b, Form form, ValueId x) {
  const Shape shape = b.shape(x);
  const int64_t width = draw_index_count(b, shape[1]);
  SeededChoices bulk(b.choices.seed());
  std::vector<int64_t> rows;
  for (int64_t n = 0; n < shape[0]; ++n) {
    const std::vector<int64_t> order = bulk.permutation(shape[1]);
    rows.insert(rows.end(), order.begin(), order.begin() + width);
  }
  return b.add(
      form.op,
      {x, b.input_or_constant(Tensor::of({slot_type(tosa::TypeSlot::kIndex, *form.row, {}), {shape[0], width}}, rows)),
       new_like(b, x, {shape[0], width, shape[2]})},
      form.row->out);
}

}  // namespace tosafuzz::generators
