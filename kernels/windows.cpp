#include "kernels/windows.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/windows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tosafuzz::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<int32_t, kMaxLanes>;
using Vector = hn::Vec<Tag>;
constexpr Tag kInt32;

/// Each lane holds two 16-bit values. Returns low * low + high * high.
HWY_INLINE Vector pair_products(Vector a, Vector b) {
#if HWY_TARGET == HWY_SCALAR
  const auto low = [](Vector v) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(v)); };
  return hn::Add(hn::Mul(low(a), low(b)), hn::Mul(hn::ShiftRight<16>(a), hn::ShiftRight<16>(b)));
#else
  const hn::Repartition<int16_t, Tag> halves;
  Vector second = hn::Zero(kInt32);
  const Vector first =
      hn::ReorderWidenMulAccumulate(kInt32, hn::BitCast(halves, a), hn::BitCast(halves, b), hn::Zero(kInt32), second);
  return hn::RearrangeToOddPlusEven(first, second);
#endif
}

HWY_INLINE int32_t load_pair(const int16_t* at) {
  int32_t pair = 0;
  std::memcpy(&pair, at, sizeof pair);
  return pair;
}

HWY_INLINE Vector load_widened(const int16_t* at) {
  return hn::PromoteTo(kInt32, hn::LoadU(hn::Rebind<int16_t, Tag>(), at));
}

/// Stores the first `count` lanes, which may be none or more than there are.
HWY_INLINE void store_some(Vector value, int64_t count, int32_t* to) {
  if (count >= static_cast<int64_t>(hn::Lanes(kInt32))) return hn::StoreU(value, kInt32, to);
  std::array<int32_t, kMaxLanes> lanes{};
  hn::StoreU(value, kInt32, lanes.data());
  for (int64_t i = 0; i < count; ++i) to[i] = lanes[i];
}

/// Four windows times one panel of weights, two vectors wide. The eight sums stay in registers.
HWY_INLINE void dot_tile(const Windows& windows, int64_t first, const int32_t* panel, const int32_t* start,
                         int64_t columns, int64_t row_size, int32_t* sums) {
  const int64_t lanes = hn::Lanes(kInt32);
  // Past the end, the last window is computed again and stored to the same place.
  const int64_t last = std::ssize(windows.origins) - 1;
  const std::array<int64_t, 4> rows{first, std::min(first + 1, last), std::min(first + 2, last),
                                    std::min(first + 3, last)};
  Vector a0 = hn::LoadU(kInt32, start), a1 = a0, a2 = a0, a3 = a0;
  Vector b0 = hn::LoadU(kInt32, start + lanes), b1 = b0, b2 = b0, b3 = b0;
  for (const int64_t tap : windows.taps) {
    const int16_t* x0 = windows.image + windows.origins[rows[0]] + tap;
    const int16_t* x1 = windows.image + windows.origins[rows[1]] + tap;
    const int16_t* x2 = windows.image + windows.origins[rows[2]] + tap;
    const int16_t* x3 = windows.image + windows.origins[rows[3]] + tap;
    for (int64_t d = 0; d < windows.depth; d += 2, panel += 2 * lanes) {
      const Vector left = hn::LoadU(kInt32, panel);
      const Vector right = hn::LoadU(kInt32, panel + lanes);
      const auto step = [&](const int16_t* x, Vector& a, Vector& b) HWY_ATTR {
        const Vector pair = hn::Set(kInt32, load_pair(x + d));
        a = hn::Add(a, pair_products(pair, left));
        b = hn::Add(b, pair_products(pair, right));
      };
      step(x0, a0, b0);
      step(x1, a1, b1);
      step(x2, a2, b2);
      step(x3, a3, b3);
    }
  }
  const auto store = [&](int64_t row, Vector a, Vector b) HWY_ATTR {
    store_some(a, columns, sums + row * row_size);
    if (columns > lanes) store_some(b, columns - lanes, sums + row * row_size + lanes);
  };
  store(rows[0], a0, b0);
  store(rows[1], a1, b1);
  store(rows[2], a2, b2);
  store(rows[3], a3, b3);
}

/// `channel_stride` and `tap_stride` are distances in `weights`, so that a part of the taps or depth can be summed.
void dot_products_32(const Windows& windows, const int16_t* weights, int64_t channel_stride, int64_t tap_stride,
                     std::span<const int32_t> start, int32_t* sums) {
  const int64_t width = 2 * hn::Lanes(kInt32);
  const int64_t channels = std::ssize(start);
  const int64_t padded_channels = (channels + width - 1) / width * width;
  const int64_t pairs = std::ssize(windows.taps) * ((windows.depth + 1) / 2);

  // Panels of `width` channels, each [tap][pair of depths][channel]. An odd depth is paired with a weight of 0.
  std::vector<int32_t> panels(padded_channels * pairs);
  for (int64_t channel = 0; channel < channels; ++channel) {
    int32_t* to = &panels[channel / width * width * pairs + channel % width];
    for (int64_t tap = 0; tap < std::ssize(windows.taps); ++tap) {
      const int16_t* from = weights + channel * channel_stride + tap * tap_stride;
      for (int64_t d = 0; d < windows.depth; d += 2, to += width) {
        *to = d + 1 < windows.depth ? load_pair(from + d) : static_cast<uint16_t>(from[d]);
      }
    }
  }
  std::vector<int32_t> padded_start(padded_channels);
  std::ranges::copy(start, padded_start.begin());

  constexpr int64_t kWindowsInCache = 64;
  const int64_t count = std::ssize(windows.origins);
  for (int64_t block = 0; block < count; block += kWindowsInCache) {
    for (int64_t channel = 0; channel < channels; channel += width) {
      for (int64_t first = block; first < std::min(block + kWindowsInCache, count); first += 4) {
        dot_tile(windows, first, &panels[channel * pairs], &padded_start[channel], channels - channel, channels,
                 sums + channel);
      }
    }
  }
}

/// For each window and each vector of depths: begin(d), then fold(value, elements, tap, d) over the taps.
template <class Begin, class Fold>
HWY_INLINE void fold_taps(const Windows& windows, int32_t* out, const Begin& begin, const Fold& fold) {
  const int64_t lanes = hn::Lanes(kInt32);
  const int64_t depth = windows.depth;
  for (const int64_t origin : windows.origins) {
    for (int64_t d = 0; d < depth; d += lanes) {
      Vector value = begin(d);
      const int16_t* elements = windows.image + origin + d;
      for (int64_t tap = 0; tap < std::ssize(windows.taps); ++tap) {
        value = fold(value, load_widened(elements + windows.taps[tap]), tap, d);
      }
      store_some(value, depth - d, out + d);
    }
    out += depth;
  }
}

void depthwise_32(const Windows& windows, const int16_t* weights, std::span<const int32_t> start, int32_t* sums) {
  const int64_t depth = windows.depth;
  // A weight in the low half of a lane and 0 in the high half make pair_products() a plain product.
  std::vector<int32_t> wide(windows.taps.size() * depth + kMaxLanes);
  for (int64_t i = 0; i < std::ssize(windows.taps) * depth; ++i) wide[i] = static_cast<uint16_t>(weights[i]);
  std::vector<int32_t> padded_start(depth + kMaxLanes);
  std::ranges::copy(start, padded_start.begin());
  const int32_t* table = wide.data();
  fold_taps(
      windows, sums, [&](int64_t d) HWY_ATTR { return hn::LoadU(kInt32, &padded_start[d]); },
      [=](Vector sum, Vector x, int64_t tap, int64_t d)
          HWY_ATTR { return hn::Add(sum, pair_products(x, hn::LoadU(kInt32, table + tap * depth + d))); });
}

void sums_32(const Windows& windows, int32_t* sums) {
  fold_taps(
      windows, sums, [](int64_t) HWY_ATTR { return hn::Zero(kInt32); },
      [](Vector sum, Vector x, int64_t, int64_t) HWY_ATTR { return hn::Add(sum, x); });
}

void maxima_32(const Windows& windows, int32_t* maxima) {
  fold_taps(
      windows, maxima, [](int64_t) HWY_ATTR { return hn::Set(kInt32, INT32_MIN); },
      [](Vector most, Vector x, int64_t, int64_t) HWY_ATTR { return hn::Max(most, x); });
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

HWY_EXPORT(dot_products_32);
HWY_EXPORT(depthwise_32);
HWY_EXPORT(sums_32);
HWY_EXPORT(maxima_32);

void dot_products(const Windows& windows, const int16_t* weights, std::span<const int32_t> start, int32_t* sums) {
  const int64_t channel_stride = std::ssize(windows.taps) * windows.depth;
  HWY_DYNAMIC_DISPATCH(dot_products_32)(windows, weights, channel_stride, windows.depth, start, sums);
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
        HWY_DYNAMIC_DISPATCH(dot_products_32)(part, weights + tap * depth + d, taps * depth, depth, zeros, out);
      });
    }
  }
}

void depthwise(const Windows& windows, const int16_t* weights, std::span<const int32_t> start, int32_t* sums) {
  HWY_DYNAMIC_DISPATCH(depthwise_32)(windows, weights, start, sums);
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
