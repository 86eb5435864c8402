#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "formats/bytes.h"

namespace tosafuzz {

/// The product of the dimensions. It is 0 if one is below 1, and stops at kHugeCount, so that a size in bytes fits too.
int64_t element_count(std::span<const int64_t> shape);
inline constexpr int64_t kHugeCount = int64_t{1} << 56;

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
