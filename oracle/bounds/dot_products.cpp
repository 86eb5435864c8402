#include <algorithm>

#include "oracle/bounds/operators.h"
#include "oracle/vector/float_products.h"
#include "tosa/floats.h"

namespace tosafuzz::oracle {
namespace {

using plain::Numbers;

DType accumulator_of(const Call& call) {
  if (call.attributes.acc_type != DType::kNone) return call.attributes.acc_type;
  return call.result.dtype == DType::kBf16 ? DType::kFp32 : call.result.dtype;
}

Numbers sums_on_path(const BoundedCall& call, std::span<const Numbers> operands, bool of_magnitudes = false) {
  return (call.path == kernels::Path::kVector ? vector::dot_products : plain::dot_products)(call, operands,
                                                                                            of_magnitudes);
}

/// The operands of a dot product, each as a middle and a greatest magnitude.
struct Factors {
  explicit Factors(const BoundedCall& call) {
    std::vector<Spans> operands;
    for (size_t k = 0; k < plain::factor_count(call.op); ++k) {
      operands.push_back(call.factors(k));
      are_points = are_points && std::ranges::all_of(operands.back(), &Span::is_point);
    }
    // With anything uncertain, only a sure NaN is sure to give one, and a sum with an infinity has no bound. The same
    // holds for a transform, which may or may not multiply an infinity by a coefficient of 0.
    const bool has_sure_infinities = are_points && tosa::info(call.op).family != tosa::Family::kFft;
    for (const Spans& spans : operands) {
      Numbers& middle = middles.emplace_back();
      Numbers& largest = magnitudes.emplace_back();
      for (const Span& x : spans) {
        const double size = x.nan ? NAN : x.magnitude();
        largest.push_back(size);
        const bool is_unbounded = x.has_numbers() && !has_sure_infinities && !std::isfinite(size);
        middle.push_back(is_unbounded ? 0 : x.is_point() && !x.nan ? x.low : (x.low + x.high) / 2);
      }
    }
  }

  std::vector<Numbers> middles;
  std::vector<Numbers> magnitudes;
  bool are_points = true;
};

/// How far each sum can be from that of the middles.
Numbers radii(const BoundedCall& call, const Factors& factors) {
  std::vector<Numbers> sizes = factors.middles;
  for (Numbers& each : sizes) std::ranges::transform(each, each.begin(), [](double x) { return std::fabs(x); });
  // With weights that are known, the sums are linear in the other operands.
  if (tosa::info(call.op).family == tosa::Family::kConvolution && sizes[1] == factors.magnitudes[1]) {
    for (const size_t k : {0, 2}) {
      std::ranges::transform(factors.magnitudes[k], sizes[k], sizes[k].begin(), std::minus());
    }
    return sums_on_path(call, sizes, true);
  }
  Numbers result = sums_on_path(call, factors.magnitudes, true);
  const Numbers of_middles = sums_on_path(call, sizes, true);
  for (size_t i = 0; i < result.size(); ++i) result[i] = std::max(result[i] - of_middles[i], 0.0);
  return result;
}

/// The pseudocode of the FFTs works out angles of up to 4 pi in FP32, so a coefficient that should be 0 may be off by
/// that much. With a local bound, the formula leaves no room for this. One entry for each image.
Numbers angle_errors(const Call& call, const Factors& factors) {
  constexpr double kOfCoefficient = 48 * 0x1p-24;
  Numbers errors(call.result.shape[0]);
  for (const Numbers& each : factors.magnitudes) {
    for (size_t i = 0; i < each.size(); ++i) errors[i / (each.size() / errors.size())] += kOfCoefficient * each[i];
  }
  return errors;
}

}  // namespace

/// Arm's checker triples it for FP32, which lets an implementation add up BF16 products.
double dot_product_units(const Call& call) {
  const int spare_bits = format_of(accumulator_of(call)).fraction_bits - format_of(call.result.dtype).fraction_bits;
  const double ksb = std::ceil(static_cast<double>(plain::dot_product_length(call)) / std::exp2(spare_bits / 2.0)) +
                     (tosa::info(call.op).family == tosa::Family::kConvolution ? 1 : 0);
  // The draft lets the narrowest floats be added up in less than the accumulator's precision.
  if (info(call[0].dtype()).bits <= 8 && accumulator_of(call) == DType::kFp32) {
    return 2 * std::max(ksb, std::min(ksb, 64.0) * 1024);
  }
  return (call[0].dtype() == DType::kFp32 ? 6 : 2) * ksb;
}

Numbers dot_product_bounds(const BoundedCall& call, std::vector<Numbers> magnitudes) {
  const tosa::Family family = tosa::info(call.op).family;
  const bool is_global =
      (family == tosa::Family::kConvolution || family == tosa::Family::kFft) && !call.attributes.local_bound;
  const auto inputs = std::span(magnitudes).first(family == tosa::Family::kFft ? magnitudes.size() : 1);
  const double least = format_of(call[0].dtype()).normal_min;
  double largest = least;
  for (Numbers& each : magnitudes) {
    for (double& x : each) x = x < least ? least : x;
  }
  for (Numbers& each : is_global ? inputs : std::span<Numbers>()) {
    // Arm's checker takes the two inputs of FFT2D apart, where the specification has one.
    for (const Numbers& source : call.suite != nullptr ? std::span(&each, 1) : inputs) {
      for (const double x : source) largest = std::isnan(x) || x > largest ? x : largest;
    }
    std::ranges::fill(each, std::exchange(largest, least));
  }
  return sums_on_path(call, magnitudes, true);
}

double dot_product_unit(DType dtype, double bound, double units) {
  const tosa::FloatFormat& format = format_of(dtype);
  const double rounding = std::ldexp(1.0, -1 - format.fraction_bits);
  if (!std::isfinite(to_number(dtype, to_element(dtype, bound * (1 + units * rounding))))) return INFINITY;
  return std::max(bound * rounding, format.normal_min);
}

Span span_of_sum(DType dtype, double middle, double radius, double bound, double units, double extra_error) {
  if (std::isnan(middle)) return Span::of(NAN);
  if (!std::isfinite(middle + radius)) return Span::anything();
  const double error = units * dot_product_unit(dtype, bound, units) + extra_error;
  return within_error(dtype, {middle - radius, middle + radius}, error, error);
}

Spans dot_product_spans(const BoundedCall& call) {
  const Factors factors(call);
  const Numbers middles = sums_on_path(call, factors.middles);
  const Numbers reach = factors.are_points ? Numbers(middles.size()) : radii(call, factors);
  const Numbers bounds = dot_product_bounds(call, factors.magnitudes);
  const double units = dot_product_units(call);
  const auto length = static_cast<double>(plain::dot_product_length(call));
  const bool has_angles = tosa::info(call.op).family == tosa::Family::kFft && call.attributes.local_bound;
  const Numbers extra = has_angles ? angle_errors(call, factors) : Numbers(1);

  Spans result(middles.size(), Span::anything());
  for (size_t i = 0; i < result.size(); ++i) {
    // The pseudocode adds up before it divides, so its accumulator can overflow where the average would not.
    if (call.op == Op::kAvgPool2d && !std::isnan(middles[i]) &&
        std::isinf(dot_product_unit(accumulator_of(call), bounds[i] * length, 2 * length))) {
      continue;
    }
    result[i] = span_of_sum(call.result.dtype, middles[i], reach[i], bounds[i], units,
                            extra[i / (result.size() / extra.size())]);
  }
  return result;
}

}  // namespace tosafuzz::oracle
