#include "generators/patterns.h"

#include <algorithm>
#include <array>
#include <utility>

#include "generators/emitters.h"
#include "generators/steps.h"

namespace tosafuzz::generators {
namespace {

using enum Op;

ValueId maybe_any(Builder& b, int chance, ValueId x) { return b.choices.percent(chance) ? any_operator(b, x) : x; }

ValueId maybe(Builder& b, int chance, OpList ops, ValueId x) {
  return b.choices.percent(chance) ? apply(b, ops, x) : x;
}

ValueId activation(Builder& b, ValueId x) { return apply(b, {kClamp, kTable}, x); }

ValueId window(Builder& b, ValueId x) { return apply(b, {kConv2d, kDepthwiseConv2d, kMaxPool2d, kAvgPool2d}, x); }

/// An operator whose result has the shape of `x`.
ValueId pointwise(Builder& b, ValueId x) {
  if (b.dtype(x) == DType::kBool) return apply(b, {kLogicalNot, kIdentity}, x);
  if (b.choices.percent(35)) return apply(b, kRescale, x, b.dtype(x));
  const ValueId result = apply(b, {kClamp, kTable, kNegate, kAbs, kClz, kReverse, kBitwiseNot}, x);
  return as_rank(b, as_type(b, result, b.dtype(x)), b.rank(x));
}

/// Now and then gives `x` a second reader, or makes it an output.
ValueId maybe_shared(Builder& b, ValueId x) {
  if (b.choices.percent(12)) b.expose(x);
  if (b.choices.percent(12)) any_operator(b, x);
  return x;
}

ValueId decomposition(Builder& b, ValueId x) {
  const Leaning extreme(b.style.extreme_windows, 35);
  return apply(b,
               {b.choices.one_of({kConv2d, kConv2d, kConv3d, kDepthwiseConv2d, kDepthwiseConv2d, kTransposeConv2d,
                                  kAvgPool2d, kMaxPool2d})},
               x);
}

ValueId rounding(Builder& b, ValueId x) {
  const Leaning aimed(b.style.aimed, 90);
  const Leaning zero_points(b.style.zero_points, 90);
  x = maybe(b, 75, {b.choices.one_of({kConv2d, kMatmul, kMul, kAvgPool2d, kReduceSum, kResize, kPad, kAdd})}, x);
  return maybe(b, 80, {kRescale, kMul, kArithmeticRightShift}, x);
}

ValueId fusing(Builder& b, ValueId x) {
  x = maybe_shared(b, maybe(b, 55, {kRescale}, x));
  x = maybe_shared(b, any_operator(b, x));
  x = maybe_shared(b, maybe(b, 75, {kRescale}, x));
  return b.choices.percent(40) ? activation(b, x) : x;
}

/// Both operands of a binary operator come from a RESCALE, perhaps the same one.
ValueId scaled_operands(Builder& b, ValueId x) {
  const Leaning aimed(b.style.aimed, 60);
  x = as_type(b, x, b.choices.one_of({DType::kInt8, DType::kInt8, DType::kInt16}));
  const DType other = b.choices.percent(15) ? b.choices.one_of({DType::kInt8, DType::kInt16}) : b.dtype(x);
  const ValueId left = maybe_shared(b, apply(b, kRescale, x, DType::kInt32));
  ValueId right = left;
  if (!b.choices.percent(12)) {
    right = apply(b, kRescale, b.input_or_constant(b.draw({other, b.shape(x)}, full_range(other))), DType::kInt32);
  }
  const Op op = b.choices.one_of({kAdd, kAdd, kAdd, kSub, kSub, kMaximum, kMinimum, kMul});
  std::vector<ValueId> operands{left, right};
  if (op == kMul) operands.push_back(b.single(DType::kInt8, 0));
  return maybe(b, 85, {kRescale}, b.add(op, operands, DType::kInt32));
}

ValueId activations(Builder& b, ValueId x) {
  x = b.choices.percent(35) ? apply(b, {kCast}, x) : any_operator(b, x);
  x = activation(b, x);
  return b.choices.percent(60) ? activation(b, maybe_shared(b, x)) : x;
}

ValueId read_offset(Builder& b, ValueId x) {
  const Leaning idle(b.style.idle, 0);
  x = maybe(b, 15, {kSlice, kReshape}, apply(b, {kSlice}, x));
  return maybe(b, 25, {kConcat, kPad}, any_operator(b, x));
}

/// CONCAT favours the values that nothing reads yet, and so finds the other parts.
ValueId write_offset(Builder& b, ValueId x) {
  x = maybe_any(b, 30, any_operator(b, x));
  if (b.choices.percent(50)) pointwise(b, x);
  return maybe_any(b, 30, apply(b, {b.choices.one_of({kConcat, kConcat, kConcat, kPad, kTile})}, x));
}

ValueId reshaped_edge(Builder& b, ValueId x) {
  const auto neighbour = [&](ValueId value) {
    if (b.choices.percent(50)) return any_operator(b, value);
    return apply(b, {b.choices.one_of({kRescale, kRescale, kTable, kReduceMax, kReduceMin, kReduceSum})}, value);
  };
  return neighbour(maybe_shared(b, apply(b, {kReshape}, neighbour(x))));
}

ValueId unsigned_ends(Builder& b, ValueId x) {
  const DType type = b.dtype(x) == DType::kInt16 ? DType::kInt16 : DType::kInt8;
  x = rescale_with(b, as_type(b, x, type), type, {.scale32 = true, .input_unsigned = true});
  x = as_type(b, maybe_any(b, 80, x), type);
  return rescale_with(b, x, type, {.scale32 = true, .output_unsigned = true});
}

ValueId conversions(Builder& b, ValueId x) {
  x = b.choices.percent(35) ? apply(b, {kEqual, kGreater, kGreaterEqual}, x) : apply(b, {kCast}, x);
  return maybe_any(b, 40, apply(b, {kCast}, any_operator(b, x)));
}

ValueId transposes(Builder& b, ValueId x) {
  x = maybe_shared(b, apply(b, {kTranspose}, maybe_any(b, 50, x)));
  x = maybe(b, 25, {kReshape}, x);
  return b.choices.percent(40) ? apply(b, {b.choices.one_of({kMatmul, kTable, kTranspose})}, x) : any_operator(b, x);
}

/// Two branches that meet again, so that `x` must outlive the first.
ValueId diamond(Builder& b, ValueId x) {
  ValueId left = x;
  for (int64_t count = b.choices.between(1, 3); count > 0; --count) left = maybe_shared(b, pointwise(b, left));
  const ValueId right = b.choices.percent(50) ? pointwise(b, x) : x;
  if (b.rank(left) > 0 && b.choices.percent(30)) {
    return b.add(kConcat, {left, right}, b.dtype(x), {.axis = static_cast<int32_t>(b.choices.below(b.rank(left)))});
  }
  if (b.dtype(x) == DType::kBool) return b.add(kLogicalXor, {left, right}, DType::kBool);
  if (b.dtype(x) == DType::kInt32) return b.add(b.choices.one_of({kAdd, kSub, kMaximum}), {left, right}, b.dtype(x));
  return maybe_requantise(b, b.add(kMul, {left, right, b.single(DType::kInt8, 0)}, DType::kInt32), b.dtype(x));
}

ValueId cascade(Builder& b, ValueId x) {
  const Leaning extreme(b.style.extreme_windows, 0);
  for (int64_t count = b.choices.between(3, 5); count > 0; --count) {
    x = b.choices.percent(70)
            ? window(b, x)
            : apply(b, {b.choices.one_of({kResize, kTransposeConv2d, kMul, kAdd, kSlice, kPad, kTable})}, x);
  }
  return x;
}

/// A result that is not written in the order in which the next operator reads it.
ValueId block_order(Builder& b, ValueId x) {
  x = b.choices.percent(50) ? window(b, x) : maybe_any(b, 60, x);
  if (b.choices.percent(75)) x = apply(b, {b.choices.one_of({kReverse, kTranspose, kTransposeConv2d, kMatmul})}, x);
  if (b.choices.percent(35)) x = activation(b, x);
  return b.choices.percent(60) ? window(b, x) : any_operator(b, x);
}

/// Inputs and outputs of many types and ranks, in an order of their own.
ValueId many_ends(Builder& b, ValueId x) {
  for (int64_t count = b.choices.between(1, 3); count > 0; --count) begin_branch(b);
  b.expose(x);
  return any_operator(b, x);
}

ValueId tables(Builder& b, ValueId x) {
  for (int64_t count = b.choices.between(2, 5); count > 0; --count) {
    if (b.choices.percent(35)) x = as_type(b, x, b.choices.one_of({DType::kInt8, DType::kInt16}));
    x = apply(b, {kTable}, maybe_any(b, 40, x));
  }
  return x;
}

/// One convolution twice, with one thing changed, so that a cache of encoded weights must tell them apart.
ValueId shared_weights(Builder& b, ValueId x) {
  const int first = b.operator_count();
  const ValueId result = apply(b, {b.choices.one_of({kConv2d, kConv2d, kDepthwiseConv2d, kTransposeConv2d})}, x);
  auto node = *std::find_if(b.nodes().begin() + first, b.nodes().end(),
                            [](const tosa::Node& each) { return info(each.op).family == tosa::Family::kConvolution; });
  // The input, the bias, or one of the zero points; or nothing but the scale after it.
  if (const size_t changed = b.choices.one_of<size_t>({0, 2, 2, 3, 4, 5}); changed < node.inputs.size()) {
    const Tensor before = b.tensor(node.inputs[changed]);
    const int64_t size = amplitude(b.range(node.inputs[changed]));
    node.inputs[changed] = changed > 2   ? b.zero_point(before.dtype())
                           : changed > 0 ? b.constant(b.draw(before.type(), {-size, size - 1}))
                                         : b.input(b.draw(before.type(), b.range(node.inputs[0])));
  }
  maybe_requantise(b, b.add(node.op, node.inputs, b.dtype(node.output()), node.attributes), b.dtype(node.inputs[0]));
  return result;
}

/// Operators on constants alone, whose result the next operator may take.
ValueId folding(Builder& b, ValueId x) {
  const Leaning constants(b.style.constant_operands, 100);
  const TensorType type{b.dtype(x), b.choices.percent(30) ? Shape(b.rank(x), 1) : b.shape(x)};
  maybe_any(b, 40, any_operator(b, b.constant(b.draw(type, b.range(x)))));
  return apply(b, {kAdd, kMul, kConcat, kMaximum, kBitwiseXor, kLogicalXor}, x);
}

ValueId identities(Builder& b, ValueId x) {
  x = maybe_any(b, 60, x);
  {
    const Leaning idle(b.style.idle, 100);
    x = apply(b,
              {b.choices.one_of({kRescale, kResize, kPad, kSlice, kTile, kTranspose, kReshape, kClamp, kConcat,
                                 kMaxPool2d, kAvgPool2d, kAdd, kMul, kIdentity})},
              x);
  }
  return maybe_any(b, 70, maybe_shared(b, x));
}

}  // namespace

std::span<const Pattern> stress_patterns() {
  static constexpr auto kPatterns = std::to_array<Pattern>({
      {"decomposition", decomposition, 14},
      {"rounding", rounding, 10},
      {"fusing", fusing, 12},
      {"scaled-operands", scaled_operands, 8},
      {"activations", activations, 5},
      {"read-offset", read_offset, 10},
      {"write-offset", write_offset, 10},
      {"reshaped-edge", reshaped_edge, 8},
      {"unsigned-ends", unsigned_ends, 2},
      {"conversions", conversions, 4},
      {"transposes", transposes, 7},
      {"diamond", diamond, 6},
      {"cascade", cascade, 4, true},
      {"block-order", block_order, 5, true},
      {"many-ends", many_ends, 2},
      {"tables", tables, 3},
      {"shared-weights", shared_weights, 4},
      {"folding", folding, 4},
      {"identities", identities, 4},
  });
  return kPatterns;
}

ValueId any_pattern(Builder& b, ValueId x) {
  const std::span<const Pattern> list = b.choices.percent(15) ? network_blocks() : stress_patterns();
  std::vector<int> weights;
  for (const Pattern& pattern : list) {
    const int weight = pattern.is_for_deep_maps && b.style.sizes != Sizes::kDeep ? 0 : pattern.weight;
    weights.push_back(weight * (pattern.is_for_tall_maps && b.style.sizes == Sizes::kTall ? 12 : 1));
  }
  return list[b.choices.weighted(weights)].emit(b, x);
}

}  // namespace tosafuzz::generators
