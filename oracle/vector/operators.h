#pragma once

#include <optional>

#include "oracle/bounds/span.h"

// The operators on vector code. Each gives the plain path's result or none: none when a REQUIRE fails or cannot be
// ruled out, so that the plain path alone decides that a case is unpredictable, and says why.
namespace tosafuzz::oracle::vector {

std::optional<Tensor> convolution(const Call& call);
std::optional<Tensor> matmul(const Call& call);
std::optional<Tensor> pool(const Call& call);
std::optional<Tensor> resize(const Call& call);

/// The unary and binary operators, SELECT, CLAMP, CAST and TABLE.
std::optional<Tensor> elementwise(const Call& call);
std::optional<Tensor> rescale(const Call& call);

/// The float convolutions and MATMUL; and CLAMP, ADD, SUB and MUL of FP32.
std::optional<Tensor> with_floats(const Call& call);
/// The error bounds of the float convolutions, CLAMP, ADD and SUB.
std::optional<Spans> float_spans(const BoundedCall& call);

}  // namespace tosafuzz::oracle::vector
