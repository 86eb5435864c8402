#pragma once

#include "kernels/path.h"
#include "oracle/call.h"

// From an operator on tensors to the code that computes it.
namespace tosafuzz::oracle {

Tensor compute(const Call& call, kernels::Path path);

/// Whether each element of the result is a copy of one of an operand, chosen by position or by index.
bool only_moves(Op op);
bool computes_with_floats(const Call& call);

/// Multiply-adds, window positions or elements.
int64_t steps_of(const Call& call);

}  // namespace tosafuzz::oracle
