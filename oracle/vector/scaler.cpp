#include "oracle/vector/scaler.h"

#include <cstring>
#include <numeric>

#include "oracle/arithmetic.h"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "oracle/vector/scaler.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/low_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosafuzz::oracle::vector::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<int32_t, kernels::kMaxLanes>;
using V = hn::Vec<Tag>;
constexpr Tag kInt32;
constexpr int64_t kLanes = hn::MaxLanes(kInt32);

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
  HWY_INLINE V lost_bits(V value) const { return hn::Xor(hn::Shr(hn::Shl(value, left_), left_), value); }

  HWY_INLINE V scale(V value) const {
    const V high = high_half(hn::Shl(value, left_));
    return hn::Shr(hn::Add(high, hn::VecFromMask(kInt32, hn::Lt(value, threshold_))), right_);
  }

 private:
  static constexpr hn::CappedTag<int64_t, kernels::kMaxLanes / 2> kInt64{};

  HWY_INLINE V high_half(V x) const {
#if HWY_TARGET == HWY_SCALAR
    const int64_t sum = int64_t{hn::GetLane(x)} * hn::GetLane(multiplier_) + hn::GetLane(even_round_);
    return hn::Set(kInt32, static_cast<int32_t>(sum >> 32));
#else
    const auto odd_to_even = [](auto v) HWY_ATTR {
      return hn::BitCast(kInt32, hn::ShiftRight<32>(hn::BitCast(hn::Repartition<uint64_t, Tag>(), v)));
    };
    const auto even = hn::Add(hn::MulEven(x, multiplier_), even_round_);
    const auto odd = hn::Add(hn::MulEven(odd_to_even(x), odd_to_even(multiplier_)), odd_round_);
    return hn::OddEven(hn::BitCast(kInt32, odd), odd_to_even(even));
#endif
  }

  V left_, multiplier_, threshold_, right_;
  hn::Vec<decltype(kInt64)> even_round_, odd_round_;
};

/// Takes one vector of parameters at a time through all the periods. A vector that reaches into the next period holds
/// that period's parameters there.
template <bool kAnyValues, class T>
bool scale_to(const Scaler::Layout& layout, int64_t period, const int32_t* values, int64_t count, T* results) {
  const V mask = hn::Set(kInt32, layout.input_mask), input_zp = hn::Set(kInt32, layout.input_zp);
  const V output_zp = hn::Set(kInt32, layout.output_zp);
  const V min = hn::Set(kInt32, layout.min), max = hn::Set(kInt32, layout.max);
  V lost = hn::Zero(kInt32);
  for (int64_t first = 0; first < std::min(period, count); first += kLanes) {
    const Lanes lanes(layout.groups[first / kernels::kMaxLanes], first % kernels::kMaxLanes);
    const auto step = [&](V value, T* to) HWY_ATTR __attribute__((always_inline)) {
      if constexpr (kAnyValues) {
        value = hn::Sub(hn::And(value, mask), input_zp);
        lost = hn::Or(lost, lanes.lost_bits(value));
      }
      kernels::HWY_NAMESPACE::store_low_bits(kInt32, hn::Min(hn::Max(hn::Add(lanes.scale(value), output_zp), min), max),
                                             to);
    };
    int64_t i = first;
    for (; i + kLanes <= count; i += period) step(hn::LoadU(kInt32, values + i), results + i);
    if (i >= count) continue;
    std::array<int32_t, kLanes> last_values;
    std::array<T, kLanes> last_results;
    hn::StoreU(input_zp, kInt32, last_values.data());
    std::memcpy(last_values.data(), values + i, (count - i) * sizeof *values);
    step(hn::LoadU(kInt32, last_values.data()), last_results.data());
    std::memcpy(results + i, last_results.data(), (count - i) * sizeof *results);
  }
  return hn::AllTrue(kInt32, hn::Eq(lost, hn::Zero(kInt32)));
}

template <bool kAnyValues>
bool scale_by_size(const Scaler::Layout& layout, int64_t period, const int32_t* values, int64_t count, void* results) {
  switch (layout.result_size) {
    case 1: return scale_to<kAnyValues>(layout, period, values, count, static_cast<uint8_t*>(results));
    case 2: return scale_to<kAnyValues>(layout, period, values, count, static_cast<uint16_t*>(results));
    default: return scale_to<kAnyValues>(layout, period, values, count, static_cast<uint32_t*>(results));
  }
}

}  // namespace

bool scale_values(const Scaler::Layout& layout, int64_t period, bool any_values, const int32_t* values, int64_t count,
                  void* results) {
  return any_values ? scale_by_size<true>(layout, period, values, count, results)
                    : scale_by_size<false>(layout, period, values, count, results);
}

}  // namespace tosafuzz::oracle::vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tosafuzz::oracle::vector {
namespace {

/// Whole vectors if that takes few, and otherwise enough that the last one wastes little.
int64_t period_of(int64_t channels) {
  const int64_t whole = std::lcm(channels, kernels::kMaxLanes);
  return whole <= 8 * kernels::kMaxLanes ? whole : round_up(4 * kernels::kMaxLanes, channels);
}

/// Double rounding adds 2^30 to the product of a value that is not negative, and takes it off the others. That is
/// adding it always, and taking 1 off after a shift by 31, which becomes one by 32 when the value is doubled.
void set_lane(Scaler::Group& group, int64_t lane, int64_t multiplier, int shift, bool double_round) {
  const bool rounds_twice = double_round && shift > 31;
  const int left = rounds_twice ? 1 : std::max(32 - shift, 0);
  group.left[lane] = left;
  group.multiplier[lane] = static_cast<int32_t>(multiplier);
  group.round[lane % 2][lane / 2] = ((int64_t{1} << (shift - 1)) + (rounds_twice ? 1 << 30 : 0)) << left;
  group.threshold[lane] = rounds_twice ? 0 : INT32_MIN;
  group.right[lane] = shift + left - 32;
}

}  // namespace

HWY_EXPORT(scale_values);

Scaler::Scaler(const Call& rescale) : period_(period_of(rescale[1].size())) {
  const tosa::Attributes& a = rescale.attributes;
  const Signedness in{tosa::info(rescale[0].dtype()).bits, a.input_unsigned};
  const Signedness out{tosa::info(rescale.result.dtype).bits, a.output_unsigned};
  layout_ = {.groups = std::vector<Group>(round_up(period_, kernels::kMaxLanes) / kernels::kMaxLanes),
             .input_mask = static_cast<int32_t>(in.extend(-1)),
             .input_zp = static_cast<int32_t>(in.extend(rescale.scalar(3))),
             .output_zp = static_cast<int32_t>(out.extend(rescale.scalar(4))),
             .min = static_cast<int32_t>(out.min()),
             .max = static_cast<int32_t>(out.max()),
             .result_size = out.bits / 8};
  const int32_t* multipliers = rescale[1].data<int32_t>();
  const int8_t* shifts = rescale[2].data<int8_t>();
  const int64_t channels = rescale[1].size();
  const bool double_round = a.rounding_mode == tosa::Rounding::kDouble;
  int64_t channel = 0;
  for (Group& group : layout_.groups) {
    for (int64_t lane = 0; lane < kernels::kMaxLanes; ++lane) {
      set_lane(group, lane, multipliers[channel], shifts[channel], double_round);
      if (++channel == channels) channel = 0;
    }
  }
}

void Scaler::clamp(int64_t min, int64_t max) {
  layout_.min = static_cast<int32_t>(std::clamp<int64_t>(layout_.min, min, max));
  layout_.max = static_cast<int32_t>(std::clamp<int64_t>(layout_.max, min, max));
}

bool Scaler::takes(int64_t channel, int64_t magnitude) const {
  const int64_t lane = channel < period_ ? channel : channel % period_;
  return magnitude < int64_t{1} << (31 - layout_.groups[lane / kernels::kMaxLanes].left[lane % kernels::kMaxLanes]);
}

void Scaler::apply(const int32_t* values, int64_t count, void* results) const {
  HWY_DYNAMIC_DISPATCH(scale_values)(layout_, period_, false, values, count, results);
}

bool Scaler::try_apply(const int32_t* values, int64_t count, void* results) const {
  return HWY_DYNAMIC_DISPATCH(scale_values)(layout_, period_, true, values, count, results);
}

}  // namespace tosafuzz::oracle::vector
#endif
