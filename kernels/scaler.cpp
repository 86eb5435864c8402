#include "kernels/scaler.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/scaler.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/low_bits-inl.h"
#include "kernels/products-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosafuzz::kernels::HWY_NAMESPACE {
namespace {

/// What is known of the values, and of the lanes.
enum class Known : uint8_t { kNothing, kWithinLimits, kLight };

/// One vector of a group's lanes, in registers.
class Lanes {
 public:
  HWY_INLINE Lanes(const Scaler::Group& group, int64_t lane)
      : left_(hn::LoadU(kInt32, &group.left[lane])),
        multiplier_(hn::LoadU(kInt32, &group.multiplier[lane])),
        threshold_(hn::LoadU(kInt32, &group.threshold[lane])),
        right_(hn::LoadU(kInt32, &group.right[lane])),
        even_round_(hn::LoadU(kInt64, &group.round[lane % 2][lane / 2])),
        odd_round_(hn::LoadU(kInt64, &group.round[1][lane / 2])) {}

  /// Not 0 where the first shift loses a bit.
  HWY_INLINE Vector lost_bits(Vector value) const { return hn::Xor(hn::Shr(hn::Shl(value, left_), left_), value); }

  template <Known kKnown>
  HWY_INLINE Vector scale(Vector value) const {
    if constexpr (kKnown == Known::kLight) return hn::Shr(high_half(value), right_);
    const Vector high = high_half(hn::Shl(value, left_));
    return hn::Shr(hn::Add(high, hn::VecFromMask(kInt32, hn::Lt(value, threshold_))), right_);
  }

 private:
  static constexpr hn::CappedTag<int64_t, kMaxLanes / 2> kInt64{};

  HWY_INLINE Vector high_half(Vector x) const {
#if HWY_TARGET == HWY_SCALAR
    const int64_t sum = int64_t{hn::GetLane(x)} * hn::GetLane(multiplier_) + hn::GetLane(even_round_);
    return hn::Set(kInt32, static_cast<int32_t>(sum >> 32));
#else
    const auto odd_to_even = [](auto v) HWY_ATTR {
      return hn::BitCast(kInt32, hn::ShiftRight<32>(hn::BitCast(hn::Repartition<uint64_t, Tag>(), v)));
    };
    const auto even = hn::Add(hn::MulEven(x, multiplier_), even_round_);
    const auto odd = hn::Add(hn::MulEven(odd_to_even(x), odd_to_even(multiplier_)), odd_round_);
#if HWY_TARGET == HWY_AVX3_DL || HWY_TARGET == HWY_AVX3
    return Vector{_mm512_mask_shuffle_epi32(odd.raw, 0x5555, even.raw, _MM_PERM_DDBB)};
#else
    return hn::OddEven(hn::BitCast(kInt32, odd), odd_to_even(even));
#endif
#endif
  }

  Vector left_, multiplier_, threshold_, right_;
  hn::Vec<decltype(kInt64)> even_round_, odd_round_;
};

#if HWY_TARGET == HWY_AVX3_DL || HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
constexpr bool kPacks = true;

/// Finishes four vectors together, as they are packed into signed bytes. Each goes `step` bytes after the one before.
HWY_INLINE void store_packed(const Vector* four, const Scaler::Ends& ends, int64_t step, uint8_t* to) {
  const hn::Repartition<int16_t, Tag> words;
  const hn::Repartition<int8_t, Tag> bytes;
  const auto half = [&](int k) HWY_ATTR {
    const auto zero_point = hn::Set(words, static_cast<int16_t>(ends.output_zp));
    return hn::SaturatedAdd(hn::ReorderDemote2To(words, four[k], four[k + 1]), zero_point).raw;
  };
#if HWY_TARGET == HWY_AVX2
  const hn::Vec<decltype(bytes)> packed{_mm256_packs_epi16(half(0), half(2))};
  constexpr std::array<int32_t, kLanes> kOrder{0, 4, 1, 5, 2, 6, 3, 7};
#else
  const hn::Vec<decltype(bytes)> packed{_mm512_packs_epi16(half(0), half(2))};
  constexpr std::array<int32_t, kLanes> kOrder{0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
#endif
  const auto clamped = hn::Min(hn::Max(packed, hn::Set(bytes, static_cast<int8_t>(ends.min))),
                               hn::Set(bytes, static_cast<int8_t>(ends.max)));
  const auto all = hn::TableLookupLanes(hn::BitCast(kInt32, clamped), hn::SetTableIndices(kInt32, kOrder.data()));
  const auto put = [&](int k, auto part) HWY_ATTR { std::memcpy(to + k * step, &part, kLanes); };
#if HWY_TARGET == HWY_AVX2
  put(0, all.raw[0]), put(1, all.raw[1]), put(2, all.raw[2]), put(3, all.raw[3]);
#else
  put(0, _mm512_maskz_extracti32x4_epi32(0xF, all.raw, 0)), put(1, _mm512_maskz_extracti32x4_epi32(0xF, all.raw, 1));
  put(2, _mm512_maskz_extracti32x4_epi32(0xF, all.raw, 2)), put(3, _mm512_maskz_extracti32x4_epi32(0xF, all.raw, 3));
#endif
}
#else
constexpr bool kPacks = false;
void store_packed(const Vector* /*four*/, const Scaler::Ends& /*ends*/, int64_t /*step*/, uint8_t* /*to*/) {}
#endif

/// Takes one vector of parameters at a time through all the periods. A vector that reaches into the next period holds
/// that period's parameters there.
template <Known kKnown, class T>
HWY_NOINLINE bool scale_to(const Scaler::Layout& layout, const int32_t* values, int64_t count, T* results) {
  const Scaler::Ends ends = layout;  // A copy, which no store can change.
  const int64_t period = layout.period;
  const Scaler::Group* groups = layout.groups.data();
  const bool packs = kPacks && ends.max <= INT8_MAX && ends.output_zp == static_cast<int8_t>(ends.output_zp);
  const Vector mask = hn::Set(kInt32, ends.input_mask), input_zp = hn::Set(kInt32, ends.input_zp);
  const Vector output_zp = hn::Set(kInt32, ends.output_zp);
  const Vector min = hn::Set(kInt32, ends.min), max = hn::Set(kInt32, ends.max);
  Vector lost = hn::Zero(kInt32);
  for (int64_t first = 0; first < std::min(period, count); first += kLanes) {
    const Lanes lanes(groups[first / kMaxLanes], first % kMaxLanes);
    const auto scaled = [&](const int32_t* from) HWY_ATTR __attribute__((always_inline)) {
      Vector value = hn::LoadU(kInt32, from);
      if constexpr (kKnown == Known::kNothing) {
        value = hn::Sub(hn::And(value, mask), input_zp);
        lost = hn::Or(lost, lanes.lost_bits(value));
      }
      return lanes.scale<kKnown>(value);
    };
    const auto step = [&](const int32_t* from, T* to) HWY_ATTR __attribute__((always_inline)) {
      store_low_bits(kInt32, hn::Min(hn::Max(hn::Add(scaled(from), output_zp), min), max), to);
    };
    int64_t i = first;
    if constexpr (sizeof(T) == 1) {
      for (; packs && i + 3 * period + kLanes <= count; i += 4 * period) {
        const int32_t* from = values + i;
        const Vector four[]{scaled(from), scaled(from + period), scaled(from + 2 * period), scaled(from + 3 * period)};
        store_packed(four, ends, period, results + i);
      }
    }
    for (; i + kLanes <= count; i += period) step(values + i, results + i);
    if (i >= count) continue;
    std::array<int32_t, kLanes> last_values;
    std::array<T, kLanes> last_results;
    hn::StoreU(input_zp, kInt32, last_values.data());
    std::memcpy(last_values.data(), values + i, (count - i) * sizeof *values);
    step(last_values.data(), last_results.data());
    std::memcpy(results + i, last_results.data(), (count - i) * sizeof *results);
  }
  return hn::AllTrue(kInt32, hn::Eq(lost, hn::Zero(kInt32)));
}

template <Known kKnown>
bool scale_by_size(const Scaler::Layout& layout, const int32_t* values, int64_t count, void* results) {
  switch (layout.result_size) {
    case 1: return scale_to<kKnown>(layout, values, count, static_cast<uint8_t*>(results));
    case 2: return scale_to<kKnown>(layout, values, count, static_cast<uint16_t*>(results));
    default: return scale_to<kKnown>(layout, values, count, static_cast<uint32_t*>(results));
  }
}

}  // namespace

bool scale_values(const Scaler::Layout& layout, bool any_values, const int32_t* values, int64_t count, void* results) {
  if (any_values) return scale_by_size<Known::kNothing>(layout, values, count, results);
  if (layout.is_light && layout.result_size == 1) {
    return scale_to<Known::kLight>(layout, values, count, static_cast<uint8_t*>(results));
  }
  return scale_by_size<Known::kWithinLimits>(layout, values, count, results);
}

}  // namespace tosafuzz::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tosafuzz::kernels {
namespace {

/// Whole vectors if that takes few, and otherwise enough that the last one wastes little.
int64_t period_of(int64_t channels) {
  const int64_t whole = std::lcm(channels, kMaxLanes);
  return whole <= 8 * kMaxLanes ? whole : (4 * kMaxLanes + channels - 1) / channels * channels;
}

/// If a negative value's addend is 2^k less, the left shift makes that 2^32, which is 1 in the high half.
int left_shift_of(const Scaler::Channel& channel) {
  const auto difference = static_cast<uint64_t>(channel.otherwise - channel.if_negative);
  return difference != 0 ? 32 - std::countr_zero(difference) : std::max(32 - channel.shift, 0);
}

}  // namespace

HWY_EXPORT(scale_values);

int64_t Scaler::limit_of(const Channel& channel) {
  const auto [multiplier, if_negative, otherwise, shift] = channel;
  if (multiplier < 0 || multiplier > INT32_MAX || if_negative < 0 || if_negative > otherwise) return 0;
  const int left = left_shift_of(channel);
  if (otherwise != if_negative && !std::has_single_bit(static_cast<uint64_t>(otherwise - if_negative))) return 0;
  if (left < 0 || left > 31 || shift + left < 32 || shift + left > 63 || otherwise >> shift != 0) return 0;
  // A product stays 2^32 below 2^62, so this keeps the sum within 64 bits.
  return otherwise << left <= (int64_t{1} << 62) + (int64_t{1} << 31) ? int64_t{1} << (31 - left) : 0;
}

Scaler::Scaler(std::span<const Channel> channels, const Ends& ends) : layout_{ends, period_of(std::ssize(channels))} {
  layout_.groups.resize((layout_.period + kMaxLanes - 1) / kMaxLanes);
  auto next = channels.begin();
  for (Group& group : layout_.groups) {
    for (int64_t lane = 0; lane < kMaxLanes; ++lane) {
      Channel channel = *next;
      if (++next == channels.end()) next = channels.begin();
      // Either addend leaves a negative value at 0 or below, which such a clamp hides.
      if (ends.min >= ends.output_zp) channel.if_negative = channel.otherwise;
      const int left = left_shift_of(channel);
      group.left[lane] = left;
      group.multiplier[lane] = static_cast<int32_t>(channel.multiplier);
      group.round[lane % 2][lane / 2] = channel.otherwise << left;
      group.threshold[lane] = channel.if_negative != channel.otherwise ? 0 : INT32_MIN;
      group.right[lane] = channel.shift + left - 32;
      layout_.is_light = layout_.is_light && left == 0 && channel.if_negative == channel.otherwise;
    }
  }
}

void Scaler::apply(const int32_t* values, int64_t count, void* results) const {
  HWY_DYNAMIC_DISPATCH(scale_values)(layout_, false, values, count, results);
}

bool Scaler::try_apply(const int32_t* values, int64_t count, void* results) const {
  return HWY_DYNAMIC_DISPATCH(scale_values)(layout_, true, values, count, results);
}

}  // namespace tosafuzz::kernels
#endif
