#include "kernels/float_filter.h"

#include <algorithm>
#include <array>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/float_filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tosafuzz::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr int64_t kInLine = sizeof(Line) / sizeof(double);
constexpr hn::CappedTag<double, kInLine> kDouble;
using Doubles = hn::Vec<decltype(kDouble)>;
constexpr int64_t kLanes = hn::MaxLanes(kDouble);
/// A tile's sums and operands must fit the registers: 32 of AVX-512 and NEON, or else 16.
constexpr int kMostVectors = kLanes == 8 || HWY_ARCH_ARM_A64 != 0 ? 4 : 2;
constexpr int kMostRows = kMostVectors == 4 ? 6 : 4;

template <bool kMagnitudes>
struct FloatTiles {
  WindowsOf<double> windows;
  const double* weights;
  int64_t panel_size, channels;
  double least;
  double* sums;

  /// Lanes past the last channel spill into the next window's sums. So rows are stored in ascending order, and the last
  /// channels before the others.
  template <bool kDepthwise, int kRows, int kVectors>
  HWY_INLINE void tile(int64_t first, int64_t channel) const {
    std::array<const double*, kVectors> columns;
    std::array<const double*, kRows> rows;
    Doubles all[kRows * kVectors];  // On NEON, std::array cannot construct vectors.
#pragma GCC unroll 24
    for (int i = 0; i < kRows * kVectors; ++i) {
      const uint64_t own = channel + i % kVectors * kLanes;
      columns[i % kVectors] = weights + own / kInLine * panel_size + own % kInLine;
      rows[i / kVectors] = windows.image + windows.origins[first + i / kVectors];
      all[i] = hn::Zero(kDouble);
    }
    int64_t line = 0;
    for (const int64_t tap : windows.taps) {
      const int64_t end = tap + (kDepthwise ? 1 : windows.depth);
      int64_t d = tap;
      do {
#pragma GCC unroll 24
        for (int i = 0; i < kRows * kVectors; ++i) {
          const double* from = rows[i / kVectors] + d;
          const Doubles x =
              kDepthwise ? hn::LoadU(kDouble, from + channel + i % kVectors * kLanes) : hn::Set(kDouble, *from);
          Doubles weight = hn::Load(kDouble, columns[i % kVectors] + line);
          if (kMagnitudes) weight = hn::Max(hn::Abs(weight), hn::Set(kDouble, least));
          all[i] = hn::Add(all[i], hn::Mul(x, weight));
        }
        line += kInLine;
      } while (++d < end);
    }
#pragma GCC unroll 24
    for (int i = 0; i < kRows * kVectors; ++i) {
      hn::StoreU(all[i], kDouble, sums + (first + i / kVectors) * channels + channel + i % kVectors * kLanes);
    }
  }

  /// The copy of this keeps its members in registers.
  template <bool kDepthwise, int kVectors>
  HWY_NOINLINE void strip(int64_t channel) const {
    const FloatTiles own = *this;
    int64_t first = 0;
    for (; first + kMostRows <= std::ssize(own.windows.origins); first += kMostRows) {
      own.tile<kDepthwise, kMostRows, kVectors>(first, channel);
    }
    for (; first < std::ssize(own.windows.origins); ++first) own.tile<kDepthwise, 1, kVectors>(first, channel);
  }

  HWY_INLINE void everything(bool is_depthwise) const {
    for (int64_t left = (channels + kLanes - 1) / kLanes; left > 0;) {
      if (left >= kMostVectors && !is_depthwise) {
        strip<false, kMostVectors>((left -= kMostVectors) * kLanes);
      } else if (left >= 2) {
        left -= 2;
        is_depthwise ? strip<true, 2>(left * kLanes) : strip<false, 2>(left * kLanes);
      } else {
        is_depthwise ? strip<true, 1>(--left) : strip<false, 1>(--left);
      }
    }
  }
};

}  // namespace

void filter_doubles(const FloatFilter::Sizes& sizes, const double* weights, const WindowsOf<double>& windows,
                    std::optional<double> least, double* sums) {
  const int64_t panel_size = sizes.taps * sizes.depth * kInLine;
  least ? FloatTiles<true>{windows, weights, panel_size, sizes.channels, *least, sums}.everything(sizes.is_depthwise)
        : FloatTiles<false>{windows, weights, panel_size, sizes.channels, 0, sums}.everything(sizes.is_depthwise);
}

}  // namespace tosafuzz::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tosafuzz::kernels {

HWY_EXPORT(filter_doubles);

template <class Weight>
FloatFilter::FloatFilter(const Sizes& sizes, const Weight* weights) : sizes_(sizes) {
  constexpr int64_t kInLine = sizeof(Line) / sizeof(double);
  const int64_t length = sizes.taps * sizes.depth;
  lines_ = std::make_unique_for_overwrite<Line[]>((sizes.channels + kInLine - 1) / kInLine * length);
  auto* to = reinterpret_cast<double*>(lines_.get());
  for (int64_t first = 0; first < sizes.channels; first += kInLine) {
    // Lanes past the last channel repeat it.
    std::array<const Weight*, kInLine> from;
    for (int64_t k = 0; k < kInLine; ++k) {
      from[k] = weights + std::min(first + k, sizes.channels - 1) * sizes.channel_stride;
    }
    for (int64_t i = 0, step = sizes.step; i < length; ++i, to += kInLine) {
#pragma GCC unroll 8
      for (int64_t k = 0; k < kInLine; ++k) to[k] = from[k][i * step];
    }
  }
}

template FloatFilter::FloatFilter(const Sizes&, const float*);
template FloatFilter::FloatFilter(const Sizes&, const double*);

void FloatFilter::apply(const WindowsOf<double>& windows, std::optional<double> least, double* sums) const {
  HWY_DYNAMIC_DISPATCH(filter_doubles)(sizes_, reinterpret_cast<const double*>(lines_.get()), windows, least, sums);
}

}  // namespace tosafuzz::kernels
#endif
