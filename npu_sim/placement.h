#pragma once

#include <array>
#include <vector>

#include "npu_sim/feature_map.h"

namespace tosafuzz::npu_sim {

/// Where the elements of a result go in the stored OFM. Axes are numbered 0 for the height to 2 for the depth.
struct Placement {
  static constexpr int kNone = -1;

  /// For each axis of the stored map, the axis of the result that it holds.
  std::array<int, 3> axes{0, 1, 2};
  int reversed = kNone;

  bool operator==(const Placement&) const = default;

  Extent apply(const Extent& result) const;
  Box apply(Box box, const Extent& result) const;
  /// Row-major values of the result, in the row-major order of the stored map.
  std::vector<int64_t> apply(std::vector<int64_t> values, const Extent& result) const;
};

}  // namespace tosafuzz::npu_sim
