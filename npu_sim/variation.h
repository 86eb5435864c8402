#pragma once

#include <span>

#include "npu_sim/image.h"
#include "npu_sim/isa/weight_slots.h"

// The conditions that all families have, with their alternatives. conditions.h says what a condition is.
namespace tosafuzz::npu_sim {

/// Begins the conditions of the machine's command, and meets those of its types and its window. `ifm` is null for an
/// operation that reads none, and `ofm` for one that leaves its result in the accumulators.
void begin_conditions(Machine& machine, std::string_view operation, const FeatureMap* ifm, const FeatureMap* ofm,
                      const Window& window);

/// The alternative is that the zero point is ignored. `role` is "input", "second input" or "output".
void vary_zero_point(Machine& machine, FeatureMap& map, std::string_view role);

/// The alternatives are that biases are ignored, or cut to 32 bits.
void vary_records(Machine& machine, std::span<ScaleRecord> records);

/// The alternative is that padding is read as if it were stored zeros.
Image vary_padding(Machine& machine, Image image, int32_t zero_point);

/// Whether multiplier / 2^shift is 1 / the number of positions in the window, as nearly as compilers get it.
bool is_one_over_area(int64_t multiplier, int shift, const Window& window);
/// The class of a global scale that is not 1.
inline std::string_view class_of_scale(int64_t multiplier, int shift, const Window& window) {
  return is_one_over_area(multiplier, shift, window) ? "1 / area" : "global";
}

enum class Overflow : uint8_t { kWraps, kSaturates };
/// Brings values into 32 bits. The alternative is the other way of doing that.
void fit_to_32_bits(Machine& machine, std::span<int64_t> values, Overflow overflow);

/// For values that are about to be clamped. The alternatives are that they first wrap to 32 bits, and that they wrap
/// round between the bounds in place of saturating.
void vary_clamp(Machine& machine, std::span<int64_t> values, int64_t min, int64_t max);

}  // namespace tosafuzz::npu_sim
