#include "kernels/depthwise.h"

#include <algorithm>
#include <numeric>

#include "kernels/instruction_sets.h"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/depthwise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/products-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosafuzz::kernels::HWY_NAMESPACE {
namespace {

using Layout = DepthwiseFilter::Layout;
using Rows = std::array<const int8_t*, 4>;

/// Each lane gets one element of each of the first `kRows` rows, in a form that the products take.
template <bool kBytes, int kRows>
HWY_INLINE Vector stacked(const Rows& rows, int64_t at) {
  const hn::Rebind<int8_t, Tag> source;
  const auto row = [&](int k) HWY_ATTR { return hn::PromoteTo(kInt32, hn::LoadU(source, rows[k] + at)); };
  if constexpr (!kBytes) {
    return kRows == 1 ? row(0) : hn::OrAnd(hn::ShiftLeft<16>(row(1)), row(0), hn::Set(kInt32, 0xFFFF));
  } else {
    Vector lanes = hn::Zero(kInt32);
#pragma GCC unroll 4
    for (int k = 0; k < kRows; ++k) {
#if HWY_TARGET == HWY_AVX3_DL || HWY_TARGET == HWY_AVX3
      const auto spread = hn::Mul(hn::Iota(kInt32, 0), hn::Set(kInt32, 0x01010101));
      const auto everywhere = hn::LoadDup128(hn::Full512<int8_t>(), rows[k] + at);
      lanes.raw = _mm512_mask_shuffle_epi8(lanes.raw, uint64_t{0x1111111111111111} << k, everywhere.raw, spread.raw);
#else
      const hn::Rebind<uint8_t, Tag> bits;
      const Vector low = hn::PromoteTo(kInt32, hn::BitCast(bits, hn::LoadU(source, rows[k] + at)));
      lanes = hn::Or(lanes, hn::ShiftLeftSame(low, 8 * k));
#endif
    }
    return as_byte_factors(lanes);
  }
}

template <bool kBytes, int kRows>
HWY_INLINE void stack_rows(Rows rows, int64_t count, int32_t* to) {
  if (count < kLanes) {
    std::array<std::array<int8_t, kLanes>, kRows> whole{};
    for (int k = 0; k < kRows; ++k) {
      std::copy_n(rows[k], count, whole[k].begin());
      rows[k] = whole[k].data();
    }
    return hn::StoreU(stacked<kBytes, kRows>(rows, 0), kInt32, to);
  }
#pragma GCC unroll 2
  for (int64_t i = 0; i < count - kLanes; i += kLanes) hn::StoreU(stacked<kBytes, kRows>(rows, i), kInt32, to + i);
  hn::StoreU(stacked<kBytes, kRows>(rows, count - kLanes), kInt32, to + count - kLanes);
}

/// A stack has the padding of its row, and a vector more.
template <bool kBytes>
HWY_INLINE void fill_stack(const Layout& layout, const Rows& rows, int64_t count, int32_t* to) {
  const int64_t first = layout.sizes.pad_before * layout.sizes.channels;
  const int64_t size = std::min(layout.sizes.inputs * layout.sizes.channels, layout.stack_size - kMaxLanes - first);
  const int8_t* zeros = layout.padding_row.data();
  const Vector padding = stacked<kBytes, kBytes ? 4 : 2>({zeros, zeros, zeros, zeros}, 0);
  for (int64_t i = 0; i < first; i += kLanes) hn::StoreU(padding, kInt32, to + i);
  if (kBytes ? count <= 3 : count == 1) {
    stack_rows<kBytes, kBytes ? 3 : 1>(rows, size, to + first);
  } else {
    stack_rows<kBytes, kBytes ? 4 : 2>(rows, size, to + first);
  }
  for (int64_t i = first + size; i < layout.stack_size - kLanes; i += kLanes) hn::StoreU(padding, kInt32, to + i);
}

/// One vector of each period. Lanes past the period's end spill into the next one. With `kStacks` and `kColumns`, the
/// weights stay in registers; with zeros there, the layout has those numbers.
template <bool kBytes, int kStacks, int kColumns>
HWY_INLINE void all_periods(const Layout& layout, const int32_t* stacks, int32_t* sums) {
  const int64_t period = layout.period, stack_size = layout.stack_size;
  const int64_t count = layout.sizes.outputs * layout.sizes.channels;
  const int64_t step = period * layout.sizes.stride, column_step = layout.sizes.dilation * layout.sizes.channels;
  const int64_t stack_count = kStacks > 0 ? kStacks : layout.stacks;
  const int64_t columns = kColumns > 0 ? kColumns : layout.sizes.kernel_width;
  for (int64_t first = (period - 1) / kLanes * kLanes; first >= 0; first -= kLanes) {
    const int32_t* line = &layout.lines[first / kMaxLanes * (1 + stack_count * columns)].lanes[first % kMaxLanes];
    Vector held[1 + kStacks * kColumns];
#pragma GCC unroll 8
    for (int k = 0; k <= kStacks * kColumns; ++k) held[k] = hn::Load(kInt32, line + k * kMaxLanes);
    const int32_t* from = stacks + first;
    for (int64_t i = first; i < count; i += period, from += step) {
      Vector sum = held[0];
#pragma GCC unroll 2
      for (int64_t stack = 0; stack < stack_count; ++stack) {
#pragma GCC unroll 3
        for (int64_t column = 0; column < columns; ++column) {
          const int64_t k = 1 + stack * columns + column;
          const Vector x = hn::LoadU(kInt32, from + stack * stack_size + column * column_step);
          const Vector weights = kStacks > 0 ? held[k] : hn::Load(kInt32, line + k * kMaxLanes);
          sum = kBytes ? add_byte_products(sum, x, weights) : add_pair_products(sum, x, weights);
        }
      }
      hn::StoreU(sum, kInt32, sums + i);
    }
  }
}

template <bool kBytes>
HWY_NOINLINE void row_of(const Layout& layout, const int8_t* const* rows, int32_t* scratch, int32_t* sums) {
  constexpr int kInLane = kBytes ? 4 : 2;
  for (int64_t stack = 0; stack < layout.stacks; ++stack) {
    const int64_t count = std::min<int64_t>(layout.sizes.kernel_height - stack * kInLane, kInLane);
    Rows some{};
    for (int k = 0; k < kInLane; ++k) {
      const int8_t* row = k < count ? rows[stack * kInLane + k] : nullptr;
      some[k] = row != nullptr ? row : layout.padding_row.data();
    }
    fill_stack<kBytes>(layout, some, count, scratch + stack * layout.stack_size);
  }
  constexpr int kUsualStacks = kBytes ? 1 : 2;
  if (layout.stacks == kUsualStacks && layout.sizes.kernel_width == 3) {
    all_periods<kBytes, kUsualStacks, 3>(layout, scratch, sums);
  } else {
    all_periods<kBytes, 0, 0>(layout, scratch, sums);
  }
}

}  // namespace

void depthwise_row(const DepthwiseFilter::Layout& layout, const int8_t* const* rows, int32_t* scratch, int32_t* sums) {
  if constexpr (kMayHaveByteProducts) {
    if (layout.rows_in_lane == 4) {
      row_of<true>(layout, rows, scratch, sums);
      return;
    }
  }
  row_of<false>(layout, rows, scratch, sums);
}

}  // namespace tosafuzz::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tosafuzz::kernels {

HWY_EXPORT(depthwise_row);

DepthwiseFilter::DepthwiseFilter(const Sizes& sizes, const int8_t* weights, std::span<const int32_t> start, int8_t zero)
    : layout_{sizes, has_byte_products() ? 4 : 2} {
  const int64_t channels = sizes.channels, in_lane = layout_.rows_in_lane;
  layout_.stacks = (sizes.kernel_height + in_lane - 1) / in_lane;
  const int64_t reach = (sizes.outputs - 1) * sizes.stride + (sizes.kernel_width - 1) * sizes.dilation + 1;
  const int64_t width = std::max(reach, sizes.pad_before);
  layout_.stack_size = (width * channels + 3 * kMaxLanes - 1) / kMaxLanes * kMaxLanes;
  // Neighbours are joined to fill whole vectors, unless there are too few of them for that to pay.
  const int64_t joined = kMaxLanes / std::gcd(channels, kMaxLanes);
  layout_.period =
      sizes.stride == 1 && (joined * channels <= 64 || 4 * joined <= sizes.outputs) ? joined * channels : channels;
  layout_.padding_row.assign(std::max(sizes.inputs * channels, kMaxLanes), zero);

  const int64_t panel_lines = 1 + layout_.stacks * sizes.kernel_width;
  layout_.lines.resize((layout_.period + kMaxLanes - 1) / kMaxLanes * panel_lines);
  const int bits = static_cast<int>(32 / in_lane);
  const uint32_t zero_factor = zero + (in_lane == 4 && HWY_ARCH_X86 != 0 ? 128 : 0);  // See as_byte_factors().
  for (int64_t first = 0; first < layout_.period; first += kMaxLanes) {
    Line* panel = &layout_.lines[first / kMaxLanes * panel_lines];
    for (int64_t lane = 0, c = first % channels; lane < kMaxLanes; ++lane, c = c + 1 == channels ? 0 : c + 1) {
      uint32_t total = 0;
      const int8_t* weight = weights + c;
      for (int64_t y = 0; y < sizes.kernel_height; ++y) {
        Line* line = panel + 1 + (in_lane == 4 ? y / 4 : y / 2) * sizes.kernel_width;
        const int shift = static_cast<int>(y * bits % 32);
        for (int64_t x = 0; x < sizes.kernel_width; ++x, weight += channels) {
          total += *weight;
          line[x].lanes[lane] |= static_cast<int32_t>((*weight & ((1U << bits) - 1)) << shift);
        }
      }
      panel->lanes[lane] = static_cast<int32_t>(start[c] - zero_factor * total);
    }
  }
}

void DepthwiseFilter::apply(const int8_t* const* rows, int32_t* scratch, int32_t* sums) const {
  HWY_DYNAMIC_DISPATCH(depthwise_row)(layout_, rows, scratch, sums);
}

}  // namespace tosafuzz::kernels
#endif
