#pragma once

#include "triage/graphs/draft.h"

namespace tosafuzz::triage {

/// How many of a node's first operands are its data. The rest are weights, indices, zero points and the like.
size_t data_operands(const tosa::Node& node);

/// The same elements in another shape and type. Axes are matched from the last, and are cut or repeated. Values that
/// the type cannot hold wrap round.
tosa::Tensor resized(const tosa::Tensor& tensor, const tosa::TensorType& type);

/// After an edit, adapts every node to its operands: result types, attributes, and those operands that are sources.
/// Where two operands disagree, one that is computed or that is in `changed` wins. Throws Error if no valid graph
/// results. The values of results are left stale.
void refit(Draft& draft, std::vector<tosa::ValueId> changed = {});

}  // namespace tosafuzz::triage
