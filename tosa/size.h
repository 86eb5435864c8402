#pragma once

#include "tosa/graph.h"

namespace tosafuzz::tosa {

/// Throws kBeyondLimit if a tensor of this type is too large.
void check_size(const TensorType& type);

/// Throws kBeyondLimit if a tensor of a verified graph is too large, or all that it needs at one time.
void check_size(const Graph& graph);

}  // namespace tosafuzz::tosa
