#pragma once

#include <span>
#include <string>
#include <vector>

#include "npu_sim/timing/span.h"

// A stream does not say which layers its operations belong to, so they are put together from what they read and write.
namespace tosafuzz::npu_sim::timing {

/// The stripes and slices of channels that a compiler has cut one layer into.
struct Layer {
  std::string operation;  // Such as "CONV 3x3 stride 2".
  int64_t elements = 0;   // Of its result.
  std::vector<size_t> spans;
  /// The time from the end of the operation before to the end of each of its own, so that the layers add up.
  double cycles = 0;
  Spending spending;

  /// The unit that works for most of the layer's time or, if none does, what the units wait for most.
  Bound bound() const;
};

/// Returns the layers of a run, in the order in which they begin. DMAs belong to none.
std::vector<Layer> layers_of(std::span<const Span> spans);

}  // namespace tosafuzz::npu_sim::timing
