#pragma once

#include <string>
#include <vector>

#include "tosa/tensor.h"

// Between stored elements and numbers. A double holds every value of every type but int64 and shapes exactly.
namespace tosafuzz::tosa {

struct FloatFormat {
  int fraction_bits;
  int least_exponent;  // Of a normal number.
  double normal_min;
  double normal_max;
  bool has_infinity;
  bool may_flush;  // An implementation may replace subnormal numbers with zero.
  bool has_nan = true;
};

/// For a floating-point type.
const FloatFormat& format_of(DType dtype);

/// The number that an element of any type stands for.
double to_number(DType dtype, int64_t element);
std::vector<double> numbers_of(const Tensor& tensor);

/// Rounds to nearest, ties to even. An integer saturates, and must not be given a NaN. A float overflows to infinity,
/// or to NaN if it has none, and saturates if it has neither.
int64_t to_element(DType dtype, double number);
Tensor tensor_of_numbers(TensorType type, std::span<const double> numbers);

/// An integer, or a decimal that reads back as the same float. "inf" and "nan" may have a sign.
std::string format_element(DType dtype, int64_t element);

}  // namespace tosafuzz::tosa
