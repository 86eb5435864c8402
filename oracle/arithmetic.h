#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "tosa/rules.h"
#include "tosa/types.h"

// The specification's integer helpers, each with its REQUIRE.
namespace tosafuzz::oracle {

/// The REQUIRE of apply_add_s and its kin: the exact result must fit a signed type of `bits` bits.
inline int64_t must_fit(int64_t value, int bits) {
  if (sign_extend(value, bits) != value) tosa::broken(tosa::Rule::kOverflow, "{} does not fit int{}", value, bits);
  return value;
}

/// The same for a result that may need more than 64 bits. An operator on narrower types works in 32.
inline int64_t must_fit(Int128 value, tosa::DType dtype) {
  if (dtype != tosa::DType::kInt64) return must_fit(static_cast<int64_t>(value), 32);
  if (!fits_signed(value, 64)) tosa::broken(tosa::Rule::kOverflow, "{} does not fit int64", static_cast<double>(value));
  return static_cast<int64_t>(value);
}

inline int64_t saturate(int64_t value, tosa::DType dtype) {
  return std::clamp(value, tosa::info(dtype).min, tosa::info(dtype).max);
}

/// The verifier has checked that multiplier >= 0 and 2 <= shift <= 62.
inline int64_t apply_scale_32(int64_t value, int64_t multiplier, int64_t shift, bool double_round) {
  int64_t round = int64_t{1} << (shift - 1);
  if (value < -round || value >= round) {
    tosa::broken(tosa::Rule::kScaleInput, "{} is too large to be scaled with shift {}", value, shift);
  }
  if (double_round && shift > 31) round += value >= 0 ? 1 << 30 : -(1 << 30);
  return (value * multiplier + round) >> shift;
}

inline int64_t apply_scale_16(int64_t value, int64_t multiplier, int64_t shift) {
  return must_fit((value * multiplier + (int64_t{1} << (shift - 1))) >> shift, 32);
}

struct Scale {
  int64_t multiplier;
  int64_t shift;
};

inline Scale reciprocal_scale(int64_t count) {
  const int k = static_cast<int>(std::bit_width(static_cast<uint64_t>(count - 1)));
  return {(((int64_t{1} << 30) + 1) << k) / count, 30 + k};
}

/// How RESCALE reads or writes the bits of one side.
struct Signedness {
  int bits;
  bool is_unsigned;

  int64_t extend(int64_t stored) const { return is_unsigned ? static_cast<int64_t>(low_bits(stored, bits)) : stored; }
  int64_t min() const { return is_unsigned ? 0 : -(int64_t{1} << (bits - 1)); }
  int64_t max() const { return min() + (int64_t{1} << bits) - 1; }
};

}  // namespace tosafuzz::oracle
