#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tosa/graph.h"
#include "triage/outcome.h"

// What the dashboard draws of a finding. The size of each picture has a bound, whatever the size of its subject.
namespace tosafuzz::reports {

inline constexpr int64_t kMostBoxes = 48;
inline constexpr int64_t kMostMapRows = 40;
inline constexpr int64_t kMostMapColumns = 128;

/// At most `most` bytes of the text and an ellipsis. Control characters but the line end are written out.
std::string abridged(std::string_view text, size_t most);

/// `boxes`, each after those that it reads `from`; how many operators are `hidden`; and the `text` form. A large graph
/// is cut down to the first suspect and what leads to it.
nlohmann::json graph_picture(const tosa::Graph& graph, const triage::Location& location);

/// For tensors of one type; null if they are equal. `cells` is a map of `rows` by `columns`, each for a block of
/// elements: '.' if they are all equal, '1' if none is off by more than one step, '#' otherwise, and ' ' past the end.
/// `axes` has, for each axis, how many elements differ in each stretch of it.
nlohmann::json difference_picture(const tosa::Tensor& expected, const tosa::Tensor& actual);

}  // namespace tosafuzz::reports
