#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/lanes.h"

namespace tosafuzz::kernels {

/// Scales 32-bit values, adds a zero point, and clamps. How a value is rounded is the caller's business. A lane
/// computes
///
///     ((((value << left) * multiplier + round) >> 32) - (value < threshold)) >> right
///
/// which is a Channel's formula as long as the first shift loses no bit.
class Scaler {
 public:
  /// Gives (value * multiplier + the addend for the sign of the value) >> shift.
  struct Channel {
    int64_t multiplier;
    int64_t if_negative, otherwise;
    int shift;
  };

  struct Ends {
    int32_t input_mask = -1;  // Undoes the sign extension of an unsigned input.
    int32_t input_zp = 0;
    int32_t output_zp = 0;
    int32_t min = 0, max = 0;
    int result_size = 1;
  };

  /// The magnitude of the channel's values must be below this. It is 0 if the lanes cannot hold the channel at all.
  static int64_t limit_of(const Channel& channel);

  /// The channels take turns. Each must have a limit above 0.
  Scaler(std::span<const Channel> channels, const Ends& ends);

  /// The parameters repeat after this many values.
  int64_t period() const { return layout_.period; }

  /// Scales values that begin at channel 0, and stores `result_size` bytes of each. They must be known to be within
  /// their limits, and to need neither a zero point nor unsigned reading.
  void apply(const int32_t* values, int64_t count, void* results) const;
  /// For any values. Returns false if the formula does not hold for one.
  bool try_apply(const int32_t* values, int64_t count, void* results) const;

  /// The parameters of neighbouring lanes. Even and odd lanes are multiplied apart, each into 64 bits.
  struct Group {
    std::array<int32_t, kMaxLanes> left, multiplier, threshold, right;
    std::array<std::array<int64_t, kMaxLanes / 2>, 2> round;
  };

  struct Layout : Ends {
    int64_t period;
    std::vector<Group> groups;
    bool is_light = true;  // No lane has a left shift or a threshold.
  };

 private:
  Layout layout_;
};

}  // namespace tosafuzz::kernels
