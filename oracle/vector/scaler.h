#pragma once

#include <array>
#include <vector>

#include "kernels/lanes.h"
#include "oracle/call.h"

namespace tosafuzz::oracle::vector {

/// A RESCALE with scale32, laid out for 32-bit lanes. Each lane computes
///
///     ((((value << left) * multiplier + round) >> 32) - (value < threshold)) >> right
///
/// which is apply_scale_32 as long as the first shift loses no bit. Up to a shift of 31 that is the specification's
/// REQUIRE. With double rounding above it, a value must fit 31 bits.
class Scaler {
 public:
  /// Reads the type of the first operand, and not its values.
  explicit Scaler(const Call& rescale);

  /// Adds a CLAMP of the result, which must be signed.
  void clamp(int64_t min, int64_t max);

  /// The parameters repeat after this many values.
  int64_t period() const { return period_; }
  /// Whether the lane formula holds in this channel for every value of at most this magnitude.
  bool takes(int64_t channel, int64_t magnitude) const;

  /// Scales values that begin at channel 0, and stores elements of the result's type. They must be known to be taken,
  /// and to need neither a zero point nor unsigned reading.
  void apply(const int32_t* values, int64_t count, void* results) const;
  /// For any values. Returns false if the formula does not hold for one.
  bool try_apply(const int32_t* values, int64_t count, void* results) const;

  /// The parameters of neighbouring lanes. Even and odd lanes are multiplied apart, each into 64 bits.
  struct Group {
    std::array<int32_t, kernels::kMaxLanes> left, multiplier, threshold, right;
    std::array<std::array<int64_t, kernels::kMaxLanes / 2>, 2> round;
  };

  struct Layout {
    std::vector<Group> groups;
    int32_t input_mask;  // Undoes the sign extension of an unsigned input.
    int32_t input_zp;
    int32_t output_zp;
    int32_t min, max;
    int result_size;
  };

 private:
  int64_t period_;
  Layout layout_;
};

}  // namespace tosafuzz::oracle::vector
