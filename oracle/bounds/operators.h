#pragma once

#include "oracle/bounds/span.h"
#include "oracle/plain/reference.h"

// The bounds of each operator's result. Each may throw depends_on_rounding().
namespace tosafuzz::oracle {

// floats.cpp
/// For an operator that computes with floats.
Spans float_spans(const BoundedCall& call);

// dot_products.cpp
Spans dot_product_spans(const BoundedCall& call);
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
