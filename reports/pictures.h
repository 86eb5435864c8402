#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tosa/graph.h"
#include "triage/outcome.h"

// The data for the dashboard's pictures of a finding. Its size is bounded, however large the graph or tensor.
namespace tosafuzz::reports {

inline constexpr int64_t kMostBoxes = 48;
inline constexpr int64_t kMostMapRows = 40;
inline constexpr int64_t kMostMapColumns = 128;

/// Cuts `text` to `most` bytes, with an ellipsis if it was longer, and escapes control characters other than newline.
std::string abridged(std::string_view text, size_t most);

/// Returns `boxes` in topological order, each with the boxes that it reads `from`; the number of `hidden` operators;
/// and the graph's `text`. A large graph is cut down to the first suspect and the operators that feed it.
nlohmann::json graph_picture(const tosa::Graph& graph, const triage::Location& location);

/// Compares two tensors of one type, and returns null if they are equal. `cells` has `rows` by `columns` characters,
/// one per block of elements: '.' if all are equal, '1' if none is off by more than one step, '#' otherwise, and ' '
/// past the end. `axes` counts the differing elements in each range of indices along each axis.
nlohmann::json difference_picture(const tosa::Tensor& expected, const tosa::Tensor& actual);

}  // namespace tosafuzz::reports
