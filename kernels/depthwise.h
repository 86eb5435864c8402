#pragma once

#include <span>
#include <vector>

#include "kernels/lanes.h"

namespace tosafuzz::kernels {

/// A depthwise filter on bytes, which makes one row of results at a time. It first stacks the rows of the input that
/// the kernel covers, so that a lane holds several rows of one channel, and one instruction adds up their products.
/// Sums wrap at 32 bits, so the caller must know that every result fits.
class DepthwiseFilter {
 public:
  /// The sizes of the kernel, and how it moves along a row.
  struct Sizes {
    int64_t channels, kernel_height, kernel_width;
    int64_t inputs, outputs;
    int64_t stride, dilation, pad_before;
  };

  /// Weight c at position (y, x) is weights[(y * kernel_width + x) * channels + c]. Padding holds `zero`.
  DepthwiseFilter(const Sizes& sizes, const int8_t* weights, std::span<const int32_t> start, int8_t zero);

  /// How many lanes apply() needs to work in.
  int64_t scratch_size() const { return layout_.stacks * layout_.stack_size; }

  /// sums[o][c] = start[c] + the sum over y and x of (rows[y][o * stride + x * dilation - pad_before][c] - zero) *
  /// weight(y, x, c). A row of padding is null. Up to kMaxLanes lanes after the sums are overwritten.
  void apply(const int8_t* const* rows, int32_t* scratch, int32_t* sums) const;

  struct Layout {
    Sizes sizes;
    int64_t rows_in_lane;  // Four bytes, or two values of 16 bits.
    int64_t stacks;
    int64_t stack_size;
    /// The weights repeat after this many sums: those of one position, or of several neighbours.
    int64_t period;
    /// For each kMaxLanes of a period: a line of start values, and one for each stack and column of the kernel.
    std::vector<Line> lines;
    std::vector<int8_t> padding_row;
  };

 private:
  Layout layout_;
};

}  // namespace tosafuzz::kernels
