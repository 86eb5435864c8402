#pragma once

#include "oracle/bounds/span.h"
#include "oracle/plain/reference.h"

// The bounds of each operator's result. Each may throw depends_on_rounding().
namespace tosafuzz::oracle {

// floats.cpp
/// For an operator that computes with floats.
Spans float_spans(const BoundedCall& call);
/// One element of a CLAMP, which ignores `b`, or of a binary operator. The operands are not flushed yet.
Span elementwise_span(const BoundedCall& call, const Span& a, const Span& b);
/// The error of ADD, SUB and MUL.
inline double arithmetic_ulps(DType dtype) { return dtype == DType::kBf16 ? 1 : 0.5; }

// dot_products.cpp
Spans dot_product_spans(const BoundedCall& call);
/// ABS_BOUND.
double dot_product_units(const Call& call);
/// One sum that lies within `radius` of `middle`, with this output_bnd.
Span span_of_sum(DType dtype, double middle, double radius, double bound, double units, double extra_error = 0);
/// output_bnd of tosa_reference_check_dotproduct, for operands of these magnitudes.
plain::Numbers dot_product_bounds(const BoundedCall& call, std::vector<plain::Numbers> magnitudes);
/// The error that one unit of ABS_BOUND allows, or infinity where the sum may overflow and anything is allowed.
double dot_product_unit(DType dtype, double bound, double units);

// blocks.cpp
/// For the block-scaled operators.
Spans block_spans(const BoundedCall& call);

// integers.cpp
/// For any other operator.
Bounds other_bounds(const BoundedCall& call);

}  // namespace tosafuzz::oracle
