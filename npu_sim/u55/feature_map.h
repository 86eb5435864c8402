#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "npu_sim/u55/machine.h"

namespace tosafuzz::npu_sim::u55 {

/// Where the elements of a height x width x depth map lie, in up to four tiles.
struct FeatureMap {
  Extent extent;
  int bytes = 1;  // In an element.
  bool is_signed = true;
  bool bricks = false;  // NHCWB16, as opposed to NHWC.
  int32_t zero_point = 0;
  int region = 0;
  int64_t left_width = 0;
  std::array<int64_t, 2> top_height{};  // On the left, on the right.
  std::array<int64_t, 4> bases{};       // Top left, top right, bottom left, bottom right.
  int64_t stride_y = 0;
  int64_t stride_x = 0;
  int64_t stride_c = 0;  // From one brick of 16 channels to the next.

  int bits() const { return 8 * bytes; }
};

/// The type and zero point alone, with no extent: all that a scalar has.
FeatureMap decode_type(const Machine& machine, const MapRegisters& names);
FeatureMap decode_map(const Machine& machine, const MapRegisters& names, const Extent& extent);

/// The elements in row-major order, less the zero point.
std::vector<int32_t> read_map(const Machine& machine, const FeatureMap& map);

/// Stores the low bits of each value.
void write_map(Machine& machine, const FeatureMap& map, std::span<const int64_t> values);

std::string describe(const FeatureMap& map);

}  // namespace tosafuzz::npu_sim::u55
