#pragma once

#include <algorithm>
#include <cstdint>

// TensorFlow Lite's integer arithmetic on single values, for working out multipliers and tables.
namespace tosafuzz::frontends {

/// value * 2^(exponent - 31)
struct Multiplier {
  int64_t value = int64_t{1} << 30;
  int exponent = 1;
};

/// With 31 significant bits, or 0 for a tiny one. Throws kBadInput if it is negative or not finite.
Multiplier multiplier_of(double real);

/// a * b / 2^bits, with halves rounded up.
inline int64_t high_product(int64_t a, int64_t b, int bits = 31) {
  return (a * b + (int64_t{1} << (bits - 1))) >> bits;
}

/// x / 2^bits, with halves rounded away from zero.
inline int64_t rounded_shift(int64_t x, int bits) {
  return bits == 0 ? x : (x + (int64_t{1} << (bits - 1)) - (x < 0 ? 1 : 0)) >> bits;
}

/// x * multiplier, rounded twice.
inline int64_t scaled_by(int64_t x, Multiplier multiplier) {
  return rounded_shift(high_product(x * (int64_t{1} << std::max(multiplier.exponent, 0)), multiplier.value),
                       std::max(-multiplier.exponent, 0));
}

// In these three, x and the result have `bits` bits and a sign, and all of the result's are fraction bits.
/// For an x that is not positive.
int64_t exp_of_negative(int64_t x, int fraction_bits = 26, int bits = 31);
int64_t fixed_point_logistic(int64_t x, int fraction_bits = 27, int bits = 31);
int64_t fixed_point_tanh(int64_t x, int fraction_bits = 27, int bits = 31);

/// The logistic function or tanh with 15 fraction bits, for an x in units of 1 / (3 * 4096).
int64_t sigmoid_by_table(int64_t x, bool is_tanh);

/// 1 / x, for an x from 1 on.
Multiplier fixed_point_reciprocal(int64_t x);
/// 1 / sqrt(x), for an x from 1 to 2^29.
Multiplier fixed_point_rsqrt(int64_t x);

}  // namespace tosafuzz::frontends
