#include "npu_sim/feature_map.h"

#include <algorithm>

#include "formats/limits.h"
#include "npu_sim/watcher.h"

namespace tosafuzz::npu_sim {
namespace {

int64_t pixel_address(const FeatureMap& map, int64_t y, int64_t x) {
  const int right = x >= map.left_width ? 1 : 0;
  const int low = y >= map.top_height[right] ? 1 : 0;
  return map.bases[right + 2 * low] + (y - low * map.top_height[right]) * map.stride_y +
         (x - right * map.left_width) * map.stride_x;
}

/// Whether the elements lie one after another, in row-major order.
bool is_dense(const FeatureMap& map) {
  const auto [height, width, depth] = map.extent;
  return !map.bricks && width <= map.left_width && height <= map.top_height[0] && map.stride_x == depth * map.bytes &&
         (height == 1 || map.stride_y == width * map.stride_x);
}

/// Calls visit(first column, count) for the part of these columns that lies in the left tiles, and then in the right.
template <class Visit>
void for_each_side(const FeatureMap& map, Interval columns, const Visit& visit) {
  const int64_t border = std::clamp(map.left_width, columns.first, columns.end);
  for (const auto [first, end] : {Interval{columns.first, border}, Interval{border, columns.end}}) {
    if (first < end) visit(first, end - first);
  }
}

/// Calls visit(runs, index) until it has had every element. A run holds channels that lie side by side, and the next
/// run those of the next pixel. `index` is the row-major position of the first.
template <class Visit>
void for_each_strip(const FeatureMap& map, const Visit& visit) {
  const int64_t depth = map.extent.depth;
  if (map.extent.size() == 0) return;
  if (is_dense(map)) return visit(ByteRuns{map.bases[0], map.extent.size() * map.bytes}, 0);
  const int64_t run = map.bricks ? kBrickDepth : depth;
  const bool whole_rows = run >= depth && map.stride_x == depth * map.bytes;
  for (int64_t y = 0; y < map.extent.height; ++y) {
    for_each_side(map, {0, map.extent.width}, [&](int64_t x, int64_t count) {
      int64_t address = pixel_address(map, y, x);
      for (int64_t c = 0; c < depth; c += run, address += map.stride_c) {
        const int64_t size = std::min(run, depth - c) * map.bytes;
        visit(whole_rows ? ByteRuns{address, count * size} : ByteRuns{address, size, map.stride_x, count},
              (y * map.extent.width + x) * depth + c);
      }
    });
  }
}

/// Calls move(offset in bytes, offset in values, count) for each run of elements of type T. The usual counts come as
/// constants, which the compiler makes straight code of.
template <class T, class Move>
void for_each_run(const ByteRuns& runs, int64_t depth, const Move& move) {
  const auto each = [&, step = runs.step, count = runs.count](auto length) {
    for (int64_t i = 0; i < count; ++i) move(i * step, i * depth, length);
  };
  const int64_t length = runs.size / int64_t{sizeof(T)};
  if (length == 1) return each(std::integral_constant<int64_t, 1>());
  return length == kBrickDepth ? each(std::integral_constant<int64_t, kBrickDepth>()) : each(length);
}

template <class Stored, class T>
void unpack(const uint8_t* __restrict bytes, int64_t count, T zero_point, T* __restrict values) {
  for (int64_t i = 0; i < count; ++i) values[i] = static_cast<T>(load<Stored>(bytes + i * sizeof(Stored)) - zero_point);
}

template <class Stored>
void pack(const int64_t* __restrict values, int64_t count, uint8_t* __restrict bytes) {
  for (int64_t i = 0; i < count; ++i) store(bytes + i * sizeof(Stored), static_cast<Stored>(values[i]));
}

template <class Body>
void with_element_type(const FeatureMap& map, const Body& body) {
  if (map.bytes == 8) return body.template operator()<int64_t>();
  if (map.bytes == 4) return body.template operator()<int32_t>();
  if (map.bytes == 2) return map.is_signed ? body.template operator()<int16_t>() : body.template operator()<uint16_t>();
  return map.is_signed ? body.template operator()<int8_t>() : body.template operator()<uint8_t>();
}

template <class T>
std::vector<T> values_of(const Region& region, const FeatureMap& map) {
  std::vector<T> values(map.extent.size());
  const T zero_point = map.zero_point;
  for_each_strip(map, [&](const ByteRuns& runs, int64_t index) {
    const uint8_t* bytes = region.read(runs);
    T* first = &values[index];
    with_element_type(map, [&]<class Stored>() {
      for_each_run<Stored>(runs, map.extent.depth, [=](int64_t from, int64_t to, auto count) {
        unpack<Stored>(bytes + from, count, zero_point, first + to);
      });
    });
  });
  return values;
}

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

FeatureMap rows_of(const FeatureMap& map, Interval rows) {
  FeatureMap part = map;
  part.extent.height = rows.end - rows.first;
  for (int right = 0; right < 2; ++right) {
    const int64_t rows_on_top = map.top_height[right] - rows.first;
    part.bases[right] = pixel_address(map, rows.first, right * map.left_width);
    part.top_height[right] = rows_on_top > 0 ? std::min(rows_on_top, part.extent.height) : part.extent.height;
  }
  return part;
}

Selection everything(const Extent& extent) { return {{{0, extent.height}}, {{0, extent.width}}, {0, extent.depth}}; }

ByteSet bytes_of(const FeatureMap& map, const Selection& selection) {
  ByteSet bytes;
  const Interval channels = selection.channels;
  const auto is_whole = [](std::span<const Interval> some, int64_t size) {
    return some.size() == 1 && some[0].first == 0 && some[0].end == size;
  };
  if (is_whole(selection.rows, map.extent.height) && is_whole(selection.columns, map.extent.width) &&
      is_whole({&channels, 1}, map.extent.depth)) {
    return bytes_of(map);
  }
  for (const Interval rows : selection.rows) {
    for (int64_t y = rows.first; y < rows.end; ++y) {
      for (int64_t c = channels.first, end = 0; c < channels.end; c = end) {
        end = map.bricks ? std::min(round_up(c + 1, kBrickDepth), channels.end) : channels.end;
        const int64_t offset =
            map.bricks ? c / kBrickDepth * map.stride_c + c % kBrickDepth * map.bytes : c * map.bytes;
        for (const Interval columns : selection.columns) {
          for_each_side(map, columns, [&](int64_t x, int64_t count) {
            bytes.add(map.region, {pixel_address(map, y, x) + offset, (end - c) * map.bytes, map.stride_x, count});
          });
        }
      }
    }
  }
  return bytes;
}

ByteSet bytes_of(const FeatureMap& map) {
  ByteSet bytes;
  for_each_strip(map, [&](const ByteRuns& runs, int64_t) { bytes.add(map.region, runs); });
  return bytes;
}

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

template <class T>
std::vector<T> read_map(Machine& machine, const FeatureMap& map, const Selection& needed) {
  std::vector<T> values = values_of<T>(machine.region(map.region), map);
  machine.depend_on(bytes_of(map, needed), map.name);
  return values;
}

template <class T>
std::vector<T> read_broadcast(Machine& machine, const FeatureMap& map, const Extent& whole) {
  const Extent& part = map.extent;
  std::vector<T> stored = values_of<T>(machine.region(map.region), map);
  machine.depend_on(bytes_of(map), map.name);
  if (part == whole) return stored;

  std::vector<T> values(whole.size(), stored.front());
  T* next = values.data();
  for (int64_t y = 0; y < whole.height && stored.size() > 1; ++y) {
    for (int64_t x = 0; x < whole.width; ++x, next += whole.depth) {
      const T* pixel = &stored[((part.height == 1 ? 0 : y) * part.width + (part.width == 1 ? 0 : x)) * part.depth];
      part.depth == 1 ? std::fill_n(next, whole.depth, *pixel) : std::copy_n(pixel, whole.depth, next);
    }
  }
  return values;
}

template std::vector<int32_t> read_map(Machine&, const FeatureMap&, const Selection&);
template std::vector<int32_t> read_broadcast(Machine&, const FeatureMap&, const Extent&);
template std::vector<int64_t> read_broadcast(Machine&, const FeatureMap&, const Extent&);

void write_map(Machine& machine, const FeatureMap& map, std::span<const int64_t> values) {
  Region& region = machine.region(map.region);
  for_each_strip(map, [&](const ByteRuns& runs, int64_t index) {
    uint8_t* bytes = region.write(runs);
    const int64_t* first = &values[index];
    with_element_type(map, [&]<class Stored>() {
      for_each_run<Stored>(runs, map.extent.depth, [=](int64_t to, int64_t from, auto count) {
        pack<std::make_unsigned_t<Stored>>(first + from, count, bytes + to);
      });
    });
    machine.accesses.writes.add(map.region, runs);
  });
  if (machine.options.watcher != nullptr) machine.options.watcher->note_result(machine.command, map, values);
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
