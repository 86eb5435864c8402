#pragma once

#include "triage/graphs/draft.h"

namespace tosafuzz::triage {

/// How many of a node's first operands are its data. The rest are weights, indices, zero points and the like.
size_t data_operands(const tosa::Node& node);

/// Converts a tensor to `type`. Axes are matched from the last, and cut or repeated. Integers that do not fit wrap.
tosa::Tensor resized(const tosa::Tensor& tensor, const tosa::TensorType& type);

/// Adapts every node's result type, attributes and input or constant operands after an edit. If operands disagree, one
/// in `changed` wins, then a computed one. Leaves computed values stale. Throws Error if no valid graph results.
void refit(Draft& draft, std::vector<tosa::ValueId> changed = {});

}  // namespace tosafuzz::triage
