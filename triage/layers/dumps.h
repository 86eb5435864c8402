#pragma once

#include "triage/layers/comparison.h"

// Comparing tensors that a user has dumped from a board or a desktop with the oracle's.
namespace tosafuzz::triage {

struct DumpRow {
  /// Nothing for an input of the network.
  std::optional<size_t> layer;
  std::string kind;
  std::string tensor;
  int64_t elements = 0;
  Distance from_oracle;
  /// The distance from what the layers since the last dumped tensors should have made of those.
  Distance own;
  /// Another rounding under which those layers give exactly the dump.
  std::optional<frontends::Rounding> other_rounding;
  /// The layers since the last dumped tensors, without this one.
  std::vector<size_t> unseen;
  frontends::TensorId id = 0;
};

/// `dumps` are by tensor of network_in(test), and are stacks if the case's inputs are. Floats count as equal within a
/// tolerance. The rows are in the order in which the tensors are computed.
std::vector<DumpRow> compare_dumps(const TestCase& test, const std::map<frontends::TensorId, tosa::Tensor>& dumps);

}  // namespace tosafuzz::triage
