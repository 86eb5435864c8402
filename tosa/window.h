#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "tosa/attributes.h"
#include "tosa/operators.h"

namespace tosafuzz::tosa {

/// How a convolution or a pool moves along one spatial axis.
struct WindowAxis {
  int64_t input = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;
  int64_t pad_after = 0;

  /// The distance that the dilated kernel covers.
  int64_t extent() const { return (kernel - 1) * dilation + 1; }
};

/// An operator of TOSA 1.0, with the attributes that stand for the shape operands of one of the draft's.
struct FixedWindow {
  Op op;
  Attributes attributes;
};

/// For an adaptive pool or CONV2D_BLOCK_SCALED, whose last three operands have these values.
FixedWindow fixed_window(Op op, Attributes attributes, std::array<Shape, 3> lists);

/// One entry for each spatial axis, outermost first. `weight` is ignored for pools. Ranks and list lengths must be
/// right; their values need not be.
std::vector<WindowAxis> window_of(Op op, const Attributes& attributes, const Shape& input, const Shape& weight);

}  // namespace tosafuzz::tosa
