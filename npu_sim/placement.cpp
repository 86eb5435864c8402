#include "npu_sim/placement.h"

namespace tosafuzz::npu_sim {
namespace {

std::array<int64_t, 3> sizes_of(const Extent& extent) { return {extent.height, extent.width, extent.depth}; }

}  // namespace

Extent Placement::apply(const Extent& result) const {
  const std::array<int64_t, 3> sizes = sizes_of(result);
  return {sizes[axes[0]], sizes[axes[1]], sizes[axes[2]]};
}

Box Placement::apply(Box box, const Extent& result) const {
  if (reversed != kNone) {
    const int64_t size = sizes_of(result)[reversed];
    box[reversed] = {size - box[reversed].end, size - box[reversed].first};
  }
  return {box[axes[0]], box[axes[1]], box[axes[2]]};
}

std::vector<int64_t> Placement::apply(std::vector<int64_t> values, const Extent& result) const {
  if (*this == Placement{}) return values;
  std::array<int64_t, 3> steps{result.width * result.depth, result.depth, 1};
  int64_t origin = 0;
  if (reversed != kNone) {
    origin = (sizes_of(result)[reversed] - 1) * steps[reversed];
    steps[reversed] = -steps[reversed];
  }
  const Extent stored = apply(result);
  std::vector<int64_t> placed;
  placed.reserve(values.size());
  for (int64_t y = 0; y < stored.height; ++y) {
    for (int64_t x = 0; x < stored.width; ++x) {
      for (int64_t c = 0; c < stored.depth; ++c) {
        placed.push_back(values[origin + y * steps[axes[0]] + x * steps[axes[1]] + c * steps[axes[2]]]);
      }
    }
  }
  return placed;
}

}  // namespace tosafuzz::npu_sim
