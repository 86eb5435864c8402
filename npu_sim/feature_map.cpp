#include "npu_sim/feature_map.h"

#include <algorithm>

#include "formats/limits.h"

namespace tosafuzz::npu_sim {
namespace {

void decode_tiles(Machine& machine, const MapRegisters& names, FeatureMap& map) {
  const Registers& registers = machine.registers;
  const Address start = machine.base(names.region);
  map.region = start.region;
  const auto base = [&](int tile) {
    map.bases[tile] = start.offset + machine.address(names.base0 + tile);
    machine.require_aligned(map.bases[tile], map.bricks ? kBrickDepth : map.bytes,
                            name_of(names.base0 + tile, machine.npu.product));
  };
  map.left_width = registers.size(names.width0_m1);
  const bool has_right = map.extent.width > map.left_width;
  for (int right = 0; right < (has_right ? 2 : 1); ++right) {
    map.top_height[right] =
        std::min(registers.size(right == 0 ? names.height0_m1 : names.height1_m1), map.extent.height);
    base(right);
    if (map.extent.height > map.top_height[right]) base(right + 2);
  }

  machine.rely_on(Rule::kFeatureMaps);
  const bool is_u85 = machine.npu.product == Product::kU85;
  if (has_right) machine.rely_on(is_u85 ? Rule::kU85RightTiles : Rule::kU55RightTiles);
  const bool uneven = has_right && map.top_height[0] != map.top_height[1];
  const bool tiled_ifm2 = &names == &kIfm2 && (has_right || map.extent.height > map.top_height[0]);
  if (!is_u85 && (uneven || tiled_ifm2)) machine.rely_on(Rule::kU55RareTiles);
}

void decode_strides(Machine& machine, const MapRegisters& names, FeatureMap& map) {
  const Extent& extent = map.extent;
  const auto stride = [&](Code code, int64_t multiple) {
    machine.require_aligned(machine.stride(code), multiple, name_of(code, machine.npu.product));
    return machine.stride(code);
  };
  if (extent.height > 1) map.stride_y = stride(names.stride_y, map.bricks ? kBrickDepth : map.bytes);
  map.stride_x = extent.width > 1 ? stride(names.stride_x, map.bytes) : extent.depth * map.bytes;
  if (map.bricks) {
    if (extent.width > 1 && map.stride_x != kBrickDepth * map.bytes) not_modelled("NHCWB16 with an unusual STRIDE_X");
    if (extent.depth > kBrickDepth) map.stride_c = stride(names.stride_c, kBrickDepth);
  } else if (machine.npu.product == Product::kU85 && extent.depth > 1 && stride(names.stride_c, 1) != map.bytes) {
    not_modelled("NHWC with an unusual STRIDE_C");
  }
}

}  // namespace

bool is_dense(const FeatureMap& map) {
  const auto [height, width, depth] = map.extent;
  return (!map.bricks || depth == kBrickDepth) && width <= map.left_width && height <= map.top_height[0] &&
         map.stride_x == depth * map.bytes && (height == 1 || map.stride_y == width * map.stride_x);
}

FeatureMap made_dense(FeatureMap map) {
  const auto [height, width, depth] = map.extent;
  map.bricks = false;
  map.left_width = width;
  map.top_height = {height, height};
  map.bases = {};
  map.stride_x = depth * map.bytes;
  map.stride_y = width * map.stride_x;
  return map;
}

ByteRange hull_of(const FeatureMap& map) {
  const auto [height, width, depth] = map.extent;
  if (map.extent.size() == 0) return {map.region};
  ByteRange hull{map.region, INT64_MAX, INT64_MIN};
  for (int right = 0; right < (width > map.left_width ? 2 : 1); ++right) {
    const int64_t across = (right == 0 ? std::min(width, map.left_width) : width - map.left_width) - 1;
    for (int low = 0; low < (height > map.top_height[right] ? 2 : 1); ++low) {
      const int64_t down = (low == 0 ? std::min(height, map.top_height[right]) : height - map.top_height[right]) - 1;
      int64_t begin = map.bases[right + 2 * low];
      int64_t end = begin + (map.bricks ? std::min(depth, kBrickDepth) : depth) * map.bytes;
      const int64_t deep = map.bricks ? (depth - 1) / kBrickDepth : 0;
      for (const int64_t reach : {down * map.stride_y, across * map.stride_x, deep * map.stride_c}) {
        (reach < 0 ? begin : end) += reach;
      }
      hull = {map.region, std::min(hull.begin, begin), std::max(hull.end, end)};
    }
  }
  return hull;
}

ByteSet bytes_of(const FeatureMap& map, const Selection& selection) {
  ByteSet bytes;
  for (const Interval rows : selection.rows) {
    for (const Interval columns : selection.columns) {
      for_each_strip(map, {rows, columns, selection.channels},
                     [&](const ByteRuns& runs, int64_t) { bytes.add(map.region, runs); });
    }
  }
  return bytes;
}

ByteSet bytes_of(const FeatureMap& map, const Box& box) {
  ByteSet bytes;
  for_each_strip(map, box, [&](const ByteRuns& runs, int64_t) { bytes.add(map.region, runs); });
  return bytes;
}

ByteSet bytes_of(const FeatureMap& map) { return bytes_of(map, box_of(map.extent)); }

void check_size(const Extent& extent, std::string_view name) {
  if (extent.size() > limit(formats::Limit::kNpuElements)) {
    fail_at_limit(formats::Limit::kNpuElements, formats::kBeyondLimit, fmt::format("the {} has more", name));
  }
}

FeatureMap decode_type(const Machine& machine, const MapRegisters& names, const Extent& extent) {
  const uint32_t precision = machine.registers.parameter(names.precision);
  FeatureMap map{.name = names.name,
                 .extent = extent,
                 .bytes = 1 << names.size_field.get(precision),
                 .is_signed = field::kSigned.get(precision) != 0,
                 .bricks = field::kLayout.get(precision) == 1};
  const bool is_u85 = machine.npu.product == Product::kU85;
  if ((map.bytes == 8 && !is_u85) || field::kLayout.get(precision) > 1) {
    bad_stream("{}_PRECISION has a reserved size or layout", names.name);
  }
  if (map.bytes >= 4 && !map.is_signed) not_modelled("an unsigned feature map of 32 bits or more");
  map.zero_point = machine.registers.value(names.zero_point, map.is_signed);
  if (map.bytes >= 4 && map.zero_point != 0 && &names != &kOfm) not_modelled("a zero point on a 32-bit input");
  check_size(extent, names.name);
  return map;
}

FeatureMap decode_map(Machine& machine, const MapRegisters& names, const Extent& extent) {
  FeatureMap map = decode_type(machine, names, extent);
  if (extent.size() == 0) return map;
  decode_tiles(machine, names, map);
  decode_strides(machine, names, map);
  return map;
}

Extent broadcast_extent(const Extent& whole, uint32_t broadcast) {
  const auto size = [&](Field axis, int64_t full) { return axis.get(broadcast) != 0 ? 1 : full; };
  return {size(field::kBroadcastHeight, whole.height), size(field::kBroadcastWidth, whole.width),
          size(field::kBroadcastDepth, whole.depth)};
}

std::string describe(const Extent& extent) {
  return fmt::format("[{},{},{}]", extent.height, extent.width, extent.depth);
}

std::string describe_type(const FeatureMap& map) {
  return fmt::format("{}int{}{} zp={}", map.is_signed ? "" : "u", map.bits(), describe(map.extent), map.zero_point);
}

std::string describe(const FeatureMap& map) {
  return fmt::format("{}{} at {}:{:#x}", describe_type(map), map.bricks ? " NHCWB16" : "", map.region, map.bases[0]);
}

}  // namespace tosafuzz::npu_sim
