#pragma once

#include <vector>

#include "oracle/call.h"

// The float operators "calculated using fp64_t arithmetic", which is what the specification measures errors from.
namespace tosafuzz::oracle::plain {

using Numbers = std::vector<double>;

// elementwise.cpp, beside the same operators on integers.

/// For the unary operators but CLAMP.
double unary_reference(Op op, double x);
/// For ADD, SUB, MUL and POW.
double binary_reference(Op op, double a, double b);

// blocks.cpp

/// calc_block_scale, for a block of the type `data` whose largest magnitude is this.
double block_scale(double largest, DType data);

// reference.cpp

/// The convolutions, MATMUL, AVG_POOL2D, REDUCE_SUM and the FFTs.
bool is_dot_product(Op op);
/// How many of such an operator's first operands are data.
size_t factor_count(Op op);
/// KS.
int64_t dot_product_length(const Call& call);

/// The result for these values of its data operands. With `of_magnitudes`, every coefficient counts as positive, and
/// padding is multiplied too.
Numbers dot_products(const Call& call, std::span<const Numbers> operands, bool of_magnitudes = false);

Numbers resize_reference(const Call& call, const Numbers& input);

}  // namespace tosafuzz::oracle::plain
