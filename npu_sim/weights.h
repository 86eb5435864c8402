#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/filter.h"

namespace tosafuzz::npu_sim {

class ByteFilter;

/// An operation's decoded weights, and what the vector path has made of them so far.
struct Weights {
  explicit Weights(std::vector<int16_t> decoded);

  /// values[OFM depth][height][width][IFM depth, or 1 for DEPTHWISE]
  std::vector<int16_t> values;
  int16_t least = 0, most = 0;

  std::optional<kernels::Filter<int16_t>> filter;
  std::shared_ptr<const ByteFilter> byte_filter;

  int64_t magnitude() const { return std::max<int64_t>(-least, most); }
};

using WeightsPtr = std::shared_ptr<Weights>;

inline Weights::Weights(std::vector<int16_t> decoded) : values(std::move(decoded)) {
  int16_t low = 0, high = 0;
  for (const int16_t weight : values) {
    low = weight < low ? weight : low;
    high = weight > high ? weight : high;
  }
  least = low;
  most = high;
}

}  // namespace tosafuzz::npu_sim
