#include "oracle/bounds/span.h"

#include <numeric>

#include "formats/error.h"
#include "oracle/strided.h"
#include "tosa/floats.h"

namespace tosafuzz::oracle {
namespace {

bool is_below(double a, double b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); }

/// The distance between elements at this magnitude, as if the exponent had no upper limit.
double spacing(const tosa::FloatFormat& format, double magnitude) {
  const int exponent = magnitude < format.normal_min ? format.least_exponent : std::ilogb(magnitude);
  return std::ldexp(1.0, exponent - format.fraction_bits);
}

/// The least element, or infinity, that is at least `value`.
double element_from(const tosa::FloatFormat& format, double value) {
  if (std::fabs(value) > format.normal_max) return std::copysign(INFINITY, value);
  const double step = spacing(format, std::fabs(value));
  return std::ceil(value / step) * step;
}

/// The least number that rounds to an element which is at least `bound`, and at most `reference`'s own rounding.
double lowest_rounding_to(const tosa::FloatFormat& format, double bound, double reference) {
  if (std::isinf(reference)) return reference;
  const double first = element_from(format, bound);
  if (first == -INFINITY) return first;
  if (first == INFINITY) return std::min(format.normal_max + spacing(format, format.normal_max) / 2, reference);
  // Below a positive power of two, elements are twice as close.
  const double step = spacing(format, first > 0 ? std::nextafter(first, 0.0) : -first);
  return std::min(first - step / 2, reference);
}

}  // namespace

bool Span::holds(double number) const { return has_numbers() && !is_below(number, low) && !is_below(high, number); }

void Span::add(const Span& other) {
  if (is_below(other.low, low)) low = other.low;
  if (is_below(high, other.high)) high = other.high;
  nan = nan || other.nan;
}

Spans BoundedCall::spans(size_t operand) const {
  const Tensor& tensor = (*this)[operand];
  Spans list(tensor.size());
  if (is_exact(operand)) {
    for (int64_t i = 0; i < tensor.size(); ++i) list[i] = Span::of(to_number(tensor.dtype(), tensor[i]));
    return list;
  }
  list = operand_bounds[operand]->spans;
  if (!operand_bounds[operand]->is_unsigned) return list;
  const auto max = static_cast<double>(info(tensor.dtype()).max);
  const double wrap = 2 * (max + 1);
  for (Span& span : list) {
    if (span.high > max) span = span.low > max ? Span{span.low - wrap, span.high - wrap} : Span{-max - 1, max};
  }
  return list;
}

Span BoundedCall::flushed(Span span, DType dtype) const {
  if (suite != nullptr || !info(dtype).is_float || !format_of(dtype).may_flush || !span.has_numbers()) return span;
  const double least = format_of(dtype).normal_min;
  if (span.low > 0 && span.low < least) span.low = 0.0;
  if (span.high < 0 && span.high > -least) span.high = -0.0;
  return span;
}

Spans BoundedCall::factors(size_t operand) const {
  Spans list = spans(operand);
  for (Span& span : list) span = flushed(span, (*this)[operand].dtype());
  return list;
}

Spans broadcast_spans(Spans spans, const Shape& from, const Shape& to) {
  if (from == to) return spans;
  Shape indices(spans.size());
  std::iota(indices.begin(), indices.end(), 0);
  const Tensor sources = broadcast_to(Tensor::of({DType::kInt64, from}, indices), to);
  Spans result(sources.size());
  for (int64_t i = 0; i < sources.size(); ++i) result[i] = spans[sources[i]];
  return result;
}

double ulp_at(DType dtype, double reference) {
  return std::isnormal(reference) ? spacing(format_of(dtype), std::fabs(reference)) : 0;
}

Span within_error(DType dtype, const Span& reference, double below, double above) {
  if (!reference.has_numbers()) return reference;
  if (!std::isfinite(below) || !std::isfinite(above)) return Span::anything();
  const tosa::FloatFormat& format = format_of(dtype);
  const double low = reference.low - below;
  const double high = reference.high + above;
  // If only the reference itself will do, it is exact in any wider type too.
  const bool is_exact = reference.low == reference.high && element_from(format, low) == reference.low &&
                        -element_from(format, -high) == reference.low;
  Span result = is_exact ? reference.either_zero()
                         : Span{lowest_rounding_to(format, low, reference.low),
                                -lowest_rounding_to(format, -high, -reference.high), reference.nan};
  if (!format.has_infinity && std::max(-low, high) > format.normal_max) result.nan = true;
  return result;
}

bool admits(DType dtype, const Span& span, double value, bool minds_sign_of_zero) {
  if (std::isnan(value)) return span.nan;
  if (value != 0 || !info(dtype).is_float) return value >= span.low && value <= span.high;
  if (span.low == 0 && span.high == 0) return !minds_sign_of_zero || span.holds(value);
  const tosa::FloatFormat& format = format_of(dtype);
  return format.may_flush ? span.low < format.normal_min && span.high > -format.normal_min
                          : span.low <= 0 && span.high >= 0;
}

std::string describe(DType dtype, const Span& span) {
  if (!span.has_numbers()) return "NaN";
  const auto text = [&](double end, double sign) {
    if (!info(dtype).is_float) return fmt::format("{}", static_cast<int64_t>(end));
    const double element = end == 0 ? end : sign * element_from(format_of(dtype), sign * end);
    return format_element(dtype, to_element(dtype, element));
  };
  const std::string low = text(span.low, 1);
  const std::string high = text(span.high, -1);
  return (low == high ? low : low + " to " + high) + (span.nan ? ", or NaN" : "");
}

void depends_on_rounding() { unsupported("judging a graph whose course depends on how floats are rounded"); }

}  // namespace tosafuzz::oracle
