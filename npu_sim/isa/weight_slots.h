#pragma once

#include <cstdint>
#include <span>

#include "formats/bytes.h"

// What the weight orders of all families have in common.
namespace tosafuzz::npu_sim {

enum class Traversal : uint8_t { kDepthFirst, kPartKernelFirst, kDepthwise };

/// A slot says where a value of a stream belongs: an index into weights[OFM depth][height][width][IFM depth], or this.
inline constexpr int32_t kPaddingSlot = -1;

/// Throws kBeyondLimit if an operation has too many weights, or its stream too many slots.
void check_weight_count(Int128 count);

/// Puts a stream's values in their places. Throws kBadStream unless there is one for each slot, and padding holds 0.
void deal_weights(std::span<const int32_t> slots, std::span<const int16_t> values, std::span<int16_t> weights);

/// One output channel's scaling. The result is (value + bias) * scale, shifted right.
struct ScaleRecord {
  int64_t bias = 0;
  uint32_t scale = 1;
  int shift = 0;
  bool operator==(const ScaleRecord&) const = default;
};

inline constexpr int64_t kScaleRecordBytes = 10;

}  // namespace tosafuzz::npu_sim
