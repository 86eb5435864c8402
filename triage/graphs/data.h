#pragma once

#include "triage/graphs/draft.h"

// Replaces the data of a draft that refit() has accepted. Throws Error if the new data make the graph unpredictable.
namespace tosafuzz::triage {

/// Redraws inputs and constant data in their old ranges, then tunes each RESCALE or CLAMP that would hide faults.
void redraw(Draft& draft, uint64_t seed);

/// Fills the inputs that are data with the ends of their types' ranges, and with values next to those and to zero.
void use_extreme_inputs(Draft& draft);

/// Fills each input and constant that is data with its one value at `position` of a result of shape `shape`. A wrong
/// element of an elementwise operator then stays wrong, whichever elements an edit drops.
void spread_element(Draft& draft, const Shape& shape, const Shape& position);

/// Replaces every input, weight, bias, table and index with random values, over ranges rounded to powers of two, and
/// tunes as redraw() does. Multipliers keep only their top bit, or stay unchanged with `keep_scales`.
void synthesise(Draft& draft, uint64_t seed, bool keep_scales);

/// Renames every tensor to a letter and a number.
void anonymise(Draft& draft);

}  // namespace tosafuzz::triage
