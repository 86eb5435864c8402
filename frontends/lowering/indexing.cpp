// Layers that take positions from a tensor. A position out of range makes the result unpredictable, as the kernels
// refuse it.

#include <algorithm>

#include "frontends/lowering/site.h"
#include "tosa/size.h"

namespace tosafuzz::frontends {
namespace {

ValueId positions_in(const Site& s, size_t operand) {
  const NumberType type = s.in(operand).type;
  if (type != kInt32 && type != kInt64 && type != kInt16) s.refuse("with positions of " + name_of(type));
  return s.e.cast(s.x(operand), DType::kInt32);
}

/// From lists of coordinates in the leading axes of `whole` to row numbers, of shape [1, N].
ValueId row_numbers(Emitter& e, ValueId coordinates, const Shape& whole) {
  const int64_t depth = e.rank(coordinates) > 0 ? e.shape(coordinates).back() : 0;
  if (depth < 1 || depth > std::ssize(whole)) {
    fail(ErrorKind::kBadInput, "its positions do not fit {}", format_list(whole));
  }
  const ValueId lists = e.reshape(coordinates, {e.size(coordinates) / depth, depth});
  const ValueId offsets = e.binary(Op::kMul, lists, e.list(DType::kInt32, strides_of(std::span(whole).first(depth))));
  return e.reshape(e.unary(Op::kReduceSum, offsets, {.axis = 1}), {1, e.size(coordinates) / depth});
}

}  // namespace

Results lower_gather(const Site& s) {
  Emitter& e = s.e;
  const Shape whole = e.shape(s.x(0));
  const ValueId positions = positions_in(s, 1);
  const Shape picks = e.shape(positions);
  const int axis = Site::axis(s.o.axis, std::ssize(whole));
  const int64_t shared = s.o.batch_axes < 0 ? s.o.batch_axes + std::ssize(picks) : s.o.batch_axes;
  if (shared < 0 || shared > axis || shared > std::ssize(picks) ||
      !std::equal(picks.begin(), picks.begin() + shared, whole.begin())) {
    fail(ErrorKind::kBadInput, "{} and {} do not share {} batch axes", format_list(whole), format_list(picks), shared);
  }
  const int64_t batches = element_count(std::span(whole).first(shared));
  const int64_t outer = element_count(std::span(whole).first(axis));
  const int64_t count = e.size(positions) / batches;
  const ValueId repeated = e.broadcast(e.reshape(positions, {batches, 1, count}), {batches, outer / batches, count});
  const ValueId rows = e.reshape(s.x(0), {outer, whole[axis], element_count(whole) / outer / whole[axis]});
  Shape result(whole.begin(), whole.begin() + axis);
  result.insert(result.end(), picks.begin() + shared, picks.end());
  result.insert(result.end(), whole.begin() + axis + 1, whole.end());
  return {e.reshape(e.add(Op::kGather, {rows, e.reshape(repeated, {outer, count})}, e.dtype(rows)), result)};
}

Results lower_gather_nd(const Site& s) {
  Emitter& e = s.e;
  const Shape whole = e.shape(s.x(0));
  const ValueId numbers = row_numbers(e, positions_in(s, 1), whole);
  Shape result = e.shape(s.x(1));
  const Shape row(whole.begin() + result.back(), whole.end());
  result.pop_back();
  result.insert(result.end(), row.begin(), row.end());
  const ValueId rows = e.reshape(s.x(0), {1, element_count(whole) / element_count(row), element_count(row)});
  return {e.reshape(e.add(Op::kGather, {rows, numbers}, e.dtype(rows)), result)};
}

Results lower_scatter_nd(const Site& s) {
  Emitter& e = s.e;
  const Shape whole = s.list(2);
  if (element_count(whole) == 0) unsupported("tensors without elements");
  tosa::check_size({DType::kInt32, whole});
  const ValueId numbers = row_numbers(e, positions_in(s, 0), whole);
  const int64_t count = e.size(numbers);
  const int64_t width = element_count(std::span(whole).subspan(e.shape(s.x(0)).back()));
  const int64_t rows = element_count(whole) / width;
  // The kernel starts from stored zeros, whatever the zero point, and adds up the updates of one row.
  const DType type = e.dtype(s.x(1));
  const auto flipped = [&](ValueId x) {
    return s.out().type == kUint8 ? e.with_number(Op::kBitwiseXor, x, INT8_MIN) : x;
  };
  const ValueId updates = e.cast(flipped(e.reshape(s.x(1), {count, 1, width})), s.is_float() ? type : DType::kInt32);
  const ValueId checked = e.look_up(e.count_up({1, rows, 1}), e.reshape(numbers, {count, 1, 1}));
  const ValueId hits = e.binary(Op::kEqual, checked, e.count_up({1, rows, 1}));
  const ValueId sums = e.unary(Op::kReduceSum, e.select(hits, updates, e.like(updates, 0)), {.axis = 0});
  return {e.reshape(flipped(e.cast(sums, type)), whole)};
}

}  // namespace tosafuzz::frontends
