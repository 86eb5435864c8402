#pragma once

#include <span>

#include "oracle/bounds/span.h"
#include "tosa/graph.h"

namespace tosafuzz::targets {

/// An element of an output that the specification does not allow.
struct WrongElement {
  size_t output = 0;
  int64_t index = 0;
  /// The oracle's own element, and all that is right. The latter is unset if nothing else is.
  int64_t expected = 0;
  std::optional<oracle::Span> allowed;
};

/// Returns the first wrong element in the outputs of one invocation. Throws the oracle's verdict if it has no result.
std::optional<WrongElement> first_wrong_element(const tosa::Graph& graph, std::span<const tosa::Tensor> inputs,
                                                std::span<const tosa::Tensor> outputs);

/// Whether the graph that a compiler has `made` of the `original` gives other results, or has lost the right to any. A
/// graph that tosafuzz cannot read or calls invalid proves nothing, since a compiler's dialect may be laxer than TOSA.
bool has_other_meaning(const Result<tosa::Graph>& made, const tosa::Graph& original,
                       std::span<const tosa::Tensor> inputs);

}  // namespace tosafuzz::targets
