#pragma once

#include <cstdint>
#include <span>

// Loops over many values, on the widest vectors that the machine has. The plain path does its own scaling and clamping.
namespace tosafuzz::npu_sim::bulk {

/// With sum = value + bias, it gives (sum * multiplier + the addend for the sign of sum) >> shift.
struct Factor {
  int64_t bias = 0;
  int64_t multiplier = 1;  // Not negative.
  int64_t if_negative = 0;
  int64_t otherwise = 0;
  int shift = 0;
  bool operator==(const Factor&) const = default;
};

/// No magnitude is more than 1 above this.
int64_t bits_used(std::span<const int64_t> values);
int32_t bits_used(std::span<const int32_t> values);

/// Applies the factors to the values in turn, again and again, and adds `offset`. Returns false, and changes nothing,
/// unless every step is sure to fit 64 bits.
bool scale(std::span<int64_t> values, std::span<const Factor> factors, int32_t offset = 0);

/// Clamps each value, and then adds `offset`.
void clamp(std::span<int64_t> values, int64_t min, int64_t max, int64_t offset = 0);

/// formats::Noise(seed).fill(bytes).
void fill_with_noise(std::span<uint8_t> bytes, uint64_t seed);

}  // namespace tosafuzz::npu_sim::bulk
