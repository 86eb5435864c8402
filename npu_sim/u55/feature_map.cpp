#include "npu_sim/u55/feature_map.h"

#include <algorithm>

#include "formats/limits.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

constexpr int64_t kBrickDepth = 16;

int64_t pixel_address(const FeatureMap& map, int64_t y, int64_t x) {
  const int right = x >= map.left_width ? 1 : 0;
  const int low = y >= map.top_height[right] ? 1 : 0;
  return map.bases[right + 2 * low] + (y - low * map.top_height[right]) * map.stride_y +
         (x - right * map.left_width) * map.stride_x;
}

/// Calls visit(address, count) for each run of elements that lie side by side, in row-major order.
template <class Visit>
void for_each_run(const FeatureMap& map, const Visit& visit) {
  const auto [height, width, depth] = map.extent;
  const bool whole_rows = !map.bricks && map.stride_x == depth * map.bytes && width <= map.left_width;
  for (int64_t y = 0; y < height && width > 0; ++y) {
    if (whole_rows) {
      visit(pixel_address(map, y, 0), width * depth);
      continue;
    }
    const int64_t run = map.bricks ? kBrickDepth : depth;
    for (int64_t x = 0; x < width; ++x) {
      int64_t address = pixel_address(map, y, x);
      for (int64_t c = 0; c < depth; c += run, address += map.stride_c) visit(address, std::min(run, depth - c));
    }
  }
}

template <class Body>
void with_element_type(const FeatureMap& map, const Body& body) {
  if (map.bytes == 4) return body.template operator()<int32_t>();
  if (map.bytes == 2) return map.is_signed ? body.template operator()<int16_t>() : body.template operator()<uint16_t>();
  return map.is_signed ? body.template operator()<int8_t>() : body.template operator()<uint8_t>();
}

void decode_tiles(const Machine& machine, const MapRegisters& names, FeatureMap& map) {
  const Registers& registers = machine.registers;
  map.left_width = registers.size(names.width0_m1);
  for (int right = 0; right < (map.extent.width > map.left_width ? 2 : 1); ++right) {
    map.top_height[right] = registers.size(right == 0 ? names.height0_m1 : names.height1_m1);
    map.bases[right] = machine.address(names.base0 + right);
    if (map.extent.height > map.top_height[right]) map.bases[right + 2] = machine.address(names.base0 + (right + 2));
  }
}

}  // namespace

FeatureMap decode_type(const Machine& machine, const MapRegisters& names) {
  const uint32_t precision = machine.registers.parameter(names.precision);
  FeatureMap map{.extent = {0, 0, 0},
                 .bytes = 1 << names.size_field.get(precision),
                 .is_signed = field::kSigned.get(precision) != 0,
                 .bricks = field::kLayout.get(precision) == 1};
  if (map.bytes > 4 || field::kLayout.get(precision) > 1) {
    bad_stream("{} has a reserved size or layout", name_of(names.precision));
  }
  if (map.bytes == 4 && !map.is_signed) not_modelled("an unsigned 32-bit feature map");
  map.zero_point = machine.registers.value(names.zero_point, map.is_signed);
  if (map.bytes == 4 && map.zero_point != 0 && &names != &kOfm) not_modelled("a zero point on a 32-bit input");
  return map;
}

FeatureMap decode_map(const Machine& machine, const MapRegisters& names, const Extent& extent) {
  FeatureMap map = decode_type(machine, names);
  map.extent = extent;
  if (extent.size() > formats::kMaxNpuElements) {
    fail(formats::kBeyondLimit, "the {} has more than the limit of {} elements", names.name, formats::kMaxNpuElements);
  }
  if (extent.size() == 0) return map;
  map.region = machine.region_index(names.region);
  decode_tiles(machine, names, map);

  // Strides are signed: a reversed map has negative ones.
  const auto stride = [&](Code code) { return sign_extend(machine.registers.data(code), 32); };
  if (extent.height > 1) map.stride_y = stride(names.stride_y);
  map.stride_x = extent.width > 1 ? stride(names.stride_x) : extent.depth * map.bytes;
  if (map.bricks) {
    if (extent.width > 1 && map.stride_x != kBrickDepth * map.bytes) not_modelled("NHCWB16 with an unusual STRIDE_X");
    if (extent.depth > kBrickDepth) map.stride_c = stride(names.stride_c);
  }
  return map;
}

std::vector<int32_t> read_map(const Machine& machine, const FeatureMap& map) {
  std::vector<int32_t> values(map.extent.size());
  const Region& region = machine.memory[map.region];
  const int32_t zero_point = map.zero_point;
  int32_t* next = values.data();
  with_element_type(map, [&]<class T>() {
    for_each_run(map, [&](int64_t address, int64_t count) {
      const uint8_t* bytes = region.read(address, count * map.bytes).data();
      for (int64_t i = 0; i < count; ++i) next[i] = load<T>(bytes + i * sizeof(T)) - zero_point;
      next += count;
    });
  });
  return values;
}

void write_map(Machine& machine, const FeatureMap& map, std::span<const int64_t> values) {
  Region& region = machine.memory[map.region];
  const int64_t* next = values.data();
  with_element_type(map, [&]<class T>() {
    for_each_run(map, [&](int64_t address, int64_t count) {
      uint8_t* bytes = region.write(address, count * map.bytes).data();
      const int64_t* from = next;
      for (int64_t i = 0; i < count; ++i) store(bytes + i * sizeof(T), static_cast<T>(from[i]));
      next += count;
    });
  });
}

std::string describe(const FeatureMap& map) {
  return fmt::format("{}int{}[{},{},{}]{} zp={} at {}:{:#x}", map.is_signed ? "" : "u", map.bits(), map.extent.height,
                     map.extent.width, map.extent.depth, map.bricks ? " NHCWB16" : "", map.zero_point, map.region,
                     map.bases[0]);
}

}  // namespace tosafuzz::npu_sim::u55
