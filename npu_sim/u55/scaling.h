#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "formats/bytes.h"
#include "kernels/path.h"
#include "npu_sim/bulk.h"
#include "npu_sim/isa/u55_commands.h"
#include "npu_sim/isa/weight_slots.h"

namespace tosafuzz::npu_sim::u55 {

/// NATURAL and DBL, and two ways of rounding that only serve as the alternatives of conditions.
enum class Rounder : uint8_t { kNatural, kDouble, kDown, kHalfAway };

/// What is added to the product of a value of this sign, before the shift.
inline Int128 rounding_addend(Rounder rounder, int shift, bool is_negative) {
  const Int128 half = Int128{1} << shift >> 1;
  if (rounder == Rounder::kDouble && shift > 31) return half + (is_negative ? -(1 << 30) : 1 << 30);
  if (rounder == Rounder::kHalfAway && shift > 0 && is_negative) return half - 1;
  return rounder == Rounder::kDown ? 0 : half;
}

/// value * scale, shifted right and rounded. The product is exact. A result beyond 64 bits saturates, which a later
/// clamp or overflow check cannot tell from the exact one.
inline int64_t scaled(int64_t value, uint32_t scale, int shift, Rounder rounder) {
  const Int128 product = Int128{value} * scale + rounding_addend(rounder, shift, value < 0);
  return static_cast<int64_t>(std::clamp<Int128>(product >> shift, INT64_MIN, INT64_MAX));
}

/// The same for the vector path.
std::vector<bulk::Factor> factors_of(std::span<const ScaleRecord> records, Rounder rounder);

/// Adds each value's bias and scales it, with the records in turn: one for each channel, or one for all.
void scale_all(std::span<int64_t> values, std::span<const ScaleRecord> records, Rounder rounder, kernels::Path path);

}  // namespace tosafuzz::npu_sim::u55
