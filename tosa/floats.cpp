#include "tosa/floats.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "formats/bytes.h"

namespace tosafuzz::tosa {
namespace {

/// The magnitude bits of infinity or, where there is none, of NaN. All lower ones are finite.
int64_t first_special(DType dtype) {
  const FloatFormat& format = format_of(dtype);
  const int64_t all = info(dtype).max;
  if (!format.has_nan) return all + 1;
  return format.has_infinity ? all >> format.fraction_bits << format.fraction_bits : all;
}

int64_t magnitude_bits(DType dtype, double magnitude) {
  const FloatFormat& format = format_of(dtype);
  if (!format.has_nan) magnitude = std::isnan(magnitude) ? 0 : std::min(magnitude, format.normal_max);
  if (std::isnan(magnitude)) return first_special(dtype) | int64_t{1} << (format.fraction_bits - 1);
  if (magnitude > 2 * format.normal_max) return first_special(dtype);
  const int exponent = magnitude < format.normal_min ? format.least_exponent : std::ilogb(magnitude);
  // The leading 1 adds one to the exponent field, and so does a carry.
  const auto significand = std::llrint(std::ldexp(magnitude, format.fraction_bits - exponent));
  const int64_t bits = (int64_t{exponent - format.least_exponent} << format.fraction_bits) + significand;
  return std::min(bits, first_special(dtype));
}

/// A scale's byte is its exponent plus this. The greatest byte is NaN.
constexpr int kScaleBias = 127;

int64_t scale_element(double number) {
  if (std::isnan(number)) return -1;
  const double exponent = std::clamp<double>(std::round(std::log2(std::fabs(number))), -kScaleBias, kScaleBias);
  return sign_extend(static_cast<int64_t>(exponent) + kScaleBias, 8);
}

}  // namespace

const FloatFormat& format_of(DType dtype) {
  static constexpr FloatFormat kFp32{23, -126, 0x1p-126, 0x1p128 - 0x1p104, true, true};
  static constexpr FloatFormat kBf16{7, -126, 0x1p-126, 0x1p128 - 0x1p120, true, true};
  static constexpr FloatFormat kFp16{10, -14, 0x1p-14, 65504, true, true};
  static constexpr FloatFormat kE5M2{2, -14, 0x1p-14, 57344, true, false};
  static constexpr FloatFormat kE4M3{3, -6, 0x1p-6, 448, false, false};
  static constexpr FloatFormat kE2M3{3, 0, 1, 7.5, false, false, false};
  static constexpr FloatFormat kE3M2{2, -2, 0.25, 28, false, false, false};
  static constexpr FloatFormat kE2M1{1, 0, 1, 6, false, false, false};
  static constexpr FloatFormat kScale{0, -kScaleBias, 0x1p-127, 0x1p127, false, false};
  switch (dtype) {
    case DType::kFp6E2M3: return kE2M3;
    case DType::kFp6E3M2: return kE3M2;
    case DType::kFp4E2M1: return kE2M1;
    case DType::kFp8UE8M0: return kScale;
    case DType::kBf16: return kBf16;
    case DType::kFp16: return kFp16;
    case DType::kFp8E5M2: return kE5M2;
    case DType::kFp8E4M3: return kE4M3;
    default: return kFp32;
  }
}

double to_number(DType dtype, int64_t element) {
  if (dtype == DType::kFp32) return std::bit_cast<float>(static_cast<int32_t>(element));
  if (!info(dtype).is_float) return static_cast<double>(element);
  if (dtype == DType::kFp8UE8M0) {
    return element == -1 ? NAN : std::ldexp(1.0, static_cast<uint8_t>(element) - kScaleBias);
  }
  const FloatFormat& format = format_of(dtype);
  const int64_t bits = element & info(dtype).max;
  double magnitude = format.has_infinity && bits == first_special(dtype) ? INFINITY : NAN;
  if (bits < first_special(dtype)) {
    const int64_t steps = std::max<int64_t>((bits >> format.fraction_bits) - 1, 0);
    magnitude = std::ldexp(static_cast<double>(bits - (steps << format.fraction_bits)),
                           static_cast<int>(steps) + format.least_exponent - format.fraction_bits);
  }
  return std::copysign(magnitude, element < 0 ? -1.0 : 1.0);
}

std::vector<double> numbers_of(const Tensor& tensor) {
  std::vector<double> numbers(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) numbers[i] = to_number(tensor.dtype(), tensor[i]);
  return numbers;
}

int64_t to_element(DType dtype, double number) {
  const DTypeInfo& type = info(dtype);
  if (!type.is_float) {
    if (number >= static_cast<double>(type.max)) return type.max;
    return number <= static_cast<double>(type.min) ? type.min : std::llrint(number);
  }
  if (dtype == DType::kFp8UE8M0) return scale_element(number);
  // The sign of a NaN that arithmetic made differs between processors.
  const bool negative = std::signbit(number) && !std::isnan(number);
  return magnitude_bits(dtype, std::fabs(number)) + (negative ? type.min : 0);
}

Tensor tensor_of_numbers(TensorType type, std::span<const double> numbers) {
  const DType dtype = type.dtype;
  TensorBuffer buffer(std::move(type));
  for (int64_t i = 0; i < buffer.size(); ++i) buffer.set(i, to_element(dtype, numbers[i]));
  return std::move(buffer).finish();
}

std::string format_element(DType dtype, int64_t element) {
  if (!info(dtype).is_float) return fmt::format("{}", element);
  const double number = to_number(dtype, element);
  if (dtype == DType::kFp32 || !std::isfinite(number)) return fmt::format("{}", static_cast<float>(number));
  // Five digits tell apart all values of 16 bits.
  return fmt::format("{:.5g}", number);
}

}  // namespace tosafuzz::tosa
