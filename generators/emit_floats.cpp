#include <algorithm>
#include <cmath>

#include "generators/emitters.h"
#include "generators/steps.h"
#include "tosa/floats.h"

namespace tosafuzz::generators {
namespace {

/// Sums and differences with the maximum taken away first, as frameworks write them.
ValueId softmax(Builder& b, ValueId x, int32_t axis) {
  const DType type = b.dtype(x);
  const ValueId powers =
      b.add(Op::kExp, {b.add(Op::kSub, {x, b.add(Op::kReduceMax, {x}, type, {.axis = axis})}, type)}, type);
  const ValueId scale = b.add(Op::kReciprocal, {b.add(Op::kReduceSum, {powers}, type, {.axis = axis})}, type);
  return b.add(Op::kMul, {powers, scale, b.single(DType::kInt8, 0)}, type);
}

ValueId normalise(Builder& b, ValueId x, int32_t axis) {
  const DType type = b.dtype(x);
  const ValueId shift = b.single(DType::kInt8, 0);
  const ValueId squares = b.add(Op::kReduceSum, {b.add(Op::kMul, {x, x, shift}, type)}, type, {.axis = axis});
  return b.add(Op::kMul, {x, b.add(Op::kRsqrt, {squares}, type), shift}, type);
}

}  // namespace

ValueId made_positive(Builder& b, ValueId x) {
  if (b.range(x).min >= 0) return x;
  if (b.producer(x) != nullptr && b.support.has(Op::kAbs, b.dtype(x))) return b.add(Op::kAbs, {x}, b.dtype(x));
  return b.input(b.draw(b.tensor(x).type(), {0, amplitude(b.range(x))}));
}

ValueId emit_float_clamp(Builder& b, Form form, ValueId x) {
  const Tensor values = b.tensor(x);
  const auto bound = [&](double otherwise) {
    const double drawn = to_number(values.dtype(), values[b.choices.between(0, values.size() - 1)]);
    return std::isnan(drawn) || b.choices.percent(15) ? otherwise : b.choices.percent(15) ? 0 : drawn;
  };
  const std::array ends{bound(-INFINITY), bound(INFINITY)};
  return b.add(form.op, {x}, form.row->out,
               {.min_val = {to_element(values.dtype(), std::ranges::min(ends))},
                .max_val = {to_element(values.dtype(), std::ranges::max(ends))}});
}

ValueId emit_fft(Builder& b, Form form, ValueId x) {
  Shape size = b.shape(x);
  for (const size_t axis : {1, 2}) size[axis] = int64_t{1} << std::min(bits_in(size[axis]) - 1, 5);
  size[0] = std::min(size[0], std::max<int64_t>(4 * b.budget().products / (size[1] * size[1] * size[2] * size[2]), 1));
  const TensorType type{form.row->in, size};
  if (size != b.shape(x)) {
    const bool can_cut = b.producer(x) != nullptr && b.support.has(Op::kSlice, type.dtype);
    x = can_cut ? slice(b, x, Shape(3), size) : b.input(b.draw(type, b.range(x)));
  }
  tosa::Node node{.op = form.op, .inputs = {x}, .attributes = {.local_bound = b.choices.percent(50)}};
  if (form.op == Op::kFft2d) {
    const std::optional<ValueId> other =
        b.pick_value([&](ValueId id) { return id != x && b.tensor(id).type() == type; });
    node.inputs.push_back(other ? *other : b.input_or_constant(b.draw(type, b.range(x))));
    node.attributes.inverse = b.choices.percent(50);
  }
  if (form.op == Op::kRfft2d) size[2] = size[2] / 2 + 1;
  return b.choices.one_of(b.add_node(std::move(node), {2, {type.dtype, size}}));
}

ValueId float_pattern(Builder& b, ValueId x) {
  if (!b.support.has(Op::kAdd, b.dtype(x)) || !info(b.dtype(x)).is_float) x = as_type(b, x, DType::kFp32);
  const DType type = b.dtype(x);
  x = as_rank(b, x, std::max(b.rank(x), 1));
  const auto axis = static_cast<int32_t>(b.choices.between(0, b.rank(x) - 1));
  switch (b.choices.below(6)) {
    case 0: return softmax(b, x, axis);
    case 1: return normalise(b, x, axis);
    case 2:
      return b.add(Op::kMul, {x, apply(b, {Op::kSigmoid, Op::kTanh, Op::kErf}, x), b.single(DType::kInt8, 0)}, type);
    // Compilers contract these, drop the pair, or fuse the activation.
    case 3: return apply(b, {Op::kAdd, Op::kSub}, apply(b, {Op::kMul}, x));
    case 4: return as_type(b, apply(b, {Op::kCast}, x), type);
    default: return apply(b, {Op::kClamp, Op::kMaximum}, apply(b, {Op::kConv2d, Op::kDepthwiseConv2d, Op::kMatmul}, x));
  }
}

}  // namespace tosafuzz::generators
