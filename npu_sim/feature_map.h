#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <vector>

#include "npu_sim/machine.h"

namespace tosafuzz::npu_sim {

/// Where the elements of a height x width x depth map lie, in up to four tiles.
struct FeatureMap {
  std::string_view name;  // "IFM", "IFM2" or "OFM".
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
  /// The low bits of `value`, read as an element.
  int64_t narrow(int64_t value) const {
    return is_signed ? sign_extend(value, bits()) : static_cast<int64_t>(low_bits(value, bits()));
  }
};

/// Positions `first` up to `end` along one axis.
struct Interval {
  int64_t first = 0;
  int64_t end = 0;

  int64_t size() const { return end - first; }
};

/// Some elements of a map.
struct Selection {
  std::vector<Interval> rows;
  std::vector<Interval> columns;
  Interval channels;
};

/// A part of a map: rows, columns, channels.
using Box = std::array<Interval, 3>;

inline Box box_of(const Extent& extent) { return {{{0, extent.height}, {0, extent.width}, {0, extent.depth}}}; }
inline Extent extent_of(const Box& box) { return {box[0].size(), box[1].size(), box[2].size()}; }

/// Where the first channel of a pixel lies.
inline int64_t pixel_address(const FeatureMap& map, int64_t y, int64_t x) {
  const int right = x >= map.left_width ? 1 : 0;
  const int low = y >= map.top_height[right] ? 1 : 0;
  return map.bases[right + 2 * low] + (y - low * map.top_height[right]) * map.stride_y +
         (x - right * map.left_width) * map.stride_x;
}

/// Whether the elements lie one after another, in row-major order.
bool is_dense(const FeatureMap& map);
/// A map of the same type and extent that is dense, and begins at address 0.
FeatureMap made_dense(FeatureMap map);

/// Calls visit(runs, index) until it has had every element of the box. A run holds channels that lie side by side, and
/// the next run those of the next pixel. `index` is the row-major position of the first within the box.
template <class Visit>
void for_each_strip(const FeatureMap& map, const Box& box, const Visit& visit) {
  const auto [rows, columns, channels] = box;
  const auto [height, width, depth] = extent_of(box);
  if (height <= 0 || width <= 0 || depth <= 0) return;
  if (width == map.extent.width && depth == map.extent.depth && is_dense(map)) {
    return visit(ByteRuns{pixel_address(map, rows.first, 0), height * width * depth * map.bytes}, 0);
  }
  const int64_t border = std::clamp(map.left_width, columns.first, columns.end);
  for (int64_t y = rows.first; y < rows.end; ++y) {
    for (const auto [x, end_x] : {Interval{columns.first, border}, Interval{border, columns.end}}) {
      if (x == end_x) continue;
      const int64_t pixel = pixel_address(map, y, x);
      const int64_t index = ((y - rows.first) * width + x - columns.first) * depth - channels.first;
      for (int64_t c = channels.first, end = 0; c < channels.end; c = end) {
        end = map.bricks ? std::min((c | (kBrickDepth - 1)) + 1, channels.end) : channels.end;
        const int64_t offset =
            map.bricks ? c / kBrickDepth * map.stride_c + c % kBrickDepth * map.bytes : c * map.bytes;
        const int64_t size = (end - c) * map.bytes;
        const bool is_one_run = end - c == depth && map.stride_x == size;
        visit(is_one_run ? ByteRuns{pixel + offset, (end_x - x) * size}
                         : ByteRuns{pixel + offset, size, map.stride_x, end_x - x},
              index + c);
      }
    }
  }
}

/// A range that holds all the map's bytes, and perhaps a few more at its ends.
ByteRange hull_of(const FeatureMap& map);
ByteSet bytes_of(const FeatureMap& map, const Selection& selection);
ByteSet bytes_of(const FeatureMap& map, const Box& box);
/// Those of all its elements.
ByteSet bytes_of(const FeatureMap& map);

/// Throws kBeyondLimit if the named map has too many elements.
void check_size(const Extent& extent, std::string_view name);

/// The type, zero point and extent alone: all that a scalar or a chained map has.
FeatureMap decode_type(const Machine& machine, const MapRegisters& names, const Extent& extent = {});
FeatureMap decode_map(Machine& machine, const MapRegisters& names, const Extent& extent);

/// `whole`, with size 1 along the axes that a BROADCAST register names.
Extent broadcast_extent(const Extent& whole, uint32_t broadcast);

/// "int8[4,4,16] zp=3"
std::string describe_type(const FeatureMap& map);
/// The same with its layout and address.
std::string describe(const FeatureMap& map);

std::string describe(const Extent& extent);

}  // namespace tosafuzz::npu_sim
