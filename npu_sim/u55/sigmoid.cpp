#include <algorithm>
#include <cstdlib>

#include "formats/tflite_sigmoid.h"
#include "npu_sim/u55/stages.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

using formats::tflite::kSigmoid;

/// The table at |value| / 2^fraction_bits, with that many more bits; `beyond` past its last interval.
int64_t interpolate(int64_t value, int fraction_bits, int64_t beyond) {
  const int64_t magnitude = std::abs(std::max<int64_t>(value, INT32_MIN));
  const int64_t index = magnitude >> fraction_bits;
  if (index >= 255) return beyond;
  const int64_t fraction = magnitude - (index << fraction_bits);
  return (int64_t{kSigmoid[index]} << fraction_bits) + fraction * (kSigmoid[index + 1] - kSigmoid[index]);
}

}  // namespace

int64_t builtin_tanh(int64_t value) {
  const int64_t r = interpolate(value, 8, 0xFFFF << 8);
  return (value >= 0 ? r - (1 << 23) + 128 : (1 << 23) - r + 127) >> 8;
}

int64_t builtin_sigmoid(int64_t value) {
  const int64_t r = interpolate(value, 9, 0x7FFF << 10);
  return (value >= 0 ? r + 512 : (1 << 25) - r + 511) >> 10;
}

}  // namespace tosafuzz::npu_sim::u55
