#pragma once

#include <vector>

#include "kernels/scaler.h"
#include "oracle/call.h"

namespace tosafuzz::oracle::vector {

/// A RESCALE with scale32, in the terms of the kernels' scaler. Up to a shift of 31, the scaler's limit on a value is
/// the specification's REQUIRE. With double rounding above it, a value must fit 31 bits.
class Scaling {
 public:
  /// Reads the type of the first operand, and not its values.
  explicit Scaling(const Call& rescale);

  /// Adds a CLAMP of the result, which must be signed.
  void clamp(int64_t min, int64_t max);
  /// Whether the scaler is right in this channel for every value of at most this magnitude.
  bool takes(int64_t channel, int64_t magnitude) const {
    return magnitude < kernels::Scaler::limit_of(channels_[channels_.size() == 1 ? 0 : channel]);
  }

  kernels::Scaler scaler() const { return {channels_, ends_}; }

 private:
  std::vector<kernels::Scaler::Channel> channels_;
  kernels::Scaler::Ends ends_;
};

}  // namespace tosafuzz::oracle::vector
