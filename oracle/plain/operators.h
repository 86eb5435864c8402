#pragma once

#include "oracle/call.h"

// The operators, written to be read beside the specification's pseudocode. A failed REQUIRE throws kUnpredictable.
namespace tosafuzz::oracle::plain {

// windows.cpp
Tensor convolution(const Call& call);
Tensor matmul(const Call& call);
Tensor avg_pool2d(const Call& call);
Tensor max_pool2d(const Call& call);

// elementwise.cpp
Tensor unary(const Call& call);
Tensor binary(const Call& call);
Tensor select(const Call& call);
Tensor table(const Call& call);

// floats.cpp
/// Any operator that computes with floats: the float64 result, rounded to nearest.
Tensor with_floats(const Call& call);

// blocks.cpp
/// Any block-scaled operator, in float64 and then rounded to nearest.
Tensor with_blocks(const Call& call);

// reduction.cpp
Tensor argmax(const Call& call);
Tensor reduce(const Call& call);

// layout.cpp
Tensor concat(const Call& call);
Tensor pad(const Call& call);
Tensor reverse(const Call& call);
Tensor slice(const Call& call);
Tensor tile(const Call& call);
Tensor transpose(const Call& call);
Tensor gather(const Call& call);
Tensor scatter(const Call& call);

// scaling.cpp
Tensor rescale(const Call& call);
Tensor resize(const Call& call);

}  // namespace tosafuzz::oracle::plain
