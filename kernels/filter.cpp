#include "kernels/filter.h"

#include <algorithm>
#include <cstring>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tosafuzz::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<int32_t, kMaxLanes>;
using Vector = hn::Vec<Tag>;
constexpr Tag kInt32;
constexpr int64_t kLanes = hn::MaxLanes(kInt32);

/// Each lane of `x` and `weights` holds two 16-bit values. Adds both products to `sum`.
HWY_INLINE Vector add_pair_products(Vector sum, Vector x, Vector weights) {
#if HWY_TARGET == HWY_AVX3_DL
  // With the intrinsic, GCC 12 copies the sum to another register and back.
  asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(weights.raw));
  return sum;
#elif HWY_TARGET == HWY_SCALAR
  const auto low = [](Vector v) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(v)); };
  return hn::Add(hn::Add(sum, hn::Mul(low(x), low(weights))),
                 hn::Mul(hn::ShiftRight<16>(x), hn::ShiftRight<16>(weights)));
#else
  const hn::Repartition<int16_t, Tag> halves;
  Vector second = hn::Zero(kInt32);
  const Vector first = hn::ReorderWidenMulAccumulate(kInt32, hn::BitCast(halves, x), hn::BitCast(halves, weights),
                                                     hn::Zero(kInt32), second);
  return hn::Add(sum, hn::RearrangeToOddPlusEven(first, second));
#endif
}

/// Each lane of `x` holds four unsigned bytes, and of `weights` four signed ones. Adds all four products to `sum`.
HWY_INLINE Vector add_byte_products(Vector sum, Vector x, Vector weights) {
#if HWY_TARGET == HWY_AVX3_DL
  asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(weights.raw));
#else
  for (int bit = 0; bit < 32; bit += 8) {
    const Vector element = hn::And(hn::ShiftRightSame(x, bit), hn::Set(kInt32, 255));
    sum = hn::Add(sum, hn::Mul(element, hn::ShiftRight<24>(hn::ShiftLeftSame(weights, 24 - bit))));
  }
#endif
  return sum;
}

/// One call of a filter, as a matrix of windows by channels that is computed in tiles.
template <class Element>
struct Tiles {
  WindowsOf<Element> windows;
  const Line* lines;
  int64_t panel_lines;
  int64_t channels;
  int32_t* sums;

  HWY_INLINE const int32_t* column(int64_t channel) const {
    const auto at = static_cast<uint64_t>(channel);
    return &lines[at / kMaxLanes * panel_lines].lanes[at % kMaxLanes];
  }

  /// Lanes past the last channel spill into the next windows' sums. So rows are stored in ascending order, and the last
  /// channels before the others.
  HWY_INLINE void store(Vector value, int64_t at) const {
    const int64_t room = std::ssize(windows.origins) * channels - at;
    if (HWY_LIKELY(room >= kLanes)) return hn::StoreU(value, kInt32, sums + at);
    Line line;
    hn::Store(value, kInt32, line.lanes.data());
    std::memcpy(sums + at, line.lanes.data(), room * sizeof *sums);
  }

  /// The sums of a tile stay in registers.
  template <int kRows, int kVectors>
  HWY_INLINE void dense(int64_t first, int64_t channel) const {
    std::array<const int32_t*, kVectors> columns;
    std::array<const Element*, kRows> rows;
    Vector tile[kRows * kVectors];  // On NEON, std::array cannot construct vectors.
#pragma GCC unroll 16
    for (int i = 0; i < kRows * kVectors; ++i) {
      columns[i % kVectors] = column(channel + i % kVectors * kLanes);
      rows[i / kVectors] = windows.image + windows.origins[first + i / kVectors];
      tile[i] = hn::Load(kInt32, columns[i % kVectors]);
    }
    int64_t line = kMaxLanes;
    for (const int64_t tap : windows.taps) {
      const int64_t end = tap + windows.depth;
      for (int64_t d = tap; d < end; d += sizeof(int32_t) / sizeof(Element), line += kMaxLanes) {
#pragma GCC unroll 16
        for (int i = 0; i < kRows * kVectors; ++i) {
          int32_t group = 0;
          std::memcpy(&group, rows[i / kVectors] + d, sizeof group);
          const Vector x = hn::Set(kInt32, group);
          const Vector weights = hn::Load(kInt32, columns[i % kVectors] + line);
          tile[i] =
              sizeof(Element) == 1 ? add_byte_products(tile[i], x, weights) : add_pair_products(tile[i], x, weights);
        }
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < kRows * kVectors; ++i) {
      store(tile[i], (first + i / kVectors) * channels + channel + i % kVectors * kLanes);
    }
  }

  template <int kRows>
  HWY_INLINE void depthwise(int64_t first, int64_t channel) const {
    const int32_t* line = column(channel);
    std::array<const Element*, kRows> rows;
    Vector tile[kRows];
#pragma GCC unroll 16
    for (int i = 0; i < kRows; ++i) {
      rows[i] = windows.image + windows.origins[first + i];
      tile[i] = hn::Load(kInt32, line);
    }
    for (const int64_t tap : windows.taps) {
      line += kMaxLanes;
      // The high half of each weight's lane is 0, which leaves one product.
      const Vector weights = hn::Load(kInt32, line);
#pragma GCC unroll 16
      for (int i = 0; i < kRows; ++i) {
        const Vector x = hn::PromoteTo(kInt32, hn::LoadU(hn::Rebind<Element, Tag>(), rows[i] + tap + channel));
        tile[i] = add_pair_products(tile[i], x, weights);
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < kRows; ++i) store(tile[i], (first + i) * channels + channel);
  }

  /// Twelve sums and their operands just fit the 16 registers of AVX2.
  template <int kVectors>
  HWY_INLINE void dense_strip(int64_t first, int64_t end, int64_t channel) const {
    for (; first + 6 <= end; first += 6) dense<6, kVectors>(first, channel);
    for (; first + 3 <= end; first += 3) dense<3, kVectors>(first, channel);
    for (; first < end; ++first) dense<1, kVectors>(first, channel);
  }

  HWY_INLINE void all(bool is_dense) const {
    constexpr int64_t kWindowsInCache = 48;
    const int64_t count = std::ssize(windows.origins);
    const int64_t last = (channels - 1) / kLanes * kLanes;
    for (int64_t first = 0; is_dense && first < count; first += kWindowsInCache) {
      const int64_t end = std::min(first + kWindowsInCache, count);
      int64_t channel = last;
      for (; channel > 0; channel -= 2 * kLanes) dense_strip<2>(first, end, channel - kLanes);
      if (channel == 0) dense_strip<1>(first, end, 0);
    }
    for (int64_t first = 0; !is_dense && first < count;) {
      const bool is_whole = first + 6 <= count;
      for (int64_t channel = last; channel >= 0; channel -= kLanes) {
        is_whole ? depthwise<6>(first, channel) : depthwise<1>(first, channel);
      }
      first += is_whole ? 6 : 1;
    }
  }
};

void filter_words(const Windows& windows, bool is_dense, const Line* lines, int64_t panel_lines, int64_t channels,
                  int32_t* sums) {
  Tiles<int16_t>{windows, lines, panel_lines, channels, sums}.all(is_dense);
}

void filter_bytes(const WindowsOf<uint8_t>& windows, bool is_dense, const Line* lines, int64_t panel_lines,
                  int64_t channels, int32_t* sums) {
  Tiles<uint8_t>{windows, lines, panel_lines, channels, sums}.all(is_dense);
}

bool has_vnni() { return HWY_TARGET == HWY_AVX3_DL; }

}  // namespace tosafuzz::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tosafuzz::kernels {

HWY_EXPORT(filter_words);
HWY_EXPORT(filter_bytes);
HWY_EXPORT(has_vnni);

bool has_byte_products() { return HWY_DYNAMIC_DISPATCH(has_vnni)(); }

template <class Element>
Filter<Element>::Filter(bool is_dense, int64_t lines_of_weights, std::span<const int32_t> start)
    : is_dense_(is_dense),
      channels_(std::ssize(start)),
      panel_lines_(1 + lines_of_weights),
      lines_((channels_ + kMaxLanes - 1) / kMaxLanes * panel_lines_) {
  for (int64_t channel = 0; channel < channels_; ++channel) *column(channel) = start[channel];
}

template <class Element>
Filter<Element> Filter<Element>::dense(const Weights& weights, std::span<const int32_t> start, Element zero) {
  constexpr int64_t kGroup = sizeof(int32_t) / sizeof(Weight);
  const int64_t depth = weights.depth;
  Filter filter(true, weights.taps * ((depth + kGroup - 1) / kGroup), start);
  for (int64_t channel = 0; channel < filter.channels_; ++channel) {
    int32_t* to = filter.column(channel);
    for (int64_t tap = 0; tap < weights.taps; ++tap) {
      const Weight* from = weights.at + channel * weights.channel_stride + tap * weights.tap_stride;
      int64_t d = 0;
      for (; d + kGroup <= depth; d += kGroup) std::memcpy(to += kMaxLanes, from + d, sizeof *to);
      if (d < depth) std::memcpy(to += kMaxLanes, from + d, (depth - d) * sizeof *from);
    }
  }
  filter.take_off(zero, weights.taps, depth);
  return filter;
}

template <class Element>
Filter<Element> Filter<Element>::depthwise(const Weights& weights, std::span<const int32_t> start, Element zero) {
  Filter filter(false, weights.taps, start);
  for (int64_t channel = 0; channel < filter.channels_; ++channel) {
    int32_t* to = filter.column(channel);
    for (int64_t tap = 0; tap < weights.taps; ++tap) {
      *(to += kMaxLanes) = static_cast<uint16_t>(int16_t{weights.at[tap * weights.tap_stride + channel]});
    }
  }
  filter.take_off(zero, weights.taps, weights.depth);
  return filter;
}

/// Moves each start value so that a window of nothing but `zero` gives the original one.
template <class Element>
void Filter<Element>::take_off(Element zero, int64_t taps, int64_t depth) {
  if (zero == 0) return;
  const std::vector<Element> image(depth + kImageSlack, zero);
  const std::vector<int64_t> offsets(taps);
  std::vector<int32_t> sums(channels_);
  apply({image.data(), {offsets.data(), 1}, offsets, depth}, sums.data());
  for (int64_t channel = 0; channel < channels_; ++channel) {
    *column(channel) = static_cast<int32_t>(int64_t{2} * *column(channel) - sums[channel]);
  }
}

template <class Element>
void Filter<Element>::apply(const WindowsOf<Element>& windows, int32_t* sums) const {
  if constexpr (sizeof(Element) == 1) {
    HWY_DYNAMIC_DISPATCH(filter_bytes)(windows, is_dense_, lines_.data(), panel_lines_, channels_, sums);
  } else {
    HWY_DYNAMIC_DISPATCH(filter_words)(windows, is_dense_, lines_.data(), panel_lines_, channels_, sums);
  }
}

template class Filter<int16_t>;
template class Filter<uint8_t>;

}  // namespace tosafuzz::kernels
#endif
