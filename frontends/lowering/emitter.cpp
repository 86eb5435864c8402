#include "frontends/lowering/emitter.h"

#include <algorithm>

#include "formats/limits.h"
#include "tosa/floats.h"
#include "tosa/shape_rules.h"
#include "tosa/size.h"
#include "tosa/verifier.h"

namespace tosafuzz::frontends {

void check_length(int64_t count) {
  check_limit(formats::Limit::kPositions, count, formats::kBeyondLimit, "importing it needs a list of more");
}

std::string Emitter::claim(const std::string& wanted) {
  std::string name = wanted;
  while (name.empty() || !names_.insert(name).second) name = fmt::format("{}.{}", wanted, ++made_);
  return name;
}

ValueId Emitter::add(Op op, std::vector<ValueId> operands, DType result, tosa::Attributes attributes) {
  const ValueId id = graph.add_value({claim(fmt::format("{:.100}.{}", stem, ++made_)), {result, {}}, std::nullopt});
  tosa::Node node{op, std::move(operands), {id}, std::move(attributes)};
  check_signature(graph, node, tosa::kNoLevel);
  graph.values[id].type.shape = result_shape(graph, node);
  if (size(id) == 0) unsupported("tensors without elements");
  check_size(graph.type(id));
  append(std::move(node));
  return id;
}

std::vector<ValueId> Emitter::add_typed(Op op, std::vector<ValueId> operands,
                                        const std::vector<tosa::TensorType>& results, tosa::Attributes attributes) {
  std::vector<ValueId> ids;
  ids.reserve(results.size());
  for (const tosa::TensorType& type : results) {
    ids.push_back(graph.add_value({claim(fmt::format("{:.100}.{}", stem, ++made_)), type, std::nullopt}));
  }
  append({op, std::move(operands), ids, std::move(attributes)});
  return ids;
}

void Emitter::append(tosa::Node node) {
  check_limit(formats::Limit::kOperators, std::ssize(graph.nodes) + 1, formats::kBeyondLimit, "the import has more");
  graph.nodes.push_back(std::move(node));
}

ValueId Emitter::binary(Op op, ValueId a, ValueId b, tosa::Attributes attributes) {
  const int most = std::max(rank(a), rank(b));
  std::vector operands{with_rank(a, most), with_rank(b, most)};
  if (op == Op::kMul) operands.push_back(list(DType::kInt8, {0}));
  const bool compares = op == Op::kGreater || op == Op::kGreaterEqual || op == Op::kEqual;
  return add(op, std::move(operands), compares ? DType::kBool : dtype(a), std::move(attributes));
}

ValueId Emitter::select(ValueId condition, ValueId a, ValueId b) {
  const int most = std::max({rank(condition), rank(a), rank(b)});
  return add(Op::kSelect, {with_rank(condition, most), with_rank(a, most), with_rank(b, most)}, dtype(a));
}

ValueId Emitter::divide(ValueId a, ValueId b) {
  const ValueId inverse = unary(Op::kReciprocal, b);
  const ValueId guess = binary(Op::kMul, a, inverse);
  const Shape whole = shape(guess);
  const auto column = [&](ValueId x) { return reshape(broadcast(x, whole), {size(guess), 1, 1}); };
  // A dot product rounds only once, so it gives a - guess * b exactly.
  const ValueId left = concat({column(a), column(guess)}, 2);
  const ValueId right = concat({column(like(a, 1)), column(with_number(Op::kMul, b, -1))}, 1);
  const ValueId zero = list(dtype(a), {0});
  const ValueId rest = reshape(add(Op::kMatmul, {left, right, zero, zero}, dtype(a)), whole);
  const ValueId step = binary(Op::kMul, rest, inverse);
  // An infinity or a division by 0 makes the step NaN, for which the comparison is false.
  const ValueId is_small = binary(Op::kGreater, unary(Op::kAbs, guess), unary(Op::kAbs, step));
  return select(is_small, binary(Op::kAdd, guess, step), guess);
}

ValueId Emitter::high_product(ValueId a, ValueId b) {
  return add(Op::kMul, {a, b, list(DType::kInt8, {31})}, DType::kInt32);
}

ValueId Emitter::list(DType type, const Shape& values) {
  return graph.add_constant(Tensor::of({type, {std::ssize(values)}}, values));
}

ValueId Emitter::like(ValueId x, double number) {
  return graph.add_constant(Tensor::filled({dtype(x), Shape(rank(x), 1)}, to_element(dtype(x), number)));
}

ValueId Emitter::clamp(ValueId x, double min, double max) {
  const DType type = dtype(x);
  const int64_t low = to_element(type, min);
  const int64_t high = to_element(type, max);
  if (!info(type).is_float && low == info(type).min && high == info(type).max) return x;
  if (type == DType::kInt32) return with_number(Op::kMinimum, with_number(Op::kMaximum, x, min), max);
  return unary(Op::kClamp, x, {.min_val = {low}, .max_val = {high}});
}

ValueId Emitter::reshape(ValueId x, const Shape& to) {
  if (shape(x) == to) return x;
  if (graph.is_constant(x) && element_count(to) == size(x)) return graph.add_constant(graph.constant(x).reshaped(to));
  return add(Op::kReshape, {x, list(DType::kShape, to)}, dtype(x));
}

ValueId Emitter::with_rank(ValueId x, int wanted) {
  Shape to = shape(x);
  to.insert(to.begin(), std::max(wanted - rank(x), 0), 1);
  return reshape(x, to);
}

ValueId Emitter::broadcast(ValueId x, const Shape& to) {
  x = with_rank(x, static_cast<int>(to.size()));
  Shape multiples = shape(x);
  for (size_t axis = 0; axis < multiples.size(); ++axis) {
    if (multiples.size() != to.size() || (multiples[axis] != 1 && multiples[axis] != to[axis])) {
      fail(ErrorKind::kBadInput, "{} does not broadcast to {}", format_list(shape(x)), format_list(to));
    }
    multiples[axis] = to[axis] / multiples[axis];
  }
  return shape(x) == to ? x : add(Op::kTile, {x, list(DType::kShape, multiples)}, dtype(x));
}

ValueId Emitter::transpose(ValueId x, const Shape& permutation) {
  return permutation.empty() && rank(x) == 0 ? x : unary(Op::kTranspose, x, {.perms = permutation});
}

ValueId Emitter::slice(ValueId x, const Shape& start, const Shape& extent) {
  if (extent == shape(x) && start == Shape(extent.size())) return x;
  return add(Op::kSlice, {x, list(DType::kShape, start), list(DType::kShape, extent)}, dtype(x));
}

ValueId Emitter::slice_axis(ValueId x, int axis, int64_t start, int64_t extent) {
  Shape starts(rank(x));
  Shape extents = shape(x);
  starts[axis] = start;
  extents[axis] = extent;
  return slice(x, starts, extents);
}

ValueId Emitter::concat(const std::vector<ValueId>& parts, int axis) {
  if (parts.size() == 1) return parts.front();
  if (parts.size() <= tosa::kLevel8K.max_list) return add(Op::kConcat, parts, dtype(parts.front()), {.axis = axis});
  const auto middle = parts.begin() + std::ssize(parts) / 2;
  return concat({concat({parts.begin(), middle}, axis), concat({middle, parts.end()}, axis)}, axis);
}

ValueId Emitter::take(ValueId x, int axis, const Shape& positions) {
  if (positions.empty()) unsupported("tensors without elements");
  if (std::ranges::adjacent_find(positions, [](int64_t a, int64_t b) { return b != a + 1; }) == positions.end()) {
    return slice_axis(x, axis, positions.front(), std::ssize(positions));
  }
  Shape result = shape(x);
  const int64_t outer = element_count(std::span(result).first(axis));
  const ValueId rows = reshape(x, {outer, result[axis], size(x) / outer / result[axis]});
  result[axis] = std::ssize(positions);
  check_length(outer * result[axis]);
  tosa::TensorBuffer indices({DType::kInt32, {outer, result[axis]}});
  for (int64_t i = 0; i < indices.size(); ++i) indices.set(i, positions[i % result[axis]]);
  return reshape(add(Op::kGather, {rows, graph.add_constant(std::move(indices).finish())}, dtype(x)), result);
}

ValueId Emitter::look_up(ValueId table, ValueId indices) {
  return reshape(add(Op::kGather, {table, reshape(indices, {1, size(indices)})}, dtype(table)), shape(indices));
}

ValueId Emitter::count_up(const Shape& shape) {
  check_length(element_count(shape));
  tosa::TensorBuffer numbers({DType::kInt32, shape});
  for (int64_t i = 0; i < numbers.size(); ++i) numbers.set(i, i);
  return graph.add_constant(std::move(numbers).finish());
}

}  // namespace tosafuzz::frontends
