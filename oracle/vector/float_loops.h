#pragma once

#include <functional>
#include <optional>

#include "oracle/bounds/span.h"
#include "tosa/floats.h"

// Loops over floats and their spans, on the widest vectors that the machine has. Each gives the plain path's bits.
namespace tosafuzz::oracle::vector {

void widen(const float* from, int64_t count, double* to);
/// As to_element() rounds.
void round_to_fp32(const double* from, int64_t count, float* to);
/// Adds `row` to each of `count` rows of its length.
void add_to_rows(std::span<const double> row, int64_t count, double* rows);
/// Whether every element of an FP32 tensor is 0 or a normal number.
bool are_ordinary(const Tensor& tensor);

/// Gives nothing unless it is a CLAMP, or an ADD, SUB or MUL without broadcasting.
std::optional<Tensor> fp32_elementwise(const Call& call);

/// How an operand's spans are flushed. See BoundedCall::flushed().
struct Flush {
  double below;  // The least normal number, or 0 if none is flushed.
};

/// Sets each span's middle, its distance from there to the farther end, and, unless that is null, its magnitude or
/// `least`, whichever is greater. Returns the greatest magnitude, or infinity if a span has more than finite numbers.
double split_spans(std::span<const Span> spans, Flush flush, double least, double* middles, double* radii,
                   double* magnitudes);

// These set the spans that lie well within the format's range, and call `plain` for each of the others.
using PlainSpan = std::function<Span(int64_t index)>;

/// The spans of dot products, each of whose errors is `units` times the rounding of its bound.
void sum_spans(const tosa::FloatFormat& format, double units, const double* middles, const double* radii,
               const double* bounds, std::span<Span> results, const PlainSpan& plain);
/// `min` and `max` are numbers that are not flushed.
void clamp_spans(const Span* spans, Flush flush, double min, double max, std::span<Span> results,
                 const PlainSpan& plain);
/// a + sign * b, within so many ulps.
void add_spans(const tosa::FloatFormat& format, double ulps, const Span* a, double sign, const Span* b, Flush flush,
               std::span<Span> results, const PlainSpan& plain);

}  // namespace tosafuzz::oracle::vector
