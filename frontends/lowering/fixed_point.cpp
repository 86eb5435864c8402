#include "frontends/lowering/fixed_point.h"

#include <algorithm>
#include <cmath>

#include <bit>
#include "formats/error.h"
#include "formats/tflite_sigmoid.h"

namespace tosafuzz::frontends {
namespace {

int64_t q31(double number) { return std::llround(std::ldexp(number, 31)); }

/// A number below 1 with `bits` fraction bits, by way of 31.
int64_t fraction(double number, int bits) { return rounded_shift(q31(number), 31 - bits); }
int64_t almost_one(int bits) { return (int64_t{1} << bits) - 1; }

/// For -1/4 to 0: four terms of the series around -1/8.
int64_t exp_of_last_quarter(int64_t a, int bits) {
  const int64_t x = a + (1 << (bits - 3));
  const int64_t square = high_product(x, x, bits);
  const int64_t higher = rounded_shift(high_product(square, square, bits), 2) + high_product(square, x, bits);
  const int64_t rest = rounded_shift(high_product(higher, fraction(1.0 / 3, bits), bits) + square, 1);
  const int64_t middle = fraction(std::exp(-0.125), bits);
  return std::min(middle + high_product(middle, x + rest, bits), almost_one(bits));
}

/// 2 / (1 + x) with two fraction bits fewer than x, which is from 0 to 1: three steps of Newton's method.
int64_t two_over_one_plus(int64_t x, int bits) {
  const int64_t half = (x + almost_one(bits) + 1) / 2;
  int64_t result = fraction(48.0 / 17 / 4, bits) + high_product(half, fraction(-32.0 / 17 / 4, bits), bits);
  for (int step = 0; step < 3; ++step) {
    result += 4 * high_product(result, (1 << (bits - 2)) - high_product(half, result, bits), bits);
  }
  return result;
}

int64_t one_over_one_plus(int64_t x, int bits) { return std::min(2 * two_over_one_plus(x, bits), almost_one(bits)); }

}  // namespace

Multiplier multiplier_of(double real) {
  if (!std::isfinite(real) || real < 0) fail(ErrorKind::kBadInput, "its scales give a factor of {}", real);
  Multiplier result;
  result.value = q31(std::frexp(real, &result.exponent));
  if (result.value > INT32_MAX) result = {result.value / 2, result.exponent + 1};
  return result.exponent < -31 || real == 0 ? Multiplier{0, -31} : result;
}

int64_t exp_of_negative(int64_t x, int fraction_bits, int bits) {
  if (x == 0) return almost_one(bits);
  const int64_t quarter = int64_t{1} << (fraction_bits - 2);
  const int64_t last = (x & (quarter - 1)) - quarter;
  int64_t result = exp_of_last_quarter(last * (1 << (bits - fraction_bits)), bits);
  for (int bit = 0; bit < bits + 2 - fraction_bits; ++bit) {
    if (((last - x) & (quarter << bit)) == 0) continue;
    result = high_product(result, fraction(std::exp(-std::ldexp(0.25, bit)), bits), bits);
  }
  return result;
}

int64_t fixed_point_logistic(int64_t x, int fraction_bits, int bits) {
  if (x == 0) return 1 << (bits - 1);
  const int64_t upper = one_over_one_plus(exp_of_negative(-std::abs(x), fraction_bits, bits), bits);
  return x > 0 ? upper : almost_one(bits) - upper;
}

int64_t fixed_point_tanh(int64_t x, int fraction_bits, int bits) {
  if (x == 0) return 0;
  // With one fraction bit fewer, the same bits are 2x.
  const int64_t power = exp_of_negative(-std::abs(x), fraction_bits - 1, bits);
  const int64_t upper = std::min(4 * (two_over_one_plus(power, bits) - (1 << (bits - 2))), almost_one(bits));
  return x > 0 ? upper : -upper;
}

int64_t sigmoid_by_table(int64_t x, bool is_tanh) {
  const int bits = is_tanh ? 8 : 9;
  const int64_t index = std::abs(x) >> bits;
  const auto& table = formats::tflite::kSigmoid;
  // The sigmoid of |x|, or of twice that, with 16 + `bits` fraction bits.
  const int64_t upper = index >= 255 ? (is_tanh ? 0xFFFF << 8 : 0x7FFF << 10)
                                     : (int64_t{table.at(index)} << bits) +
                                           (std::abs(x) - (index << bits)) * (table.at(index + 1) - table.at(index));
  const int64_t whole = x >= 0 ? upper : (int64_t{1} << (16 + bits)) - upper - 1;
  return is_tanh ? high_product(whole - (1 << 23), 1, 8) : high_product(whole, 1, 10);
}

Multiplier fixed_point_reciprocal(int64_t x) {
  const int top = static_cast<int>(std::bit_width(static_cast<uint64_t>(x))) - 1;
  return {one_over_one_plus((x << (31 - top)) - (int64_t{1} << 31), 31), -top};
}

Multiplier fixed_point_rsqrt(int64_t x) {
  if (x <= 1) return {INT32_MAX, 0};
  // Pairs of bits bring x to between 2^27 and 2^29. Five steps of Newton's method follow, with 28 fraction bits.
  const int pairs = (std::countl_zero(static_cast<uint32_t>(x)) - 1) / 2 - 1;
  const int64_t half = rounded_shift((x << (2 * pairs)) >> 1, 1);
  int64_t root = 1 << 28;
  for (int step = 0; step < 5; ++step) {
    const int64_t cube = std::min<int64_t>(64 * high_product(high_product(root, root), root), INT32_MAX);
    root = std::min<int64_t>(8 * (high_product(3 << 27, root) - high_product(half, cube)), INT32_MAX);
  }
  return {high_product(root, q31(std::sqrt(0.5))) << std::max(pairs - 11, 0), std::min(pairs - 11, 0)};
}

}  // namespace tosafuzz::frontends
