// Float layers with int8 weights. Their kernels quantise the input at run time, which is done here in floats.

#include "frontends/lowering/site.h"
#include "tosa/floats.h"

namespace tosafuzz::frontends {
namespace {

/// Halves go away from zero.
ValueId rounded(Emitter& e, ValueId x) {
  return e.select(e.is_negative(x), e.unary(Op::kCeil, e.with_number(Op::kSub, x, 0.5)),
                  e.unary(Op::kFloor, e.with_number(Op::kAdd, x, 0.5)));
}

}  // namespace

ValueId dynamically_quantised(Emitter& e, ValueId x, int64_t rows, bool is_asymmetric) {
  const ValueId values = e.reshape(x, {rows, e.size(x) / rows});
  const ValueId low = e.with_number(Op::kMinimum, e.unary(Op::kReduceMin, values, {.axis = 1}), 0);
  const ValueId high = e.with_number(Op::kMaximum, e.unary(Op::kReduceMax, values, {.axis = 1}), 0);
  ValueId range = is_asymmetric ? e.binary(Op::kSub, high, low) : e.binary(Op::kMaximum, high, e.unary(Op::kAbs, low));
  range = e.select(e.with_number(Op::kEqual, range, 0), e.like(range, 1), range);
  const ValueId count = e.like(range, is_asymmetric ? UINT8_MAX : INT8_MAX);
  const ValueId scale = e.divide(range, count);
  ValueId steps = e.binary(Op::kMul, values, is_asymmetric ? e.unary(Op::kReciprocal, scale) : e.divide(count, range));
  if (is_asymmetric) {
    const ValueId zero_point = rounded(e, e.binary(Op::kSub, e.like(low, INT8_MIN), e.divide(low, scale)));
    steps =
        e.binary(Op::kSub, e.clamp(rounded(e, e.binary(Op::kAdd, steps, zero_point)), INT8_MIN, INT8_MAX), zero_point);
  } else {
    steps = rounded(e, steps);
  }
  return e.reshape(e.binary(Op::kMul, steps, scale), e.shape(x));
}

ValueId dequantised_weights(const Site& s) {
  const TensorInfo& weights = s.in(1);
  const std::vector<double> scales(weights.quantization.scales.begin(), weights.quantization.scales.end());
  const size_t axis = s.layer.kind == LayerKind::kDepthwiseConv ? weights.shape.size() - 1 : 0;
  if (scales.size() != 1 && std::ssize(scales) != weights.shape[axis]) {
    fail(ErrorKind::kBadInput, "its weights have {} scales for {} channels", scales.size(), weights.shape[axis]);
  }
  Shape shape(weights.shape.size(), 1);
  shape[axis] = std::ssize(scales);
  return s.e.binary(Op::kMul, s.e.cast(s.x(1), DType::kFp32),
                    s.e.graph.add_constant(tosa::tensor_of_numbers({DType::kFp32, shape}, scales)));
}

}  // namespace tosafuzz::frontends
