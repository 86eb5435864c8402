#include "kernels/windows.h"

#include <algorithm>
#include <array>
#include <vector>

#include "kernels/filter.h"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/windows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/products-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosafuzz::kernels::HWY_NAMESPACE {

HWY_INLINE Vector load_widened(const int16_t* at) {
  return hn::PromoteTo(kInt32, hn::LoadU(hn::Rebind<int16_t, Tag>(), at));
}

/// Stores the first `count` lanes, which may be more than there are.
HWY_INLINE void store_some(Vector value, int64_t count, int32_t* to) {
  if (count >= static_cast<int64_t>(hn::Lanes(kInt32))) return hn::StoreU(value, kInt32, to);
  std::array<int32_t, kMaxLanes> lanes{};
  hn::StoreU(value, kInt32, lanes.data());
  std::copy_n(lanes.begin(), count, to);
}

/// For each window and each vector of depths, folds the taps into `first`.
template <class Fold>
HWY_INLINE void fold_taps(const Windows& windows, int32_t* out, int32_t first, const Fold& fold) {
  const int64_t lanes = hn::Lanes(kInt32);
  const int64_t depth = windows.depth;
  for (const int64_t origin : windows.origins) {
    for (int64_t d = 0; d < depth; d += lanes) {
      Vector value = hn::Set(kInt32, first);
      for (const int64_t tap : windows.taps) value = fold(value, load_widened(windows.image + origin + d + tap));
      store_some(value, depth - d, out + d);
    }
    out += depth;
  }
}

void sums_32(const Windows& windows, int32_t* sums) {
  fold_taps(windows, sums, 0, [](Vector sum, Vector x) HWY_ATTR { return hn::Add(sum, x); });
}

void maxima_32(const Windows& windows, int32_t* maxima) {
  fold_taps(windows, maxima, INT32_MIN, [](Vector most, Vector x) HWY_ATTR { return hn::Max(most, x); });
}

}  // namespace tosafuzz::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tosafuzz::kernels {
namespace {

/// Adds up, in 64 bits, partial sums that each fit 32.
class WideSums {
 public:
  WideSums(const Windows& windows, std::span<const int64_t> start, int64_t* sums)
      : zeros_(start.size()), part_(windows.origins.size() * start.size()), sums_(sums) {
    for (size_t at = 0; at < part_.size(); at += start.size()) std::ranges::copy(start, sums + at);
  }

  /// `compute(start, sums)` is a 32-bit kernel.
  template <class Compute>
  void add(const Compute& compute) {
    compute(zeros_, part_.data());
    for (size_t i = 0; i < part_.size(); ++i) sums_[i] += part_[i];
  }

 private:
  std::vector<int32_t> zeros_;
  std::vector<int32_t> part_;
  int64_t* sums_;
};

int64_t products_per_int32(int64_t max_product) { return INT32_MAX / std::max<int64_t>(max_product, 1); }

Windows with_taps(Windows windows, int64_t first, int64_t most) {
  windows.taps = windows.taps.subspan(first, std::min(most, std::ssize(windows.taps) - first));
  return windows;
}

}  // namespace

HWY_EXPORT(sums_32);
HWY_EXPORT(maxima_32);

void dot_products(const Windows& windows, const int16_t* weights, std::span<const int32_t> start, int32_t* sums) {
  Filter<int16_t>::dense({weights, std::ssize(windows.taps), windows.depth}, start).apply(windows, sums);
}

void dot_products(const Windows& windows, const int16_t* weights, int64_t max_product, std::span<const int64_t> start,
                  int64_t* sums) {
  const int64_t depth = windows.depth;
  const int64_t taps = std::ssize(windows.taps);
  const int64_t depth_step = std::min(depth, products_per_int32(max_product));
  const int64_t tap_step = products_per_int32(max_product) / depth_step;
  WideSums wide(windows, start, sums);
  for (int64_t tap = 0; tap < taps; tap += tap_step) {
    for (int64_t d = 0; d < depth; d += depth_step) {
      Windows part = with_taps(windows, tap, tap_step);
      part.image += d;
      part.depth = std::min(depth_step, depth - d);
      wide.add([&](std::span<const int32_t> zeros, int32_t* out) {
        const int16_t* first = weights + tap * depth + d;
        Filter<int16_t>::dense({first, std::ssize(part.taps), part.depth, depth, taps * depth}, zeros).apply(part, out);
      });
    }
  }
}

void depthwise(const Windows& windows, const int16_t* weights, std::span<const int32_t> start, int32_t* sums) {
  Filter<int16_t>::depthwise({weights, std::ssize(windows.taps), windows.depth}, start).apply(windows, sums);
}

void depthwise(const Windows& windows, const int16_t* weights, int64_t max_product, std::span<const int64_t> start,
               int64_t* sums) {
  const int64_t tap_step = products_per_int32(max_product);
  WideSums wide(windows, start, sums);
  for (int64_t tap = 0; tap < std::ssize(windows.taps); tap += tap_step) {
    wide.add([&](std::span<const int32_t> zeros, int32_t* out) {
      depthwise(with_taps(windows, tap, tap_step), weights + tap * windows.depth, zeros, out);
    });
  }
}

void window_sums(const Windows& windows, int32_t* sums) { HWY_DYNAMIC_DISPATCH(sums_32)(windows, sums); }

void window_maxima(const Windows& windows, int32_t* maxima) { HWY_DYNAMIC_DISPATCH(maxima_32)(windows, maxima); }

}  // namespace tosafuzz::kernels
#endif
