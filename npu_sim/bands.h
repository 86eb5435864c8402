#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "npu_sim/feature_map.h"

// A large result is made in bands, so that its 64-bit values stay in the cache and take little memory. Bands have
// nothing to do with the hardware's blocks, and change no value.
namespace tosafuzz::npu_sim {

/// Gives a band's values, in row-major order.
using Compute = std::function<std::vector<int64_t>(const Box& band)>;

/// How one operation's result is cut. A band has all channels of some whole rows, or of a part of one row.
class Bands {
 public:
  /// Each pixel of the result takes `inputs_per_pixel` elements that its neighbours do not. `ofm` is the map in memory
  /// that the result goes to, if there is one.
  Bands(const Machine& machine, const Extent& extent, int64_t inputs_per_pixel, const FeatureMap* ofm);
  /// One band for everything.
  explicit Bands(const Extent& extent) : extent_(extent), height_(extent.height), width_(extent.width) {}

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (int64_t y = 0; y < extent_.height; y += height_) {
      for (int64_t x = 0; x < extent_.width; x += width_) {
        visit(Box{{{y, std::min(y + height_, extent_.height)},
                   {x, std::min(x + width_, extent_.width)},
                   {0, extent_.depth}}});
      }
    }
  }

  bool have_whole_rows() const { return width_ >= extent_.width; }
  /// Whether one band's results might be stored over bytes of the range before another band has read them.
  bool may_overwrite(const ByteRange& range) const {
    return range.region == written_.region && range.begin < written_.end && written_.begin < range.end;
  }

 private:
  Extent extent_;
  int64_t height_, width_;
  ByteRange written_;
};

/// A map that an operation reads band by band, as it was when the operation began.
class Input {
 public:
  /// The result depends on the elements in `needed`, or on all if that is null. Throws kBadStream unless the whole map
  /// lies within its region.
  Input(Machine& machine, const FeatureMap& map, const Bands& bands, const Selection* needed = nullptr);
  /// A map in a buffer of the NPU, which must last and stay as it is.
  Input(const Region& buffer, const FeatureMap& map) : map_(map), bytes_(buffer.contents().data()) {}

  const FeatureMap& map() const { return map_; }

  /// The elements of the box in row-major order, less the zero point. T is int32_t or int64_t.
  template <class T>
  std::vector<T> values(const Box& box) const;
  /// The same for a box of the result, where each axis of size 1 is repeated.
  template <class T>
  std::vector<T> broadcast(const Box& box) const;
  /// The elements of an int8 map, as they are stored.
  void copy_bytes(const Box& box, int8_t* to) const;

 private:
  FeatureMap map_;
  const uint8_t* bytes_;         // Those from address 0 of the map.
  std::shared_ptr<Bytes> copy_;  // If the operation writes over the map.
};

/// Stores the low bits of each value in a box of a map. T is int64_t, or int8_t for a map of bytes.
template <class T>
void write_box(Region& region, const FeatureMap& map, const Box& box, const T* values);

}  // namespace tosafuzz::npu_sim
