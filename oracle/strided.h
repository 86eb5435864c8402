#pragma once

#include "oracle/call.h"

// Copying elements between places that are an offset plus index times stride. Every layout operator is such a copy.
namespace tosafuzz::oracle {

/// In elements. A stride may be zero or negative.
struct Placement {
  int64_t offset = 0;
  Shape strides;
};

/// For each index of `box`, copies the source's element at `from` to the destination's at `to`.
void copy_box(const Shape& box, const Tensor& source, const Placement& from, TensorBuffer& destination,
              const Placement& to);

/// A tensor of `shape` whose elements are the source's at `from`.
Tensor read_box(const Shape& shape, const Tensor& source, const Placement& from);

/// `tensor` repeated along its axes of size 1, until it has `shape`.
Tensor broadcast_to(const Tensor& tensor, const Shape& shape);

}  // namespace tosafuzz::oracle
