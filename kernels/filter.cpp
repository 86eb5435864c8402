#include "kernels/filter.h"

#include <algorithm>
#include <array>
#include <cstring>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/products-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosafuzz::kernels::HWY_NAMESPACE {

/// A tile's sums and operands must fit the registers: 32 of AVX-512 and NEON, or else 16.
constexpr int kMostVectors = kLanes == 16 || HWY_ARCH_ARM_A64 != 0 ? 4 : 2;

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
  /// channels before the others. Nothing may spill past the last window.
  template <int kRows, int kVectors>
  HWY_INLINE void store(const Vector* tile, int64_t first, int64_t channel) const {
    const auto store_to = [&](int32_t* to, int64_t stride) HWY_ATTR __attribute__((always_inline)) {
#pragma GCC unroll 24
      for (int i = 0; i < kRows * kVectors; ++i) {
        hn::StoreU(tile[i], kInt32, to + i / kVectors * stride + i % kVectors * kLanes);
      }
    };
    constexpr int64_t kWidth = kVectors * kLanes;
    std::array<int32_t, kRows * kWidth> spare;
    int32_t* const to = sums + first * channels + channel;
    const bool fits = (first + kRows - 1) * channels + channel + kWidth <= std::ssize(windows.origins) * channels;
    store_to(fits ? to : spare.data(), fits ? channels : kWidth);
    for (int i = 0; HWY_UNLIKELY(!fits) && i < kRows; ++i) {
      std::memcpy(to + i * channels, &spare[i * kWidth], std::min(kWidth, channels - channel) * sizeof *to);
    }
  }

  /// The sums of a tile stay in registers.
  template <int kRows, int kVectors>
  HWY_INLINE void dense(int64_t first, int64_t channel) const {
    std::array<const int32_t*, kVectors> columns;
    std::array<const Element*, kRows> rows;
    Vector tile[kRows * kVectors];  // On NEON, std::array cannot construct vectors.
#pragma GCC unroll 24
    for (int i = 0; i < kRows * kVectors; ++i) {
      columns[i % kVectors] = column(channel + i % kVectors * kLanes);
      rows[i / kVectors] = windows.image + windows.origins[first + i / kVectors];
      tile[i] = hn::Load(kInt32, columns[i % kVectors]);
    }
    int64_t line = kMaxLanes;
    for (const int64_t tap : windows.taps) {
      const int64_t end = tap + windows.depth;
      int64_t d = tap;
      do {
#pragma GCC unroll 24
        for (int i = 0; i < kRows * kVectors; ++i) {
          int32_t group = 0;
          std::memcpy(&group, rows[i / kVectors] + d, sizeof group);
          const Vector x = hn::Set(kInt32, group);
          const Vector weights = hn::Load(kInt32, columns[i % kVectors] + line);
          tile[i] = sizeof(Element) == 1 ? add_byte_products(tile[i], as_byte_factors(x), weights)
                                         : add_pair_products(tile[i], x, weights);
        }
        d += sizeof(int32_t) / sizeof(Element);
        line += kMaxLanes;
      } while (d < end);
    }
    store<kRows, kVectors>(tile, first, channel);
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
    store<kRows, 1>(tile, first, channel);
  }

  /// It takes eight sums to hide the latency of the products. The copy of this keeps its members in registers.
  template <int kVectors>
  HWY_NOINLINE void dense_strip(int64_t first, int64_t end, int64_t channel) const {
    constexpr int kRows = kVectors == 1 ? 8 : 6;
    const Tiles own = *this;
    for (; first + kRows <= end; first += kRows) own.dense<kRows, kVectors>(first, channel);
    for (; first + 3 <= end; first += 3) own.dense<3, kVectors>(first, channel);
    for (; first < end; ++first) own.dense<1, kVectors>(first, channel);
  }

  HWY_INLINE void all_dense() const {
    constexpr int64_t kWindowsInCache = 96;
    const int64_t count = std::ssize(windows.origins);
    for (int64_t first = 0; first < count; first += kWindowsInCache) {
      const int64_t end = std::min(first + kWindowsInCache, count);
      int64_t left = (channels + kLanes - 1) / kLanes;
      // A fully connected layer has one window, so its eight sums lie side by side.
      for (; count == 1 && left >= 8; left -= 8) dense<1, 8>(0, (left - 8) * kLanes);
      while (left > 0) {
        // A strip of one vector is the slowest, so none is left over.
        const int64_t width = kMostVectors > 2 && left == kMostVectors + 1 ? 2 : std::min<int64_t>(left, kMostVectors);
        left -= width;
        switch (width) {
          case 1: dense_strip<1>(first, end, left * kLanes); break;
          case 2: dense_strip<2>(first, end, left * kLanes); break;
          case 3: dense_strip<std::min(3, kMostVectors)>(first, end, left * kLanes); break;
          default: dense_strip<kMostVectors>(first, end, left * kLanes); break;
        }
      }
    }
  }

  HWY_INLINE void all_depthwise() const {
    const int64_t count = std::ssize(windows.origins);
    for (int64_t first = 0; first < count;) {
      const bool is_whole = first + 6 <= count;
      for (int64_t channel = (channels - 1) / kLanes * kLanes; channel >= 0; channel -= kLanes) {
        is_whole ? depthwise<6>(first, channel) : depthwise<1>(first, channel);
      }
      first += is_whole ? 6 : 1;
    }
  }
};

void filter_words(const Windows& windows, bool is_dense, const Line* lines, int64_t panel_lines, int64_t channels,
                  int32_t* sums) {
  const Tiles<int16_t> tiles{windows, lines, panel_lines, channels, sums};
  is_dense ? tiles.all_dense() : tiles.all_depthwise();
}

void filter_bytes(const WindowsOf<int8_t>& windows, const Line* lines, int64_t panel_lines, int64_t channels,
                  int32_t* sums) {
  if (kMayHaveByteProducts) Tiles<int8_t>{windows, lines, panel_lines, channels, sums}.all_dense();
}

}  // namespace tosafuzz::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tosafuzz::kernels {

HWY_EXPORT(filter_words);
HWY_EXPORT(filter_bytes);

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
  constexpr int64_t kGroup = sizeof(int32_t) / sizeof(Element);
  const int64_t depth = weights.depth;
  Filter filter(true, weights.taps * ((depth + kGroup - 1) / kGroup), start);
  for (int64_t channel = 0; channel < filter.channels_; ++channel) {
    int32_t* to = filter.column(channel);
    for (int64_t tap = 0; tap < weights.taps; ++tap) {
      const Element* from = weights.at + channel * weights.channel_stride + tap * weights.tap_stride;
      int64_t d = 0;
      for (; d + kGroup <= depth; d += kGroup) std::memcpy(to += kMaxLanes, from + d, sizeof *to);
      if (d < depth) std::memcpy(to += kMaxLanes, from + d, (depth - d) * sizeof *from);
    }
  }
  filter.take_off(zero, weights.taps, depth);
  return filter;
}

template <class Element>
Filter<Element> Filter<Element>::depthwise(const Weights& weights, std::span<const int32_t> start)
  requires(sizeof(Element) == 2)
{
  Filter filter(false, weights.taps, start);
  for (int64_t channel = 0; channel < filter.channels_; ++channel) {
    int32_t* to = filter.column(channel);
    for (int64_t tap = 0; tap < weights.taps; ++tap) {
      *(to += kMaxLanes) = static_cast<uint16_t>(weights.at[tap * weights.tap_stride + channel]);
    }
  }
  return filter;
}

/// Moves each start value so that a window of nothing but `zero` gives the original one.
template <class Element>
void Filter<Element>::take_off(Element zero, int64_t taps, int64_t depth) {
  if (zero == 0 && sizeof(Element) == 2) return;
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
    HWY_DYNAMIC_DISPATCH(filter_bytes)(windows, lines_.data(), panel_lines_, channels_, sums);
  } else {
    HWY_DYNAMIC_DISPATCH(filter_words)(windows, is_dense_, lines_.data(), panel_lines_, channels_, sums);
  }
}

template class Filter<int16_t>;
template class Filter<int8_t>;

}  // namespace tosafuzz::kernels
#endif
