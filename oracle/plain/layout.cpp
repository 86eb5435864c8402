#include "oracle/plain/operators.h"
#include "oracle/strided.h"
#include "tosa/rules.h"

namespace tosafuzz::oracle::plain {
namespace {

Placement whole(const Shape& shape) { return {0, strides_of(shape)}; }

/// The row of `rows` in batch `n` that indices[n][w] names, counted over all batches.
int64_t indexed_row(const Tensor& indices, int64_t n, int64_t w, int64_t rows) {
  const int64_t k = indices[n * indices.shape()[1] + w];
  if (k < 0 || k >= rows) tosa::broken(tosa::Rule::kIndexRange, "index {} is outside [0, {})", k, rows);
  return n * rows + k;
}

}  // namespace

Tensor concat(const Call& call) {
  const int32_t axis = call.attributes.axis;
  TensorBuffer output(call.result);
  Placement to = whole(output.shape());
  for (const Tensor* input : call.operands) {
    copy_box(input->shape(), *input, whole(input->shape()), output, to);
    to.offset += input->shape()[axis] * to.strides[axis];
  }
  return std::move(output).finish();
}

Tensor pad(const Call& call) {
  const Tensor& input = call[0];
  TensorBuffer output(call.result);
  Placement to = whole(output.shape());
  copy_box(output.shape(), call[2], {0, Shape(to.strides.size(), 0)}, output, to);
  for (int64_t axis = 0; axis < input.type().rank(); ++axis) to.offset += call[1][2 * axis] * to.strides[axis];
  copy_box(input.shape(), input, whole(input.shape()), output, to);
  return std::move(output).finish();
}

Tensor reverse(const Call& call) {
  const int32_t axis = call.attributes.axis;
  Placement from = whole(call[0].shape());
  from.offset = (call[0].shape()[axis] - 1) * from.strides[axis];
  from.strides[axis] = -from.strides[axis];
  return read_box(call.result.shape, call[0], from);
}

Tensor slice(const Call& call) {
  Placement from = whole(call[0].shape());
  for (int64_t axis = 0; axis < call.result.rank(); ++axis) from.offset += call[1][axis] * from.strides[axis];
  return read_box(call.result.shape, call[0], from);
}

Tensor tile(const Call& call) {
  // Each axis of the result is an outer axis that repeats, and the input's axis within it.
  const Shape strides = strides_of(call[0].shape());
  Shape box;
  Placement from;
  for (int64_t axis = 0; axis < call.result.rank(); ++axis) {
    box.insert(box.end(), {call[1][axis], call[0].shape()[axis]});
    from.strides.insert(from.strides.end(), {0, strides[axis]});
  }
  return read_box(box, call[0], from).reshaped(call.result.shape);
}

Tensor transpose(const Call& call) {
  const Shape strides = strides_of(call[0].shape());
  Placement from;
  for (const int64_t axis : call.attributes.perms) from.strides.push_back(strides[axis]);
  return read_box(call.result.shape, call[0], from);
}

Tensor gather(const Call& call) {
  const Tensor& values = call[0];
  const int64_t width = call[1].shape()[1];
  const int64_t channels = values.shape()[2];
  TensorBuffer output(call.result);
  for (int64_t n = 0; n < values.shape()[0]; ++n) {
    for (int64_t w = 0; w < width; ++w) {
      const int64_t row = indexed_row(call[1], n, w, values.shape()[1]);
      for (int64_t c = 0; c < channels; ++c) output.set((n * width + w) * channels + c, values[row * channels + c]);
    }
  }
  return std::move(output).finish();
}

Tensor scatter(const Call& call) {
  const Tensor& values = call[0];
  const int64_t rows = values.shape()[1];
  const int64_t width = call[1].shape()[1];
  const int64_t channels = values.shape()[2];
  TensorBuffer output(call.result);
  copy_box(values.shape(), values, whole(values.shape()), output, whole(values.shape()));
  std::vector<bool> modified(values.shape()[0] * rows);
  for (int64_t n = 0; n < values.shape()[0]; ++n) {
    for (int64_t w = 0; w < width; ++w) {
      const int64_t row = indexed_row(call[1], n, w, rows);
      if (modified[row]) tosa::broken(tosa::Rule::kScatterDuplicate, "index {} occurs twice in a batch", row % rows);
      modified[row] = true;
      for (int64_t c = 0; c < channels; ++c) output.set(row * channels + c, call[2][(n * width + w) * channels + c]);
    }
  }
  return std::move(output).finish();
}

}  // namespace tosafuzz::oracle::plain
