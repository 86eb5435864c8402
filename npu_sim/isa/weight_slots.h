#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "formats/bytes.h"

// What the weight orders of all families have in common.
namespace tosafuzz::npu_sim {

enum class Traversal : uint8_t { kDepthFirst, kPartKernelFirst, kDepthwise };

/// Where the values of a stream belong in weights[OFM depth][height][width][IFM depth].
struct WeightSlots {
  /// Some values that belong side by side, from index `first`. The rest of the run is padding.
  struct Run {
    int32_t first = 0;
    int32_t count = 0;
  };

  int64_t run_length = 1;
  std::vector<Run> runs;

  size_t size() const { return runs.size() * run_length; }
  /// Makes room for so many weights with the usual padding.
  void expect(int64_t weights) { runs.reserve(weights / run_length * 3 / 2); }
  /// Appends runs of padding, and returns the first. Throws kBeyondLimit.
  Run* add_runs(int64_t count);
};

/// Throws kBeyondLimit if an operation has too many weights, or its stream too many slots.
void check_weight_count(Int128 count);

/// Puts a stream's values in their places. Throws kBadStream unless there is one for each slot, and padding holds 0.
void deal_weights(const WeightSlots& slots, std::span<const int16_t> values, std::span<int16_t> weights);
/// The opposite: the values of a stream for these weights.
std::vector<int16_t> order_weights(const WeightSlots& slots, std::span<const int16_t> weights);

/// One output channel's scaling. The result is (value + bias) * scale, shifted right.
struct ScaleRecord {
  int64_t bias = 0;
  uint32_t scale = 1;
  int shift = 0;
  bool operator==(const ScaleRecord&) const = default;
};

inline constexpr int64_t kScaleRecordBytes = 10;

}  // namespace tosafuzz::npu_sim
