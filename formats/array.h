#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "formats/bytes.h"

namespace tosafuzz {

inline constexpr int64_t kHugeCount = int64_t{1} << 56;

/// The product of the dimensions. It is 0 if one is below 1, and stops at kHugeCount, so that a size in bytes fits too.
inline int64_t element_count(std::span<const int64_t> shape) {
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 1) return 0;
    if (__builtin_mul_overflow(count, size, &count) || count > kHugeCount) count = kHugeCount;
  }
  return count;
}

/// Row-major distances between neighbours along each axis, in elements.
Shape strides_of(std::span<const int64_t> shape);

/// "[1,8,8,3]"
std::string format_list(std::span<const int64_t> values);

}  // namespace tosafuzz

namespace tosafuzz::formats {

/// The specification's level "none".
inline constexpr int kMaxRank = 32;

/// "int8", "float32"
std::string name_of(NumberType type);

/// `array` as the given type and shape. Shapes may differ in axes of size 1. Integers of another type are converted
/// if every value fits.
Array convert(Array array, NumberType type, const Shape& shape);

}  // namespace tosafuzz::formats
