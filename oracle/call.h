#pragma once

#include <span>

#include "tosa/graph.h"

namespace tosafuzz::oracle {

using tosa::DType;
using tosa::Op;
using tosa::Tensor;
using tosa::TensorBuffer;

/// One operator with the values of its operands. Every static rule is known to hold.
struct Call {
  Op op;
  const tosa::Attributes& attributes;
  std::span<const Tensor* const> operands;
  const tosa::TensorType& result;
  size_t result_index = 0;  // The FFTs have two: real and imaginary. So has CAST_TO_BLOCK_SCALED: data and scales.
  DType first_type = result.dtype;  // That of result 0.

  const Tensor& operator[](size_t operand) const { return *operands[operand]; }
  /// The value of an operand of shape [1].
  int64_t scalar(size_t operand) const { return (*operands[operand])[0]; }
};

}  // namespace tosafuzz::oracle
