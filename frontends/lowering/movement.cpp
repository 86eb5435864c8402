// Layers that only move elements.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "frontends/lowering/site.h"

namespace tosafuzz::frontends {
namespace {

/// Gives the first -1 what the others leave, by division or by subtraction.
template <class Rest>
void fill_in(Shape& sizes, int64_t neutral, const Rest& rest) {
  const auto open = std::ranges::find(sizes, -1);
  if (open == sizes.end()) return;
  *open = neutral;
  *open = rest();
}

/// An operand of CONCATENATION or PACK, in the result's quantisation. Only uint8 may have another.
ValueId joined_operand(const Site& s, size_t operand) {
  s.expect_like_result(operand);
  const TensorInfo& own = s.in(operand);
  if (s.is_float() || own.quantization.scales.empty() || s.out().quantization.scales.empty() ||
      (own.scale() == s.out().scale() && own.zero_point() == s.out().zero_point())) {
    return s.x(operand);
  }
  if (own.type != kUint8) s.refuse("of tensors with different quantisations");
  const float factor = own.scale() * (1 / s.out().scale());
  if (factor > 1e6F) s.refuse("of tensors with such different scales");
  const float bias = static_cast<float>(-own.zero_point()) * factor;
  return s.mapped(
      operand, [&](int64_t x) { return std::llround(static_cast<float>(x) * factor + bias) + s.out().zero_point(); });
}

/// One entry of STRIDED_SLICE's lists.
struct Stride {
  int64_t begin, end, step;
  bool from_first, to_last, shrinks;
};

Shape positions_of(const Stride& stride, int64_t size, bool end_is_offset) {
  if (stride.step == 0) fail(ErrorKind::kBadInput, "a stride is 0");
  const int64_t first = stride.step > 0 ? 0 : size - 1;
  const int64_t past = stride.step > 0 ? size : -1;
  const auto placed = [&](int64_t index) {
    return std::clamp(index < 0 ? index + size : index, std::min(first, past), std::max(first, past));
  };
  const int64_t begin = stride.from_first ? first : placed(stride.begin);
  if (stride.shrinks) return {begin};
  const int64_t end = stride.to_last ? past : placed(stride.end + (end_is_offset ? begin : 0));
  check_length(size);
  Shape positions;
  for (int64_t i = begin; stride.step > 0 ? i < end : i > end; i += stride.step) positions.push_back(i);
  return positions;
}

/// The operands of SPACE_TO_BATCH_ND or BATCH_TO_SPACE_ND, with a sequence as an image of width 1.
struct Blocks {
  ValueId image;
  Shape size;
  Shape edges;  // The padding or the crops.
};

Blocks blocks_of(const Site& s) {
  Shape shape = s.e.shape(s.x(0));
  const int64_t axes = std::ssize(shape) - 2;
  if (axes != 1 && axes != 2) fail(ErrorKind::kBadInput, "its input must have rank 3 or 4");
  if (axes == 1) shape.insert(shape.begin() + 2, 1);
  Blocks blocks{s.e.reshape(s.x(0), shape), s.list(1, axes), s.list(2, 2 * axes)};
  blocks.size.resize(2, 1);
  blocks.edges.resize(4, 0);
  if (std::ranges::min(blocks.size) < 1) fail(ErrorKind::kBadInput, "a block's size is below 1");
  return blocks;
}

ValueId with_own_rank(const Site& s, ValueId image) {
  const Shape n = s.e.shape(image);
  return s.e.rank(s.x(0)) == 3 ? s.e.reshape(image, {n[0], n[1], n[3]}) : image;
}

}  // namespace

Results lower_reshape(const Site& s) {
  const ValueId x = s.x(0);
  Shape shape(s.o.list.begin(), s.o.list.end());
  if (s.has(1) && s.in(1).data && s.in(1).shape.size() == 1) {
    shape = s.list(1);
  } else if (shape.empty() || shape == Shape{0}) {
    // A shape that is worked out at run time can differ from the stated one only in its batch size.
    shape = s.out().shape;
    if (!shape.empty()) shape.front() = -1;
  }
  fill_in(shape, 1, [&] { return s.e.size(x) / std::max<int64_t>(element_count(shape), 1); });
  return {s.e.reshape(x, shape)};
}

Results lower_squeeze(const Site& s) {
  const Shape input = s.e.shape(s.x(0));
  Shape result;
  for (int axis = 0; axis < std::ssize(input); ++axis) {
    const auto is_it = [&](int32_t given) { return Site::axis(given, std::ssize(input)) == axis; };
    if (s.o.list.empty() ? input[axis] != 1 : std::ranges::none_of(s.o.list, is_it)) result.push_back(input[axis]);
  }
  return {s.e.reshape(s.x(0), result)};
}

Results lower_expand_dims(const Site& s) {
  Shape shape = s.e.shape(s.x(0));
  shape.insert(shape.begin() + Site::axis(s.list(1, 1)[0], std::ssize(shape) + 1), 1);
  return {s.e.reshape(s.x(0), shape)};
}

Results lower_shape(const Site& s) {
  if (s.out().type != kInt32 && s.out().type != kInt64) s.refuse(fmt::format("to {}", name_of(s.out().type)));
  if (s.e.rank(s.x(0)) == 0) unsupported("tensors without elements");
  return {s.e.list(DType::kInt32, s.e.shape(s.x(0)))};
}

Results lower_transpose(const Site& s) {
  Shape permutation = s.list(1);
  for (int64_t& axis : permutation) axis = Site::axis(axis, std::ssize(permutation));
  return {s.e.transpose(s.x(0), permutation)};
}

Results lower_pad(const Site& s) {
  Emitter& e = s.e;
  const ValueId x = s.x(0);
  if (s.has(2)) s.expect_like_result(2);
  if (s.has(2) && !s.in(2).data) s.refuse("whose value is no constant");
  // LiteRT takes an operand without a scale for plain integers, whatever the result has.
  const TensorInfo& like = s.in(0).quantization.scales.empty() ? s.in(0) : s.out();
  const ValueId value =
      s.has(2) ? e.reshape(s.x(2), {1}) : e.list(e.dtype(x), {s.is_float() ? 0 : held_zero_point(like)});
  return {e.add(Op::kPad, {x, e.list(DType::kShape, s.list(1)), value}, e.dtype(x))};
}

Results lower_concatenation(const Site& s) {
  std::vector<ValueId> parts;
  parts.reserve(s.layer.inputs.size());
  for (size_t k = 0; k < s.layer.inputs.size(); ++k) parts.push_back(joined_operand(s, k));
  return {s.activated(s.e.concat(parts, Site::axis(s.o.axis, s.e.rank(parts.front()))))};
}

Results lower_pack(const Site& s) {
  Shape shape = s.e.shape(s.x(0));
  const int axis = Site::axis(s.o.axis, std::ssize(shape) + 1);
  shape.insert(shape.begin() + axis, 1);
  std::vector<ValueId> parts;
  parts.reserve(s.layer.inputs.size());
  for (size_t k = 0; k < s.layer.inputs.size(); ++k) {
    if (s.e.shape(s.x(k)) != s.e.shape(s.x(0))) {
      fail(ErrorKind::kBadInput, "operand {} is {}, but operand 0 is {}", k, format_list(s.e.shape(s.x(k))),
           format_list(s.e.shape(s.x(0))));
    }
    parts.push_back(s.e.reshape(joined_operand(s, k), shape));
  }
  return {s.e.concat(parts, axis)};
}

Results lower_unpack(const Site& s) {
  Shape shape = s.e.shape(s.x(0));
  const int axis = Site::axis(s.o.axis, std::ssize(shape));
  if (shape[axis] != std::ssize(s.layer.outputs)) {
    fail(ErrorKind::kBadInput, "it has {} results for an axis of {}", s.layer.outputs.size(), shape[axis]);
  }
  shape.erase(shape.begin() + axis);
  Results parts(s.layer.outputs.size());
  for (int64_t i = 0; i < std::ssize(parts); ++i) parts[i] = s.e.reshape(s.e.slice_axis(s.x(0), axis, i, 1), shape);
  return parts;
}

Results lower_split(const Site& s) {
  const bool is_even = s.layer.kind == LayerKind::kSplit;
  const ValueId x = s.x(is_even ? 1 : 0);
  const int axis = Site::axis(s.list(is_even ? 0 : 2, 1)[0], s.e.rank(x));
  const int64_t whole = s.e.shape(x)[axis];
  const int64_t count = std::ssize(s.layer.outputs);
  Shape sizes = is_even ? Shape(count, whole / count) : s.list(1, count);
  fill_in(sizes, 0, [&] { return whole - std::reduce(sizes.begin(), sizes.end()); });
  if (std::reduce(sizes.begin(), sizes.end()) != whole) {
    fail(ErrorKind::kBadInput, "its parts do not add up to {}", whole);
  }
  Results parts;
  for (int64_t start = 0; const int64_t size : sizes) {
    if (size == 0) unsupported("tensors without elements");
    parts.push_back(s.e.slice_axis(x, axis, start, size));
    start += size;
  }
  return parts;
}

Results lower_slice(const Site& s) {
  const Shape input = s.e.shape(s.x(0));
  const Shape start = s.list(1, std::ssize(input));
  Shape size = s.list(2, std::ssize(input));
  for (size_t axis = 0; axis < size.size(); ++axis) {
    size[axis] = size[axis] == -1 ? input[axis] - start[axis] : size[axis];
  }
  return {s.e.slice(s.x(0), start, size)};
}

Results lower_strided_slice(const Site& s) {
  ValueId value = s.x(0);
  const Shape input = s.e.shape(value);
  const Shape begin = s.list(1);
  const Shape end = s.list(2, std::ssize(begin));
  const Shape step = s.list(3, std::ssize(begin));
  if (begin.size() > 30) fail(ErrorKind::kBadInput, "it has {} entries", begin.size());
  const auto marks = [&](int32_t mask) { return static_cast<uint32_t>(mask) & ((1U << begin.size()) - 1); };
  const int64_t named = std::ssize(begin) - std::popcount(marks(s.o.new_axis_mask | s.o.ellipsis_mask));
  if (named > std::ssize(input) || std::popcount(marks(s.o.ellipsis_mask)) > 1) {
    fail(ErrorKind::kBadInput, "its entries do not fit {}", format_list(input));
  }
  Shape result;
  int axis = 0;
  for (size_t i = 0; i < begin.size(); ++i) {
    const auto is_in = [&](int32_t mask) { return (marks(mask) >> i & 1) != 0; };
    if (is_in(s.o.ellipsis_mask)) {
      for (int64_t left = std::ssize(input) - named; left > 0; --left) result.push_back(input[axis++]);
    } else if (is_in(s.o.new_axis_mask)) {
      result.push_back(1);
    } else {
      const Stride stride{
          begin[i], end[i], step[i], is_in(s.o.begin_mask), is_in(s.o.end_mask), is_in(s.o.shrink_mask)};
      const Shape positions = positions_of(stride, input[axis], s.o.ends_are_offsets);
      value = s.e.take(value, axis++, positions);
      if (!stride.shrinks) result.push_back(std::ssize(positions));
    }
  }
  result.insert(result.end(), input.begin() + axis, input.end());
  return {s.e.reshape(value, result)};
}

Results lower_tile(const Site& s) {
  const Shape multiples = s.list(1, s.e.rank(s.x(0)));
  if (std::ranges::count(multiples, 0) > 0) unsupported("tensors without elements");
  return {multiples.empty() ? s.x(0)
                            : s.e.add(Op::kTile, {s.x(0), s.e.list(DType::kShape, multiples)}, s.e.dtype(s.x(0)))};
}

Results lower_reverse(const Site& s) {
  ValueId value = s.x(0);
  for (const int64_t axis : s.list(1)) {
    value = s.e.unary(Op::kReverse, value, {.axis = Site::axis(axis, s.e.rank(value))});
  }
  return {value};
}

Results lower_mirror_pad(const Site& s) {
  ValueId value = s.x(0);
  const Shape input = s.e.shape(value);
  const Shape pads = s.list(1, 2 * std::ssize(input));
  const int64_t skipped = s.o.repeats_edge ? 0 : 1;
  for (int axis = 0; axis < std::ssize(input); ++axis) {
    const int64_t size = input[axis];
    const auto mirrored = [&](int64_t start, int64_t count) {
      return s.e.unary(Op::kReverse, s.e.slice_axis(value, axis, start, count), {.axis = axis});
    };
    const int64_t before = pads[size_t{2} * axis];
    const int64_t after = pads[size_t{2} * axis + 1];
    if (std::min(before, after) < 0 || std::max(before, after) > size - skipped) {
      fail(ErrorKind::kBadInput, "it cannot mirror {} and {} of an axis of {}", before, after, size);
    }
    std::vector parts{value};
    if (before > 0) parts.insert(parts.begin(), mirrored(skipped, before));
    if (after > 0) parts.push_back(mirrored(size - skipped - after, after));
    value = s.e.concat(parts, axis);
  }
  return {value};
}

Results lower_space_to_batch(const Site& s) {
  Emitter& e = s.e;
  const Blocks b = blocks_of(s);
  const ValueId padded =
      e.add(Op::kPad,
            {b.image, e.list(DType::kShape, {0, 0, b.edges[0], b.edges[1], b.edges[2], b.edges[3], 0, 0}),
             e.list(e.dtype(b.image), {s.is_float() ? 0 : held_zero_point(s.out())})},
            e.dtype(b.image));
  const Shape n = e.shape(padded);
  const Shape tiles{n[0], n[1] / b.size[0], b.size[0], n[2] / b.size[1], b.size[1], n[3]};
  if (element_count(tiles) != element_count(n)) {
    fail(ErrorKind::kBadInput, "its blocks do not divide {}", format_list(n));
  }
  const ValueId moved = e.transpose(e.reshape(padded, tiles), {2, 4, 0, 1, 3, 5});
  return {with_own_rank(s, e.reshape(moved, {n[0] * b.size[0] * b.size[1], tiles[1], tiles[3], n[3]}))};
}

Results lower_batch_to_space(const Site& s) {
  Emitter& e = s.e;
  const Blocks b = blocks_of(s);
  const Shape n = e.shape(b.image);
  const Shape tiles{b.size[0], b.size[1], n[0] / b.size[0] / b.size[1], n[1], n[2], n[3]};
  if (element_count(tiles) != element_count(n)) fail(ErrorKind::kBadInput, "its blocks do not divide {} batches", n[0]);
  Shape whole{tiles[2], n[1] * b.size[0], n[2] * b.size[1], n[3]};
  const ValueId moved = e.reshape(e.transpose(e.reshape(b.image, tiles), {2, 3, 0, 4, 1, 5}), whole);
  whole[1] -= b.edges[0] + b.edges[1];
  whole[2] -= b.edges[2] + b.edges[3];
  return {with_own_rank(s, e.slice(moved, {0, b.edges[0], b.edges[2], 0}, whole))};
}

}  // namespace tosafuzz::frontends
