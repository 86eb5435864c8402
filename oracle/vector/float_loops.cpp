#include "oracle/vector/float_loops.h"

#include <bit>
#include <limits>

// Highway includes this file again for each instruction set. The compiler vectorises the simple loops for it.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "oracle/vector/float_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tosafuzz::oracle::vector::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<double, 8> kDouble;
constexpr hn::RebindToUnsigned<decltype(kDouble)> kBits;
using Doubles = hn::Vec<decltype(kDouble)>;
using Mask = hn::Mask<decltype(kDouble)>;
constexpr int64_t kLanes = hn::MaxLanes(kDouble);

HWY_INLINE Doubles all(double value) { return hn::Set(kDouble, value); }

/// The sign of a NaN that arithmetic made differs between processors.
HWY_INLINE float with_one_nan(float x) { return x == x ? x : NAN; }  // NOLINT(misc-redundant-expression)

/// The ends of neighbouring spans, after flushing.
struct Ends {
  HWY_INLINE Ends(const Span* spans, Flush flush) {
    static_assert(sizeof(Span) == 3 * sizeof(double) && std::endian::native == std::endian::little);
    Doubles flags = all(0);
    hn::LoadInterleaved3(kDouble, reinterpret_cast<const double*>(spans), low, high, flags);
    const auto has_nan = hn::TestBit(hn::BitCast(kBits, flags), hn::Set(kBits, 1));
    are_numbers = hn::AndNot(hn::RebindMask(kDouble, has_nan), hn::Le(low, high));
    low = hn::IfThenZeroElse(hn::And(hn::Gt(low, all(0)), hn::Lt(low, all(flush.below))), low);
    high = hn::IfThenElse(hn::And(hn::Lt(high, all(0)), hn::Gt(high, all(-flush.below))), all(-0.0), high);
  }

  Doubles low = all(0), high = all(0);
  Mask are_numbers = hn::FirstN(kDouble, 0);  // And no NaN.
};

/// Calls step(index, low, high) for each whole vector of results. It returns the lanes that it has settled.
template <class Step>
HWY_INLINE void fill_spans(std::span<Span> results, const PlainSpan& plain, const Step& step) {
  int64_t i = 0;
  for (; i + kLanes <= std::ssize(results); i += kLanes) {
    Doubles low = all(0), high = all(0);
    const Mask settled = step(i, low, high);
    hn::StoreInterleaved3(low, high, all(0), kDouble, reinterpret_cast<double*>(&results[i]));
    if (HWY_LIKELY(hn::AllTrue(kDouble, settled))) continue;
    std::array<uint8_t, 8> bits{};
    hn::StoreMaskBits(kDouble, settled, bits.data());
    for (int64_t k = 0; k < kLanes; ++k) {
      if ((bits[0] >> k & 1) == 0) results[i + k] = plain(i + k);
    }
  }
  for (; i < std::ssize(results); ++i) results[i] = plain(i);
}

/// The functions of span.cpp, for numbers well within the format's range.
class Rounding {
 public:
  HWY_INLINE explicit Rounding(const tosa::FloatFormat& format)
      : least_(all(format.normal_min)),
        most_(all(format.normal_max / 4)),
        ulp_(all(std::ldexp(1.0, -format.fraction_bits))) {}

  HWY_INLINE Mask is_within(Doubles x) const { return hn::Lt(hn::Abs(x), most_); }
  HWY_INLINE Doubles spacing(Doubles x) const { return hn::Mul(hn::Max(hn::And(x, all(INFINITY)), least_), ulp_); }

  /// Widens the ends by these errors. It does not settle a span that may be exact.
  HWY_INLINE Mask widen(Doubles& low, Doubles& high, Doubles below, Doubles above) const {
    const Doubles from = hn::Sub(low, below), to = hn::Add(high, above);
    const Doubles first = element_from(from);
    const Mask may_be_exact = hn::And(hn::Eq(low, high), hn::Eq(first, low));
    low = lowest_rounding_to(first, low);
    high = hn::Neg(lowest_rounding_to(element_from(hn::Neg(to)), hn::Neg(high)));
    return hn::AndNot(may_be_exact, hn::And(is_within(from), is_within(to)));
  }

 private:
  HWY_INLINE Doubles element_from(Doubles x) const {
    const Doubles step = spacing(x);
    // The reciprocal of a power of two has the opposite exponent.
    const auto reciprocal = hn::Sub(hn::Set(kBits, uint64_t{2046} << 52), hn::BitCast(kBits, step));
    return hn::Mul(hn::Ceil(hn::Mul(x, hn::BitCast(kDouble, reciprocal))), step);
  }

  HWY_INLINE Doubles lowest_rounding_to(Doubles first, Doubles reference) const {
    const Doubles before = hn::BitCast(kDouble, hn::Sub(hn::BitCast(kBits, first), hn::Set(kBits, 1)));
    const Doubles lowest =
        hn::Sub(first, hn::Mul(spacing(hn::IfThenElse(hn::Gt(first, all(0)), before, first)), all(0.5)));
    return hn::IfThenElse(hn::Lt(reference, lowest), reference, lowest);
  }

  Doubles least_, most_, ulp_;
};

}  // namespace

void widen_all(const float* from, int64_t count, double* to) {
  for (int64_t i = 0; i < count; ++i) to[i] = from[i];
}

void round_all(const double* from, int64_t count, float* to) {
  for (int64_t i = 0; i < count; ++i) to[i] = with_one_nan(static_cast<float>(from[i]));
}

void add_row(const double* HWY_RESTRICT row, int64_t length, int64_t count, double* HWY_RESTRICT rows) {
  for (; count > 0; --count, rows += length) {
    for (int64_t i = 0; i < length; ++i) rows[i] += row[i];
  }
}

bool all_ordinary(const uint32_t* bits, int64_t count) {
  uint32_t others = 0;
  for (int64_t i = 0; i < count; ++i) {
    const uint32_t magnitude = bits[i] & INT32_MAX;
    others |= magnitude - (1U << 23) < 254U << 23 ? 0 : magnitude;
  }
  return others == 0;
}

void fp32_loop(const Call& call, int64_t count, float* HWY_RESTRICT to) {
  const float* a = call[0].data<float>();
  if (call.op == Op::kClamp) {
    const auto min = std::bit_cast<float>(static_cast<int32_t>(call.attributes.min_val.value));
    const auto max = std::bit_cast<float>(static_cast<int32_t>(call.attributes.max_val.value));
    const hn::ScalableTag<float> floats;
    const auto clamp = [&](auto tag, int64_t i) HWY_ATTR {
      const auto x = hn::LoadU(tag, a + i);
      // Of two zeros, apply_max_s takes the first and apply_min_s the second.
      auto y = hn::IfThenElse(hn::Ge(x, hn::Set(tag, min)), x, hn::Set(tag, min));
      y = hn::IfThenElse(hn::Lt(y, hn::Set(tag, max)), y, hn::Set(tag, max));
      if (call.attributes.nan_mode == tosa::NanMode::kPropagate) y = hn::IfThenElse(hn::IsNaN(x), hn::Set(tag, NAN), y);
      hn::StoreU(y, tag, to + i);
    };
    int64_t i = 0;
    for (const int64_t lanes = hn::Lanes(floats); i + lanes <= count; i += lanes) clamp(floats, i);
    for (; i < count; ++i) clamp(hn::CappedTag<float, 1>(), i);
    return;
  }
  // A double has more than twice the bits, so rounding through one gives the same.
  const float* b = call[1].data<float>();
  for (int64_t i = 0; call.op == Op::kAdd && i < count; ++i) to[i] = with_one_nan(a[i] + b[i]);
  for (int64_t i = 0; call.op == Op::kSub && i < count; ++i) to[i] = with_one_nan(a[i] - b[i]);
  for (int64_t i = 0; call.op == Op::kMul && i < count; ++i) to[i] = with_one_nan(a[i] * b[i]);
}

double split_all(std::span<const Span> spans, Flush flush, double least, double* middles, double* radii,
                 double* magnitudes) {
  Doubles largest = all(0);
  const auto step = [&](const Span* from, double* middle_to, double* radius_to, double* magnitude_to) HWY_ATTR {
    const Ends x(from, flush);
    const Doubles magnitude = hn::Max(hn::Abs(x.low), hn::Abs(x.high));
    const Doubles middle = hn::Mul(hn::Add(x.low, x.high), all(0.5));
    largest = hn::Max(largest, hn::IfThenElse(x.are_numbers, magnitude, all(INFINITY)));
    hn::StoreU(middle, kDouble, middle_to);
    hn::StoreU(hn::Sub(magnitude, hn::Abs(middle)), kDouble, radius_to);
    if (magnitudes != nullptr) hn::StoreU(hn::Max(magnitude, all(least)), kDouble, magnitude_to);
  };
  const int64_t whole = std::ssize(spans) / kLanes * kLanes, rest = std::ssize(spans) - whole;
  for (int64_t i = 0; i < whole; i += kLanes) {
    step(&spans[i], middles + i, radii + i, magnitudes != nullptr ? magnitudes + i : nullptr);
  }
  if (rest > 0) {
    std::array<Span, kLanes> last;
    last.fill(spans.back());
    std::copy_n(&spans[whole], rest, last.begin());
    std::array<std::array<double, kLanes>, 3> to{};
    step(last.data(), to[0].data(), to[1].data(), to[2].data());
    std::copy_n(to[0].begin(), rest, middles + whole);
    std::copy_n(to[1].begin(), rest, radii + whole);
    if (magnitudes != nullptr) std::copy_n(to[2].begin(), rest, magnitudes + whole);
  }
  return hn::GetLane(hn::MaxOfLanes(kDouble, largest));
}

void sum_all(const tosa::FloatFormat& format, double units, const double* middles, const double* radii,
             const double* bounds, std::span<Span> results, const PlainSpan& plain) {
  const Rounding rounding(format);
  const double half_ulp = std::ldexp(1.0, -1 - format.fraction_bits), least = format.normal_min;
  fill_spans(results, plain, [&](int64_t i, Doubles& low, Doubles& high) HWY_ATTR {
    const Doubles middle = hn::LoadU(kDouble, middles + i), radius = hn::LoadU(kDouble, radii + i);
    const Doubles bound = hn::LoadU(kDouble, bounds + i);
    const Doubles error = hn::Mul(all(units), hn::Max(hn::Mul(bound, all(half_ulp)), all(least)));
    low = hn::Sub(middle, radius);
    high = hn::Add(middle, radius);
    return hn::And(rounding.is_within(hn::Mul(bound, all(1 + units * half_ulp))),
                   rounding.widen(low, high, error, error));
  });
}

void clamp_all(const Span* spans, Flush flush, double min, double max, std::span<Span> results,
               const PlainSpan& plain) {
  fill_spans(results, plain, [&](int64_t i, Doubles& low, Doubles& high) HWY_ATTR {
    const Ends x(spans + i, flush);
    const auto clamped = [&](Doubles end, double zero) HWY_ATTR {
      const Doubles inside = hn::Min(hn::Max(end, all(min)), all(max));
      return hn::IfThenElse(hn::Eq(inside, all(0)), all(zero), inside);
    };
    low = clamped(x.low, -0.0);
    high = clamped(x.high, 0.0);
    return x.are_numbers;
  });
}

void add_all(const tosa::FloatFormat& format, double ulps, const Span* a, double sign, const Span* b, Flush flush,
             std::span<Span> results, const PlainSpan& plain) {
  const Rounding rounding(format);
  fill_spans(results, plain, [&](int64_t i, Doubles& low, Doubles& high) HWY_ATTR {
    const Ends x(a + i, flush), y(b + i, flush);
    low = sign > 0 ? hn::Add(x.low, y.low) : hn::Sub(x.low, y.high);
    high = sign > 0 ? hn::Add(x.high, y.high) : hn::Sub(x.high, y.low);
    const Doubles magnitude = hn::Max(hn::Abs(low), hn::Abs(high));
    const auto error = [&](Doubles end) HWY_ATTR {
      return hn::Mul(all(ulps), rounding.spacing(hn::Min(magnitude, hn::Abs(hn::Add(end, end)))));
    };
    // A zero has a sign to work out, and no ulp.
    const Mask has_no_zero = hn::Gt(hn::Min(hn::Abs(low), hn::Abs(high)), all(std::numeric_limits<double>::min()));
    const Mask is_usual = hn::And(hn::And(x.are_numbers, y.are_numbers), has_no_zero);
    return hn::And(is_usual, rounding.widen(low, high, error(low), error(high)));
  });
}

}  // namespace tosafuzz::oracle::vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tosafuzz::oracle::vector {

HWY_EXPORT(widen_all);
HWY_EXPORT(round_all);
HWY_EXPORT(add_row);
HWY_EXPORT(all_ordinary);
HWY_EXPORT(fp32_loop);
HWY_EXPORT(split_all);
HWY_EXPORT(sum_all);
HWY_EXPORT(clamp_all);
HWY_EXPORT(add_all);

void widen(const float* from, int64_t count, double* to) { HWY_DYNAMIC_DISPATCH(widen_all)(from, count, to); }
void round_to_fp32(const double* from, int64_t count, float* to) { HWY_DYNAMIC_DISPATCH(round_all)(from, count, to); }

void add_to_rows(std::span<const double> row, int64_t count, double* rows) {
  HWY_DYNAMIC_DISPATCH(add_row)(row.data(), std::ssize(row), count, rows);
}

bool are_ordinary(const Tensor& tensor) {
  return HWY_DYNAMIC_DISPATCH(all_ordinary)(tensor.data<uint32_t>(), tensor.size());
}

std::optional<Tensor> fp32_elementwise(const Call& call) {
  const bool is_binary = call.op == Op::kAdd || call.op == Op::kSub || call.op == Op::kMul;
  if (is_binary ? call[0].shape() != call[1].shape() : call.op != Op::kClamp) return {};
  TensorBuffer output(call.result);
  HWY_DYNAMIC_DISPATCH(fp32_loop)(call, output.size(), output.data<float>());
  return std::move(output).finish();
}

double split_spans(std::span<const Span> spans, Flush flush, double least, double* middles, double* radii,
                   double* magnitudes) {
  return HWY_DYNAMIC_DISPATCH(split_all)(spans, flush, least, middles, radii, magnitudes);
}

void sum_spans(const tosa::FloatFormat& format, double units, const double* middles, const double* radii,
               const double* bounds, std::span<Span> results, const PlainSpan& plain) {
  HWY_DYNAMIC_DISPATCH(sum_all)(format, units, middles, radii, bounds, results, plain);
}

void clamp_spans(const Span* spans, Flush flush, double min, double max, std::span<Span> results,
                 const PlainSpan& plain) {
  HWY_DYNAMIC_DISPATCH(clamp_all)(spans, flush, min, max, results, plain);
}

void add_spans(const tosa::FloatFormat& format, double ulps, const Span* a, double sign, const Span* b, Flush flush,
               std::span<Span> results, const PlainSpan& plain) {
  HWY_DYNAMIC_DISPATCH(add_all)(format, ulps, a, sign, b, flush, results, plain);
}

}  // namespace tosafuzz::oracle::vector
#endif
