#pragma once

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
};

/// Some elements of a map.
struct Selection {
  std::vector<Interval> rows;
  std::vector<Interval> columns;
  Interval channels;
};

/// The map of these rows alone.
FeatureMap rows_of(const FeatureMap& map, Interval rows);

Selection everything(const Extent& extent);
ByteSet bytes_of(const FeatureMap& map, const Selection& selection);
/// Those of all its elements.
ByteSet bytes_of(const FeatureMap& map);

/// Throws kBeyondLimit if the named map has too many elements.
void check_size(const Extent& extent, std::string_view name);

/// The type, zero point and extent alone: all that a scalar or a chained map has.
FeatureMap decode_type(const Machine& machine, const MapRegisters& names, const Extent& extent = {});
FeatureMap decode_map(Machine& machine, const MapRegisters& names, const Extent& extent);

/// `whole`, with size 1 along the axes that a BROADCAST register names.
Extent broadcast_extent(const Extent& whole, uint32_t broadcast);

/// The elements in row-major order, less the zero point. The result of the command depends on those in `needed`.
/// T is int32_t or int64_t.
template <class T>
std::vector<T> read_map(Machine& machine, const FeatureMap& map, const Selection& needed);

/// All of the elements, repeated along each axis of size 1 so as to fill `whole`.
template <class T>
std::vector<T> read_broadcast(Machine& machine, const FeatureMap& map, const Extent& whole);

/// Stores the low bits of each value.
void write_map(Machine& machine, const FeatureMap& map, std::span<const int64_t> values);

/// "int8[4,4,16] zp=3"
std::string describe_type(const FeatureMap& map);
/// The same with its layout and address.
std::string describe(const FeatureMap& map);

std::string describe(const Extent& extent);

}  // namespace tosafuzz::npu_sim
