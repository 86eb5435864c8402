#include "npu_sim/bands.h"

#include "npu_sim/strips.h"

namespace tosafuzz::npu_sim {

Bands::Bands(const Machine& machine, const Extent& extent, int64_t inputs_per_pixel, const FeatureMap* ofm)
    : Bands(extent) {
  const Options& options = machine.options;
  const int64_t pixels = divide_up(options.band_elements, std::max(extent.depth, inputs_per_pixel));
  // A watcher looks for whole results, and an alternative changes them.
  if (extent.height * extent.width <= 2 * pixels || options.watcher != nullptr || options.varied ||
      options.path == kernels::Path::kPlain) {
    return;
  }
  height_ = divide_up(pixels, extent.width);
  if (extent.width > 4 * pixels) width_ = pixels;
  if (ofm != nullptr) written_ = hull_of(*ofm);
}

Input::Input(Machine& machine, const FeatureMap& map, const Bands& bands, const Selection* needed) : map_(map) {
  const Region& region = machine.region(map.region);
  const ByteView contents = region.contents();
  bytes_ = contents.data();
  ByteRange hull = hull_of(map);
  if (hull.begin < 0 || hull.end > std::ssize(contents)) {
    for_each_strip(map, box_of(map.extent), [&](const ByteRuns& runs, int64_t) { region.read(runs); });
    hull = {map.region, std::max<int64_t>(hull.begin, 0), std::min(hull.end, std::ssize(contents))};
  }
  if (!machine.can_pass_over(hull)) {
    machine.depend_on(needed != nullptr ? bytes_of(map, *needed) : bytes_of(map), map.name);
  }
  if (!bands.may_overwrite(hull)) return;
  copy_ = std::make_shared<Bytes>(bytes_ + hull.begin, bytes_ + hull.end);
  bytes_ = copy_->data();
  for (int64_t& base : map_.bases) base -= hull.begin;
}

template <class T>
std::vector<T> Input::values(const Box& box) const {
  std::vector<T> found(extent_of(box).size());
  unpack_box(bytes_, map_, box, found.data());
  return found;
}

template <class T>
std::vector<T> Input::broadcast(const Box& box) const {
  const Extent& sizes = map_.extent;
  const auto own = [](Interval some, int64_t size) { return size == 1 ? Interval{0, 1} : some; };
  const Box stored_box{own(box[0], sizes.height), own(box[1], sizes.width), own(box[2], sizes.depth)};
  const Extent part = extent_of(stored_box), whole = extent_of(box);
  std::vector<T> stored = values<T>(stored_box);
  if (part == whole) return stored;

  std::vector<T> repeated(whole.size(), stored.front());
  T* next = repeated.data();
  for (int64_t y = 0; y < whole.height && stored.size() > 1; ++y) {
    for (int64_t x = 0; x < whole.width; ++x, next += whole.depth) {
      const T* pixel = &stored[((part.height == 1 ? 0 : y) * part.width + (part.width == 1 ? 0 : x)) * part.depth];
      part.depth == 1 ? std::fill_n(next, whole.depth, *pixel) : std::copy_n(pixel, whole.depth, next);
    }
  }
  return repeated;
}

void Input::copy_bytes(const Box& box, int8_t* to) const { unpack_box(bytes_, map_, box, to); }

template <class T>
void write_box(Region& region, const FeatureMap& map, const Box& box, const T* values) {
  const auto mark = [&](const ByteRuns& runs, int64_t) { region.write(runs); };
  try {
    for_each_strip(map, box, mark);
  } catch (const Error&) {
    // The error names the map's first bytes outside the region, however it is cut into bands.
    for_each_strip(map, box_of(map.extent), mark);
    throw;
  }
  pack_box(values, map, box, region.write(0, 0).data());
}

template std::vector<int32_t> Input::values(const Box&) const;
template std::vector<int32_t> Input::broadcast(const Box&) const;
template std::vector<int64_t> Input::broadcast(const Box&) const;
template void write_box(Region&, const FeatureMap&, const Box&, const int8_t*);
template void write_box(Region&, const FeatureMap&, const Box&, const int64_t*);

}  // namespace tosafuzz::npu_sim
