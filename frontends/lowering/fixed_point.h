#pragma once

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

/// e^x with 31 fraction bits, for an x of 32 bits that is not positive.
int64_t exp_of_negative(int64_t x, int fraction_bits = 26);

// These two take an x of 32 bits, 27 of them fraction bits. Their results have 31.
int64_t fixed_point_logistic(int64_t x);
int64_t fixed_point_tanh(int64_t x);

}  // namespace tosafuzz::frontends
