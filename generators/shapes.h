#pragma once

#include "generators/style.h"

namespace tosafuzz::generators {

/// For a new input, or the result of a RESHAPE.
int draw_rank(Choices& choices, Sizes sizes);

/// Rank 4 is mostly a single image.
Shape draw_shape(Choices& choices, Sizes sizes, int rank);

/// The size of a last axis.
int64_t draw_channels(Choices& choices, Sizes sizes);

/// A shape of the given rank with exactly `size` elements. Rank 0 needs a size of 1.
Shape draw_factors(Choices& choices, int64_t size, int rank);

}  // namespace tosafuzz::generators
