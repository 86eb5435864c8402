#include "oracle/vector/lane_loops.h"

#include "kernels/lanes.h"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "oracle/vector/lane_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tosafuzz::oracle::vector::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<int32_t, kernels::kMaxLanes>;
using WideTag = hn::CappedTag<int64_t, kernels::kMaxLanes / 2>;
using V = hn::Vec<Tag>;
using Wide = hn::Vec<WideTag>;
constexpr Tag kInt32;
constexpr hn::RebindToUnsigned<Tag> kUint32;
constexpr WideTag kInt64;
constexpr hn::RebindToUnsigned<WideTag> kUint64;
constexpr hn::Rebind<int32_t, WideTag> kHalf;

HWY_INLINE V all(int64_t value) { return hn::Set(kInt32, static_cast<int32_t>(value)); }
HWY_INLINE V one_if(hn::Mask<Tag> mask) { return hn::IfThenElseZero(mask, all(1)); }
HWY_INLINE V minus_one_if(hn::Mask<Tag> mask) { return hn::VecFromMask(kInt32, mask); }
HWY_INLINE V shift_in_zeros(V value, V amount) {
  return hn::BitCast(kInt32, hn::Shr(hn::BitCast(kUint32, value), hn::BitCast(kUint32, amount)));
}

HWY_INLINE Wide load_wide(const int32_t* at) { return hn::PromoteTo(kInt64, hn::LoadU(kHalf, at)); }
HWY_INLINE Wide load_wide(const int64_t* at) { return hn::LoadU(kInt64, at); }
HWY_INLINE void store_narrow(Wide value, int32_t* at) {
  const hn::Rebind<uint32_t, WideTag> bits;
  hn::StoreU(hn::BitCast(kHalf, hn::TruncateTo(bits, hn::BitCast(kUint64, value))), kHalf, at);
}

/// The product of lanes whose values fit 32 bits.
HWY_INLINE Wide product(Wide a, Wide b) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Mul(a, b);
#else
  const hn::Repartition<int32_t, WideTag> halves;
  return hn::MulEven(hn::BitCast(halves, a), hn::BitCast(halves, b));
#endif
}

/// Not 0 in the lanes that do not fit 32 bits.
HWY_INLINE Wide beyond_int32(Wide value) {
  const Wide moved = hn::Add(value, hn::Set(kInt64, int64_t{1} << 31));
  return hn::BitCast(kInt64, hn::ShiftRight<32>(hn::BitCast(kUint64, moved)));
}

HWY_INLINE bool all_zero(Wide value) { return hn::AllTrue(kInt64, hn::Eq(value, hn::Zero(kInt64))); }

/// The operands of one call. A step sets the sign bit of `failed` in a lane whose REQUIRE fails.
struct Lanes {
  int32_t* a;
  const int32_t* b;
  int64_t count;

  template <class Step>
  bool unary(const Step& step) const {
    V failed = all(0);
    for (int64_t i = 0; i < count; i += hn::Lanes(kInt32)) {
      hn::StoreU(step(hn::LoadU(kInt32, a + i), i, failed), kInt32, a + i);
    }
    return hn::AllFalse(kInt32, hn::Lt(failed, all(0)));
  }

  template <class Step>
  bool checked(const Step& step) const {
    return unary([&](V x, int64_t i, V& failed) HWY_ATTR { return step(x, hn::LoadU(kInt32, b + i), failed); });
  }

  template <class Step>
  bool total(const Step& step) const {
    return checked([&](V x, V y, V&) HWY_ATTR { return step(x, y); });
  }
};

bool shift(const Call& call, const Lanes& lanes) {
  const int bits = tosa::info(call.result.dtype).bits;
  return lanes.checked([&](V x, V given, V& failed) HWY_ATTR {
    const V amount = hn::And(given, all(bits - 1));
    failed = hn::Or(failed, minus_one_if(hn::Ne(amount, given)));
    if (call.op == Op::kLogicalLeftShift) return hn::Shl(x, amount);
    if (call.op == Op::kLogicalRightShift) return shift_in_zeros(hn::And(x, all((int64_t{1} << bits) - 1)), amount);
    // Bit `amount` of 2x is the last bit that is shifted out, and 0 if none is.
    const V last_out = hn::And(hn::Shr(hn::ShiftLeft<1>(x), amount), all(call.attributes.round ? 1 : 0));
    return hn::Add(hn::Shr(x, amount), last_out);
  });
}

bool mul_with_shift(const Lanes& lanes, int shift) {
  Wide failed = hn::Zero(kInt64);
  for (int64_t i = 0; i < lanes.count; i += hn::Lanes(kInt64)) {
    // Rounding after all but the last bit of the shift cannot overflow, unlike adding half first.
    const Wide nearly = hn::ShiftRightSame(product(load_wide(lanes.a + i), load_wide(lanes.b + i)), shift - 1);
    const Wide result = hn::ShiftRight<1>(hn::Add(nearly, hn::Set(kInt64, 1)));
    failed = hn::Or(failed, beyond_int32(result));
    store_narrow(result, lanes.a + i);
  }
  return all_zero(failed);
}

bool intdiv(const Lanes& lanes) {
#if HWY_HAVE_FLOAT64
  // A quotient of 32-bit integers that is not whole is too far from a whole number to be rounded to one in a double.
  const hn::Rebind<double, WideTag> real;
  for (int64_t i = 0; i < lanes.count; i += hn::Lanes(real)) {
    const auto a = hn::PromoteTo(real, hn::LoadU(kHalf, lanes.a + i));
    const auto b = hn::PromoteTo(real, hn::LoadU(kHalf, lanes.b + i));
    if (!hn::AllFalse(real, hn::Eq(b, hn::Zero(real)))) return false;
    const auto quotient = hn::Div(a, b);
    if (!hn::AllFalse(real, hn::Gt(quotient, hn::Set(real, INT32_MAX)))) return false;
    hn::StoreU(hn::DemoteTo(kHalf, quotient), kHalf, lanes.a + i);
  }
  return true;
#else
  return false;
#endif
}

bool interpolate(const Lanes& lanes) {
  return lanes.unary([&](V x, int64_t, V& failed) HWY_ATTR {
    const V index = hn::Add(hn::ShiftRight<7>(x), all(256));
    const V base = hn::GatherIndex(kInt32, lanes.b, index);
    const V slope = hn::Sub(hn::GatherIndex(kInt32, lanes.b + 1, index), base);
    failed = hn::Or(failed, hn::Or(hn::Sub(all(INT16_MAX), slope), hn::Sub(slope, all(INT16_MIN))));
    return hn::Add(hn::ShiftLeft<7>(base), hn::Mul(slope, hn::And(x, all(127))));
  });
}

HWY_INLINE V leading_zeros(V x) {
  for (const int distance : {1, 2, 4, 8, 16}) x = hn::Or(x, hn::ShiftRightSame(x, distance));
  return hn::BitCast(kInt32, hn::PopulationCount(hn::BitCast(kUint32, hn::Not(x))));
}

bool unary_lanes(const Call& call, const Lanes& lanes) {
  const auto total = [&](const auto& step)
                         HWY_ATTR { return lanes.unary([&](V x, int64_t, V&) HWY_ATTR { return step(x); }); };
  const auto negating = [&](const auto& step) HWY_ATTR {
    return lanes.unary([&](V x, int64_t, V& failed) HWY_ATTR {
      failed = hn::Or(failed, minus_one_if(hn::Eq(x, all(INT32_MIN))));
      return step(x);
    });
  };
  const auto clamp = [](V x, int64_t min, int64_t max) HWY_ATTR { return hn::Min(hn::Max(x, all(min)), all(max)); };
  switch (call.op) {
    case Op::kAbs: return negating([](V x) HWY_ATTR { return hn::Max(x, hn::Sub(all(0), x)); });
    case Op::kBitwiseNot: return total([](V x) HWY_ATTR { return hn::Not(x); });
    case Op::kCast:
      return call.result.dtype != DType::kBool || total([](V x) HWY_ATTR { return one_if(hn::Ne(x, all(0))); });
    case Op::kClamp:
      return total([clamp, min = call.attributes.min_val.value, max = call.attributes.max_val.value](V x)
                       HWY_ATTR { return clamp(x, min, max); });
    case Op::kClz: return total([](V x) HWY_ATTR { return leading_zeros(x); });
    case Op::kLogicalNot: return total([](V x) HWY_ATTR { return hn::Xor(x, all(1)); });
    case Op::kNegate:
      return negating([clamp, zero_points = call.scalar(1) + call.scalar(2), type = tosa::info(call.result.dtype)](V x)
                          HWY_ATTR { return clamp(hn::Sub(all(zero_points), x), type.min, type.max); });
    case Op::kTable: return interpolate(lanes);
    default: return false;
  }
}

bool elementwise_lanes(const Call& call, int32_t* a, const int32_t* b, const int32_t* c, int64_t count) {
  const Lanes lanes{a, b, count};
  switch (call.op) {
    case Op::kAdd:
      return lanes.checked([](V x, V y, V& failed) HWY_ATTR {
        const V sum = hn::Add(x, y);
        failed = hn::Or(failed, hn::And(hn::Xor(x, sum), hn::Xor(y, sum)));
        return sum;
      });
    case Op::kSub:
      return lanes.checked([](V x, V y, V& failed) HWY_ATTR {
        const V difference = hn::Sub(x, y);
        failed = hn::Or(failed, hn::And(hn::Xor(x, y), hn::Xor(x, difference)));
        return difference;
      });
    case Op::kMul:
      if (call.scalar(2) != 0) return mul_with_shift(lanes, static_cast<int>(call.scalar(2)));
      return lanes.total([](V x, V y) HWY_ATTR { return hn::Mul(x, y); });
    case Op::kIntdiv: return intdiv(lanes);
    case Op::kMaximum: return lanes.total([](V x, V y) HWY_ATTR { return hn::Max(x, y); });
    case Op::kMinimum: return lanes.total([](V x, V y) HWY_ATTR { return hn::Min(x, y); });
    case Op::kBitwiseAnd:
    case Op::kLogicalAnd: return lanes.total([](V x, V y) HWY_ATTR { return hn::And(x, y); });
    case Op::kBitwiseOr:
    case Op::kLogicalOr: return lanes.total([](V x, V y) HWY_ATTR { return hn::Or(x, y); });
    case Op::kBitwiseXor:
    case Op::kLogicalXor: return lanes.total([](V x, V y) HWY_ATTR { return hn::Xor(x, y); });
    case Op::kArithmeticRightShift:
    case Op::kLogicalLeftShift:
    case Op::kLogicalRightShift: return shift(call, lanes);
    case Op::kEqual: return lanes.total([](V x, V y) HWY_ATTR { return one_if(hn::Eq(x, y)); });
    case Op::kGreater: return lanes.total([](V x, V y) HWY_ATTR { return one_if(hn::Gt(x, y)); });
    case Op::kGreaterEqual: return lanes.total([](V x, V y) HWY_ATTR { return one_if(hn::Not(hn::Lt(x, y))); });
    case Op::kSelect:
      return lanes.unary([&](V x, int64_t i, V&) HWY_ATTR {
        return hn::IfThenElse(hn::Eq(x, all(0)), hn::LoadU(kInt32, c + i), hn::LoadU(kInt32, b + i));
      });
    default: return unary_lanes(call, lanes);
  }
}

template <bool kScale32, class T>
bool rescale_lanes(const LaneScales& scales, const T* values, int32_t* results, int64_t count) {
  const auto wide = [](int64_t value) HWY_ATTR { return hn::Set(kInt64, value); };
  const Wide mask = wide(scales.input_mask), input_zp = wide(scales.input_zp), output_zp = wide(scales.output_zp);
  const Wide min = wide(scales.min), max = wide(scales.max);
  const Wide second_round = wide(scales.double_round ? 1 << 30 : 0);
  const int64_t* multipliers = scales.multipliers;
  const int64_t* shifts = scales.shifts;
  Wide failed = wide(0);
  for (int64_t i = 0; i < count; i += hn::Lanes(kInt64)) {
    const Wide value = hn::Sub(hn::And(load_wide(values + i), mask), input_zp);
    const Wide multiplier = hn::LoadU(kInt64, multipliers + i);
    const Wide shift = hn::LoadU(kInt64, shifts + i);
    const Wide half = hn::Shl(wide(1), hn::Sub(shift, wide(1)));
    Wide sum = half;
    if constexpr (kScale32) {
      // -half <= value < half exactly if value + half has no bit at or above `shift`.
      const auto above = hn::Shr(hn::BitCast(kUint64, hn::Add(value, half)), hn::BitCast(kUint64, shift));
      failed = hn::Or(failed, hn::BitCast(kInt64, above));
      const Wide sign = hn::BroadcastSignBit(value);
      const Wide extra = hn::IfThenElseZero(hn::Gt(shift, wide(31)), second_round);
      sum = hn::Add(hn::Add(sum, hn::Sub(hn::Xor(extra, sign), sign)), product(value, multiplier));
    } else {
      // A 48-bit value is multiplied in two halves.
      const Wide high = hn::ShiftLeft<24>(product(hn::ShiftRight<24>(value), multiplier));
      sum = hn::Add(hn::Add(sum, high), product(hn::And(value, wide((1 << 24) - 1)), multiplier));
    }
    const Wide scaled = hn::Shr(sum, shift);
    const Wide result = hn::Add(scaled, output_zp);
    // With scale32 the REQUIRE above keeps the result within 2^30.
    if constexpr (!kScale32) failed = hn::Or(failed, hn::Or(beyond_int32(scaled), beyond_int32(result)));
    store_narrow(hn::Min(hn::Max(result, min), max), results + i);
  }
  return all_zero(failed);
}

bool rescale_32(const LaneScales& scales, const int32_t* values, int32_t* results, int64_t count) {
  return scales.scale32 ? rescale_lanes<true>(scales, values, results, count)
                        : rescale_lanes<false>(scales, values, results, count);
}

bool rescale_48(const LaneScales& scales, const int64_t* values, int32_t* results, int64_t count) {
  return rescale_lanes<false>(scales, values, results, count);
}

}  // namespace tosafuzz::oracle::vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tosafuzz::oracle::vector {

HWY_EXPORT(elementwise_lanes);
HWY_EXPORT(rescale_32);
HWY_EXPORT(rescale_48);

bool apply_elementwise(const Call& call, int32_t* a, const int32_t* b, const int32_t* c, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(elementwise_lanes)(call, a, b, c, count);
}

bool apply_rescale(const LaneScales& scales, const int32_t* values, int32_t* results, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(rescale_32)(scales, values, results, count);
}

bool apply_rescale(const LaneScales& scales, const int64_t* values, int32_t* results, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(rescale_48)(scales, values, results, count);
}

}  // namespace tosafuzz::oracle::vector
#endif
