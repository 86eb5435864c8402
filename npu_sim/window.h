#pragma once

#include <string>
#include <vector>

#include "npu_sim/feature_map.h"

// How a kernel moves over the IFM.
namespace tosafuzz::npu_sim {

struct WindowAxis {
  int64_t outputs = 1;
  int64_t input = 1;   // After upscaling. No register holds it: it follows from the rest.
  int64_t kernel = 1;  // Before dilation.
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;
  int64_t pad_after = 0;

  int64_t dilated_kernel() const { return (kernel - 1) * dilation + 1; }
  /// The input that a block of this many outputs needs for one sub-kernel.
  int64_t reach(int64_t block) const { return (block - 1) * stride + std::min(dilated_kernel(), kSubKernel); }
};

/// The axis as some of its outputs see it. `inputs` is set to the positions that it then has as its input.
WindowAxis part_of(const WindowAxis& whole, Interval outputs, Interval& inputs);

struct Window {
  WindowAxis rows;
  WindowAxis columns;
  Upscale upscale = Upscale::kNone;

  int64_t taps() const { return rows.kernel * columns.kernel; }
  int64_t pixels() const { return rows.outputs * columns.outputs; }
  bool is_padded() const { return rows.pad_before + rows.pad_after + columns.pad_before + columns.pad_after > 0; }
  bool is_dilated() const { return rows.dilation * columns.dilation > 1; }
  /// Whether each output sees the input in its own place, and no other.
  bool is_identity() const {
    return taps() == 1 && !is_padded() && rows.input == rows.outputs && columns.input == columns.outputs;
  }
  /// How many elements of the input one more output takes.
  int64_t inputs_per_pixel(int64_t depth) const { return rows.stride * columns.stride * depth; }
  /// The IFM as it is stored.
  Extent ifm_extent(int64_t depth) const;
};

/// Where the windows begin in an image that has its padding written out, and where the taps lie from there.
struct WindowOffsets {
  WindowOffsets(const Window& window, int64_t row_size, int64_t depth);

  std::vector<int64_t> origins;
  std::vector<int64_t> taps;
};

Window decode_window(const Machine& machine, const Extent& ofm);

/// The window of an elementwise operand, whose broadcast axes do not move.
Window elementwise_window(const Extent& operand, const Extent& ofm);

/// The stored positions that these outputs read with these taps of the kernel.
std::vector<Interval> touched(const WindowAxis& axis, Upscale upscale, Interval outputs, Interval taps);

std::string describe(const Window& window);

}  // namespace tosafuzz::npu_sim
