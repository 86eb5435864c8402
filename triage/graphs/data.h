#pragma once

#include "triage/graphs/draft.h"

// The values of a draft that refit() has accepted. Each function throws Error if the result is unpredictable.
namespace tosafuzz::triage {

/// Gives the inputs and the data among the constants new values, over the ranges that they had. A RESCALE or CLAMP
/// whose result would then hide faults is tuned to its operand.
void redraw(Draft& draft, uint64_t seed);

/// The same for every input, weight, bias, table and index, with ranges rounded to powers of two, and the low bits of
/// the multipliers. With `keep_scales` the multipliers stay.
void synthesise(Draft& draft, uint64_t seed, bool keep_scales);

/// Gives every tensor a name that says nothing.
void anonymise(Draft& draft);

}  // namespace tosafuzz::triage
