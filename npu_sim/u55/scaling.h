#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "formats/bytes.h"
#include "kernels/path.h"
#include "npu_sim/isa/u55_commands.h"
#include "npu_sim/isa/weight_slots.h"

namespace tosafuzz::npu_sim::u55 {

/// value * scale, shifted right with DBL or NATURAL rounding. The product is exact. A result beyond 64 bits saturates,
/// which a later clamp or overflow check cannot tell from the exact one.
inline int64_t scaled(int64_t value, uint32_t scale, int shift, Rounding rounding) {
  Int128 product = Int128{value} * scale + (Int128{1} << shift >> 1);
  if (rounding == Rounding::kDouble && shift > 31) product += value >= 0 ? 1 << 30 : -(1 << 30);
  return static_cast<int64_t>(std::clamp<Int128>(product >> shift, INT64_MIN, INT64_MAX));
}

/// Adds each value's bias and scales it, with the records in turn: one for each channel, or one for all.
void scale_all(std::span<int64_t> values, std::span<const ScaleRecord> records, Rounding rounding, kernels::Path path);

}  // namespace tosafuzz::npu_sim::u55
