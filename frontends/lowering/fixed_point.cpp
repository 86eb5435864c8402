#include "frontends/lowering/fixed_point.h"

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

}  // namespace

Multiplier multiplier_of(double real) {
  if (!std::isfinite(real) || real < 0) fail(ErrorKind::kBadInput, "its scales give a factor of {}", real);
  Multiplier result;
  result.value = q31(std::frexp(real, &result.exponent));
  if (result.value > INT32_MAX) result = {result.value / 2, result.exponent + 1};
  return result.exponent < -31 || real == 0 ? Multiplier{0, -31} : result;
}

int64_t exp_of_negative(int64_t x) {
  if (x == 0) return INT32_MAX;
  constexpr int64_t kQuarter = 1 << 24;
  const int64_t last = (x & (kQuarter - 1)) - kQuarter;
  int64_t result = exp_of_last_quarter(last * 32);
  for (int bit = 0; bit < 7; ++bit) {
    if (((last - x) & (kQuarter << bit)) != 0) result = high_product(result, q31(std::exp(-std::ldexp(0.25, bit))));
  }
  return result;
}

}  // namespace tosafuzz::frontends
