#include "kernels/lanes.h"

#include <algorithm>
#include <cstring>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/lanes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/low_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosafuzz::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<int32_t, kMaxLanes> kInt32;

template <class T>
void widen_from(const T* from, int64_t count, int32_t* to) {
  const hn::Rebind<T, decltype(kInt32)> source;
  const int64_t lanes = hn::Lanes(kInt32);
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) hn::StoreU(hn::PromoteTo(kInt32, hn::LoadU(source, from + i)), kInt32, to + i);
  for (; i < count; ++i) to[i] = from[i];
}

template <class T>
void narrow_to(const int32_t* from, int64_t count, T* to) {
  const int64_t lanes = hn::Lanes(kInt32);
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) store_low_bits(kInt32, hn::LoadU(kInt32, from + i), to + i);
  for (; i < count; ++i) to[i] = static_cast<T>(from[i]);
}

void widen_lanes(const void* from, int size, int64_t count, int32_t* to) {
  switch (size) {
    case 1: widen_from(static_cast<const int8_t*>(from), count, to); break;
    case 2: widen_from(static_cast<const int16_t*>(from), count, to); break;
    default: std::memcpy(to, from, count * sizeof *to); break;
  }
}

void narrow_lanes(const int32_t* from, int64_t count, int size, void* to) {
  switch (size) {
    case 1: narrow_to(from, count, static_cast<uint8_t*>(to)); break;
    case 2: narrow_to(from, count, static_cast<uint16_t*>(to)); break;
    default: std::memcpy(to, from, count * sizeof *from); break;
  }
}

void offset_lanes(const int8_t* from, int64_t count, int offset, int16_t* to) {
  const hn::ScalableTag<int16_t> target;
  const hn::Rebind<int8_t, decltype(target)> source;
  const int64_t lanes = hn::Lanes(target);
  const auto step = [&](int64_t i) HWY_ATTR {
    const auto addend = hn::Set(target, static_cast<int16_t>(offset));
    hn::StoreU(hn::Add(hn::PromoteTo(target, hn::LoadU(source, from + i)), addend), target, to + i);
  };
  if (count < lanes) {
    for (int64_t i = 0; i < count; ++i) to[i] = static_cast<int16_t>(from[i] + offset);
    return;
  }
  for (int64_t i = 0; i + lanes < count; i += lanes) step(i);
  step(count - lanes);
}

void look_up_lanes(const int32_t* table, int32_t* values, int64_t count) {
  const int64_t lanes = hn::Lanes(kInt32);
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    hn::StoreU(hn::GatherIndex(kInt32, table, hn::LoadU(kInt32, values + i)), kInt32, values + i);
  }
  for (; i < count; ++i) values[i] = table[values[i]];
}

#if HWY_TARGET == HWY_AVX3_DL
/// Looks up 64 bytes at a time in each plane, which stays in four registers. `count` is a multiple of 64.
template <bool kAdds>
void look_up_planes(const ByteTable& table, const int8_t* from, int64_t count, int32_t* to) {
  const hn::Full512<uint8_t> bytes;
  const hn::Full512<uint16_t> words;
  hn::Vec512<uint8_t> planes[16];
#pragma GCC unroll 16
  for (int k = 0; k < 16; ++k) planes[k] = hn::Load(bytes, &table.planes[k / 4][k % 4 * 64]);
  // Interleaving works within 128 bits, and this order of the input undoes that.
  constexpr std::array<int32_t, 16> kOrder{0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
  const auto order = hn::SetTableIndices(kInt32, kOrder.data());
  for (int64_t i = 0; i < count; i += 64) {
    const __m512i index =
        hn::TableLookupLanes(hn::BitCast(kInt32, hn::LoadU(hn::Full512<int8_t>(), from + i)), order).raw;
    const __mmask64 high = _mm512_movepi8_mask(index);
    const auto plane = [&](int k) HWY_ATTR {
      const __m512i low = _mm512_mask2_permutex2var_epi8(planes[4 * k].raw, index, ~high, planes[4 * k + 1].raw);
      return hn::Vec512<uint8_t>{
          _mm512_mask2_permutex2var_epi8(planes[4 * k + 2].raw, low, high, planes[4 * k + 3].raw)};
    };
    const auto put = [&](int k, hn::Vec512<uint16_t> found) HWY_ATTR {
      int32_t* at = to + i + 16 * k;
      const auto lanes = hn::BitCast(kInt32, found);
      hn::StoreU(kAdds ? hn::Add(lanes, hn::LoadU(kInt32, at)) : lanes, kInt32, at);
    };
    const auto put_half = [&](int k, hn::Vec512<uint8_t> low, hn::Vec512<uint8_t> top) HWY_ATTR {
      put(k, hn::InterleaveLower(words, hn::BitCast(words, low), hn::BitCast(words, top)));
      put(k + 1, hn::InterleaveUpper(words, hn::BitCast(words, low), hn::BitCast(words, top)));
    };
    const auto p0 = plane(0), p1 = plane(1), p2 = plane(2), p3 = plane(3);
    put_half(0, hn::InterleaveLower(bytes, p0, p1), hn::InterleaveLower(bytes, p2, p3));
    put_half(2, hn::InterleaveUpper(bytes, p0, p1), hn::InterleaveUpper(bytes, p2, p3));
  }
}
#endif

void add_entry_lanes(const ByteTable& first, const int8_t* a, const ByteTable& second, const int8_t* b, int64_t count,
                     int32_t* sums) {
  int64_t i = 0;
#if HWY_TARGET == HWY_AVX3_DL
  i = count / 64 * 64;
  look_up_planes<false>(first, a, i, sums);
  look_up_planes<true>(second, b, i, sums);
#endif
  for (; i < count; ++i) sums[i] = first.entries[a[i] + 128] + second.entries[b[i] + 128];
}

}  // namespace tosafuzz::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tosafuzz::kernels {

HWY_EXPORT(widen_lanes);
HWY_EXPORT(narrow_lanes);
HWY_EXPORT(offset_lanes);
HWY_EXPORT(look_up_lanes);
HWY_EXPORT(add_entry_lanes);

void widen(const void* from, int size, int64_t count, int32_t* to) {
  HWY_DYNAMIC_DISPATCH(widen_lanes)(from, size, count, to);
}

void narrow(const int32_t* from, int64_t count, int size, void* to) {
  HWY_DYNAMIC_DISPATCH(narrow_lanes)(from, count, size, to);
}

void add_offset(const int8_t* from, int64_t count, int offset, int16_t* to) {
  HWY_DYNAMIC_DISPATCH(offset_lanes)(from, count, offset, to);
}

void look_up(const int32_t* table, int32_t* lanes, int64_t count) {
  HWY_DYNAMIC_DISPATCH(look_up_lanes)(table, lanes, count);
}

ByteTable::ByteTable(std::span<const int32_t, 256> values) {
  std::ranges::copy(values, entries.begin());
  for (size_t k = 0; k < planes.size(); ++k) {
    for (size_t i = 0; i < 128; ++i) {
      planes[k][i] = static_cast<uint8_t>(values[i + 128] >> 8 * k);
      planes[k][i + 128] = static_cast<uint8_t>(values[i] >> 8 * k);
    }
  }
}

void add_entries(const ByteTable& first, const int8_t* a, const ByteTable& second, const int8_t* b, int64_t count,
                 int32_t* sums) {
  HWY_DYNAMIC_DISPATCH(add_entry_lanes)(first, a, second, b, count, sums);
}

}  // namespace tosafuzz::kernels
#endif
