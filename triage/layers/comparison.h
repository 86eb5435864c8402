#pragma once

#include "triage/judge.h"

namespace tosafuzz::triage {

struct Distance {
  int64_t differing = 0;
  double largest = 0;
};

/// How one result of a layer compares between the compiled model and the oracle.
struct LayerRow {
  size_t layer = 0;
  std::string kind;
  std::string tensor;
  bool is_on_cpu = false;
  /// False if the compiler fused the result away or stores it in another order. Both distances are then 0.
  bool is_seen = false;
  int64_t elements = 0;
  /// The fraction of elements at the minimum or maximum of their type.
  double saturated = 0;
  Distance from_oracle;
  /// The layer's own error: the distance from what it should compute from the operands that it really had.
  Distance own;
  frontends::TensorId id = 0;
  /// The value that the compiled model had. It is empty unless `is_seen`.
  tosa::Tensor value;
};

struct LayerComparison {
  std::vector<LayerRow> rows;
  /// The first row with an error of its own, if any, and another rounding that gives exactly its values.
  std::optional<size_t> first;
  std::optional<frontends::Rounding> other_rounding;
  Location location;

  bool is_rounding_step() const { return first && (other_rounding || rows[*first].own.largest <= 1); }
};

/// Reruns a compiled network and compares each layer in one invocation. With `are_outputs_right`, no wrong result is
/// guessed by likeness.
LayerComparison compare_layers(const TestCase& test, const Bytes& compiled, int64_t invocation = 0,
                               bool are_outputs_right = false);

/// In steps of the stored values, or as numbers for floats. Both must have the tensor's type.
Distance distance_between(const frontends::TensorInfo& info, const tosa::Tensor& a, const tosa::Tensor& b);

}  // namespace tosafuzz::triage
