#include <algorithm>
#include <cmath>

#include "oracle/equivalent.h"
#include "oracle/plain/operators.h"
#include "oracle/plain/reference.h"
#include "tosa/floats.h"

namespace tosafuzz::oracle::plain {
namespace {

Numbers to_blocks(const Call& call, DType data) {
  Numbers values = numbers_of(call[0]);
  Numbers scales;
  for (size_t first = 0; first < values.size(); first += tosa::kBlockSize) {
    const auto block = std::span(values).subspan(first, tosa::kBlockSize);
    double largest = 0;
    for (const double x : block) largest = std::isnan(x) || std::fabs(x) > largest ? std::fabs(x) : largest;
    scales.push_back(block_scale(largest, data));
    for (double& x : block) x /= scales.back();
  }
  return call.result_index == 0 ? values : scales;
}

}  // namespace

double block_scale(double largest, DType data) {
  const tosa::FloatFormat& scale = format_of(DType::kFp8UE8M0);
  if (!std::isfinite(largest)) return NAN;
  if (largest == 0) return scale.normal_min;
  const tosa::FloatFormat& format = format_of(data);
  const double limit = format.normal_max + std::ldexp(0.5, std::ilogb(format.normal_max) - format.fraction_bits);
  double power = std::ldexp(1.0, std::ilogb(largest / limit) + 1);
  // Only FP8E4M3 rounds the limit itself down.
  if (data == DType::kFp8E4M3 && largest == limit * power / 2) power /= 2;
  return std::clamp(power, scale.normal_min, scale.normal_max);
}

Tensor with_blocks(const Call& call) {
  const auto numbers = [&](size_t k) { return numbers_of(call[k]); };
  if (call.op == Op::kCastToBlockScaled) return tensor_of_numbers(call.result, to_blocks(call, call.first_type));
  if (call.op == Op::kCastFromBlockScaled) {
    return tensor_of_numbers(call.result, Equivalent::scaled(numbers(0), numbers(1), std::multiplies()));
  }
  const Equivalent product({call});
  return tensor_of_numbers(call.result, dot_products(product.call(), product.factors(numbers, std::multiplies())));
}

}  // namespace tosafuzz::oracle::plain
