#include "frontends/lowering/fixed_point.h"

#include <algorithm>
#include <cmath>

#include "formats/error.h"

namespace tosafuzz::frontends {
namespace {

int64_t q31(double number) { return std::llround(std::ldexp(number, 31)); }

/// For -1/4 to 0: four terms of the series around -1/8.
int64_t exp_of_last_quarter(int64_t a) {
  const int64_t x = a + (1 << 28);
  const int64_t square = high_product(x, x);
  const int64_t higher = rounded_shift(high_product(square, square), 2) + high_product(square, x);
  const int64_t rest = rounded_shift(high_product(higher, q31(1.0 / 3)) + square, 1);
  const int64_t middle = q31(std::exp(-0.125));
  return middle + high_product(middle, x + rest);
}

/// 2 / (1 + x) with 29 fraction bits, for an x from 0 to 1 with 31: three steps of Newton's method.
int64_t two_over_one_plus(int64_t x) {
  const int64_t half = (x + INT32_MAX + 1) / 2;
  int64_t result = q31(48.0 / 17 / 4) + high_product(half, q31(-32.0 / 17 / 4));
  for (int step = 0; step < 3; ++step) result += 4 * high_product(result, (1 << 29) - high_product(half, result));
  return result;
}

}  // namespace

Multiplier multiplier_of(double real) {
  if (!std::isfinite(real) || real < 0) fail(ErrorKind::kBadInput, "its scales give a factor of {}", real);
  Multiplier result;
  result.value = q31(std::frexp(real, &result.exponent));
  if (result.value > INT32_MAX) result = {result.value / 2, result.exponent + 1};
  return result.exponent < -31 || real == 0 ? Multiplier{0, -31} : result;
}

int64_t exp_of_negative(int64_t x, int fraction_bits) {
  if (x == 0) return INT32_MAX;
  const int64_t quarter = int64_t{1} << (fraction_bits - 2);
  const int64_t last = (x & (quarter - 1)) - quarter;
  int64_t result = exp_of_last_quarter(last * (1 << (31 - fraction_bits)));
  for (int bit = 0; bit < 33 - fraction_bits; ++bit) {
    if (((last - x) & (quarter << bit)) != 0) result = high_product(result, q31(std::exp(-std::ldexp(0.25, bit))));
  }
  return result;
}

int64_t fixed_point_logistic(int64_t x) {
  if (x == 0) return 1 << 30;
  const int64_t upper = std::min<int64_t>(2 * two_over_one_plus(exp_of_negative(-std::abs(x), 27)), INT32_MAX);
  return x > 0 ? upper : INT32_MAX - upper;
}

int64_t fixed_point_tanh(int64_t x) {
  if (x == 0) return 0;
  // With one fraction bit fewer, the same bits are 2x.
  const int64_t upper =
      std::min<int64_t>(4 * (two_over_one_plus(exp_of_negative(-std::abs(x), 26)) - (1 << 29)), INT32_MAX);
  return x > 0 ? upper : -upper;
}

}  // namespace tosafuzz::frontends
