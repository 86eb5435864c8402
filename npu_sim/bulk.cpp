#include "npu_sim/bulk.h"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "formats/noise.h"

// Highway includes this file again for each instruction set, and the compiler vectorises the loops for it.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "npu_sim/bulk.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tosafuzz::npu_sim::bulk::HWY_NAMESPACE {

int32_t narrow_bits(const int32_t* values, int64_t count) {
  int32_t bits = 0;
  for (int64_t i = 0; i < count; ++i) bits |= values[i] ^ (values[i] >> 31);
  return bits;
}

int64_t wide_bits(const int64_t* values, int64_t count) {
  int64_t bits = 0;
  for (int64_t i = 0; i < count; ++i) bits |= values[i] ^ (values[i] >> 63);
  return bits;
}

void scale_alike(int64_t* values, int64_t count, Factor factor, int64_t offset) {
  for (int64_t i = 0; i < count; ++i) {
    const int64_t sum = values[i] + factor.bias;
    values[i] =
        ((sum * factor.multiplier + (sum < 0 ? factor.if_negative : factor.otherwise)) >> factor.shift) + offset;
  }
}

/// `table` has a row of `period` numbers for each member of a Factor.
void scale_in_turn(int64_t* HWY_RESTRICT values, int64_t count, const int64_t* HWY_RESTRICT table, int64_t period,
                   int64_t offset) {
  for (; count > 0; count -= period, values += period) {
    const int64_t length = count < period ? count : period;
    for (int64_t i = 0; i < length; ++i) {
      const int64_t sum = values[i] + table[i];
      const int64_t if_negative = table[2 * period + i];
      const int64_t otherwise = table[3 * period + i];
      values[i] = ((sum * table[period + i] + (sum < 0 ? if_negative : otherwise)) >> table[4 * period + i]) + offset;
    }
  }
}

void clamp_all(int64_t* values, int64_t count, int64_t min, int64_t max, int64_t offset) {
  for (int64_t i = 0; i < count; ++i) {
    const int64_t raised = values[i] < min ? min : values[i];
    values[i] = (raised > max ? max : raised) + offset;
  }
}

HWY_FLATTEN void fill_noise(std::span<uint8_t> bytes, uint64_t seed) { formats::Noise(seed).fill(bytes); }

}  // namespace tosafuzz::npu_sim::bulk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tosafuzz::npu_sim::bulk {

HWY_EXPORT(narrow_bits);
HWY_EXPORT(wide_bits);
HWY_EXPORT(scale_alike);
HWY_EXPORT(scale_in_turn);
HWY_EXPORT(clamp_all);
HWY_EXPORT(fill_noise);

int64_t bits_used(std::span<const int64_t> values) {
  return HWY_DYNAMIC_DISPATCH(wide_bits)(values.data(), std::ssize(values));
}
int32_t bits_used(std::span<const int32_t> values) {
  return HWY_DYNAMIC_DISPATCH(narrow_bits)(values.data(), std::ssize(values));
}

bool scale(std::span<int64_t> values, std::span<const Factor> factors, int32_t offset) {
  const int64_t count = std::ssize(values);
  const Int128 most = Int128{bits_used(values)} + 1;
  const auto fits = [&](const Factor& factor) {
    const Int128 product = (most + std::abs(factor.bias)) * std::max<int64_t>(factor.multiplier, 1);
    return product + std::max(std::abs(factor.if_negative), std::abs(factor.otherwise)) + std::abs(int64_t{offset}) <=
           INT64_MAX;
  };
  if (!std::ranges::all_of(factors, fits)) return false;
  if (factors.size() == 1) {
    HWY_DYNAMIC_DISPATCH(scale_alike)(values.data(), count, factors.front(), offset);
    return true;
  }

  // A few channels are repeated, so as to fill whole vectors.
  const int64_t channels = std::ssize(factors);
  const int64_t period = channels < 32 && count >= 32 * channels ? 8 * channels : channels;
  const auto table = std::make_unique_for_overwrite<int64_t[]>(5 * period);
  for (int64_t* column = table.get(); column < table.get() + period;) {
    for (const Factor& factor : factors) {
      column[0] = factor.bias;
      column[period] = factor.multiplier;
      column[2 * period] = factor.if_negative;
      column[3 * period] = factor.otherwise;
      column[4 * period] = factor.shift;
      ++column;
    }
  }
  HWY_DYNAMIC_DISPATCH(scale_in_turn)(values.data(), count, table.get(), period, offset);
  return true;
}

void clamp(std::span<int64_t> values, int64_t min, int64_t max, int64_t offset) {
  HWY_DYNAMIC_DISPATCH(clamp_all)(values.data(), std::ssize(values), min, max, offset);
}

void fill_with_noise(std::span<uint8_t> bytes, uint64_t seed) { HWY_DYNAMIC_DISPATCH(fill_noise)(bytes, seed); }

}  // namespace tosafuzz::npu_sim::bulk
#endif
