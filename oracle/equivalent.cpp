#include "oracle/equivalent.h"

#include "formats/bytes.h"
#include "tosa/window.h"

namespace tosafuzz::oracle {
namespace {

Tensor zero_extended(const Tensor& input) {
  TensorBuffer wide({DType::kInt64, input.shape()});
  for (int64_t i = 0; i < wide.size(); ++i) {
    wide.set(i, static_cast<int64_t>(low_bits(input[i], info(input.dtype()).bits)));
  }
  return std::move(wide).finish();
}

/// Each index, followed by those of the further rows that it stands for.
Tensor row_indices(const Tensor& indices, int64_t count) {
  TensorBuffer all({DType::kInt64, {indices.shape()[0], indices.shape()[1] * count}});
  // An index that is out of range only has to stay so.
  for (int64_t i = 0; i < all.size(); ++i) all.set(i, std::min(indices[i / count], INT64_MAX - count) + i % count);
  return std::move(all).finish();
}

}  // namespace

bool has_equivalent(const Call& call) {
  return call.op == Op::kAvgPool2dAdaptive || call.op == Op::kMaxPool2dAdaptive || call.op == Op::kRowGather ||
         (call.op == Op::kCast && call.attributes.input_unsigned);
}

Equivalent::Equivalent(const BoundedCall& original)
    : original_(original),
      op_(original.op),
      attributes_(original.attributes),
      operands_(original.operands.begin(), original.operands.end()) {
  if (op_ == Op::kCast) {
    if (!original.is_exact(0)) depends_on_rounding();
    attributes_.input_unsigned = false;
    operands_[0] = &(made_ = zero_extended(original[0]));
  } else if (op_ == Op::kRowGather) {
    op_ = Op::kGather;
    operands_ = {operands_[0], &(made_ = row_indices(original[1], original.scalar(2)))};
  } else if (op_ == Op::kMatmulTBlockScaled) {
    op_ = Op::kMatmul;
    const Shape& shape = original[0].shape();
    made_ = Tensor::filled({original[2].dtype(), {shape[0], shape[2], original[2].shape()[1]}}, 0);
    operands_ = {operands_[0], &made_};
  } else {
    const auto lists = original.operands.last(3);
    tosa::FixedWindow fixed =
        fixed_window(op_, attributes_, {lists[0]->values(), lists[1]->values(), lists[2]->values()});
    op_ = fixed.op;
    attributes_ = std::move(fixed.attributes);
    operands_.resize(operands_.size() - lists.size());
    if (op_ == Op::kConv2d) operands_ = {operands_[0], operands_[2], operands_[4]};
  }
}

BoundedCall Equivalent::call() const {
  return {{op_, attributes_, operands_, original_.result}, original_.operand_bounds, original_.suite};
}

int64_t Equivalent::index_in_second(int64_t index) const {
  const Shape& shape = original_[2].shape();
  const int64_t batch = index / (shape[1] * shape[2]) % shape[0];
  return (batch * shape[1] + index % shape[1]) * shape[2] + index / shape[1] % shape[2];
}

}  // namespace tosafuzz::oracle
