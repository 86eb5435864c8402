#pragma once

#include "triage/judge.h"

// What a compiled model makes of each layer of a network.
namespace tosafuzz::triage {

struct Distance {
  int64_t differing = 0;
  double largest = 0;
};

/// For one result of a layer.
struct LayerRow {
  size_t layer = 0;
  std::string kind;
  std::string tensor;
  bool is_on_cpu = false;
  /// If not, the compiler has merged it with a later layer or stores it in an order of its own, and both distances are
  /// 0.
  bool is_seen = false;
  int64_t elements = 0;
  /// The share at the ends of its type.
  double saturated = 0;
  Distance from_oracle;
  /// From what the layer should make of the operands that it really had.
  Distance own;
};

struct LayerComparison {
  std::vector<LayerRow> rows;
  /// The first row with a difference of its own, if any, and another rounding that gives just those values.
  std::optional<size_t> first;
  std::optional<frontends::Rounding> other_rounding;
  Location location;

  bool is_rounding_step() const { return first && (other_rounding || rows[*first].own.largest <= 1); }
};

/// Runs the compiled model again. `test` must be a network. If its outputs are right, no tensor of the stream is
/// taken for a layer's wrong result on the strength of a likeness.
LayerComparison compare_layers(const TestCase& test, const Bytes& compiled, bool are_outputs_right = false);

}  // namespace tosafuzz::triage
