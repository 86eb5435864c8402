#include "oracle/arithmetic.h"
#include "oracle/plain/operators.h"

namespace tosafuzz::oracle::plain {
namespace {

/// The elements of the input along the reduced axis, at one position of the other axes.
struct Line {
  const Tensor& tensor;
  int64_t first;
  int64_t stride;
  int64_t size;

  int64_t operator[](int64_t i) const { return tensor[first + i * stride]; }
};

template <class Element>
Tensor for_each_line(const Call& call, const Element& element) {
  const int64_t size = call[0].shape()[call.attributes.axis];
  const int64_t stride = strides_of(call[0].shape())[call.attributes.axis];
  TensorBuffer output(call.result);
  for (int64_t i = 0; i < output.size(); ++i) {
    output.set(i, element(Line{call[0], i / stride * size * stride + i % stride, stride, size}));
  }
  return std::move(output).finish();
}

int64_t combine(Op op, DType dtype, int64_t acc, int64_t value) {
  switch (op) {
    case Op::kReduceAll: return acc & value;
    case Op::kReduceAny: return acc | value;
    case Op::kReduceMax: return std::max(acc, value);
    case Op::kReduceMin: return std::min(acc, value);
    case Op::kReduceSum: return must_fit(Int128{acc} + value, dtype);
    default: fail(ErrorKind::kInternal, "{} is not an integer reduction", tosa::name_of(op));
  }
}

}  // namespace

Tensor argmax(const Call& call) {
  return for_each_line(call, [](const Line& line) {
    int64_t best = 0;
    for (int64_t i = 1; i < line.size; ++i) {
      if (line[i] > line[best]) best = i;
    }
    return best;
  });
}

Tensor reduce(const Call& call) {
  return for_each_line(call, [&](const Line& line) {
    int64_t acc = line[0];
    for (int64_t i = 1; i < line.size; ++i) acc = combine(call.op, call.result.dtype, acc, line[i]);
    return acc;
  });
}

}  // namespace tosafuzz::oracle::plain
