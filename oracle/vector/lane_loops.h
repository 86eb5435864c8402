#pragma once

#include <cstdint>

#include "oracle/call.h"

// TOSA's elementwise arithmetic on arrays of 32-bit lanes. Each loop may work on up to kernels::kMaxLanes lanes past
// `count`, which must hold legal operands, and returns false if a REQUIRE failed.
namespace tosafuzz::oracle::vector {

/// Replaces a[i] by the operator's result on a[i], b[i] and c[i], before truncation to the result's type. For an int16
/// TABLE, `b` is the table.
bool apply_elementwise(const Call& call, int32_t* a, const int32_t* b, const int32_t* c, int64_t count);

/// RESCALE's parameters, each extended to 64 bits.
struct LaneScales {
  const int64_t* multipliers;  // For each lane.
  const int64_t* shifts;       // For each lane.
  int64_t input_mask;          // Undoes the sign extension of an unsigned input.
  int64_t input_zp;
  int64_t output_zp;
  int64_t min;
  int64_t max;
  bool scale32;
  bool double_round;
};

bool apply_rescale(const LaneScales& scales, const int32_t* values, int32_t* results, int64_t count);
bool apply_rescale(const LaneScales& scales, const int64_t* values, int32_t* results, int64_t count);

}  // namespace tosafuzz::oracle::vector
