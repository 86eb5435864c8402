#pragma once

#include <optional>
#include <span>
#include <string>

#include "tosa/description.h"
#include "tosa/graph.h"

// Whether another implementation's outputs are right.
namespace tosafuzz::oracle {

/// Whether anything but the oracle's own bits can be right: the graph has floats, or inexact rounding.
bool has_error_bounds(const tosa::Graph& graph);

/// The elements of one output that are wrong.
struct Deviation {
  /// 0 if each is within its bound, but their errors together are too large.
  int64_t count = 0;
  int64_t first = 0;
  /// What that one should have been; or what is wrong with them together.
  std::string expected;
};

struct Standard {
  /// For each output of a test of Arm's suite, or none at all.
  std::span<const tosa::Compliance> suite;
  tosa::Level level = tosa::kLevel8K;
};

/// For each output, which must have the graph's type. The graph must be valid. Throws kUnsupported if its course, and
/// not just its values, depends on rounding.
std::vector<std::optional<Deviation>> deviations(const tosa::Graph& graph, std::span<const tosa::Tensor> inputs,
                                                 std::span<const tosa::Tensor> outputs, const Standard& standard = {});

}  // namespace tosafuzz::oracle
