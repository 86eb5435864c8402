#include "npu_sim/isa/weight_slots.h"

#include "formats/limits.h"
#include "npu_sim/isa/rules.h"

namespace tosafuzz::npu_sim {

void check_weight_count(Int128 count) {
  if (count > formats::kMaxNpuElements) {
    fail(formats::kBeyondLimit, "an operation has more than the limit of {} weights", formats::kMaxNpuElements);
  }
}

void deal_weights(std::span<const int32_t> slots, std::span<const int16_t> values, std::span<int16_t> weights) {
  if (values.size() != slots.size()) {
    bad_stream("the weight stream holds {} weights, but {} are needed", values.size(), slots.size());
  }
  for (size_t i = 0; i < slots.size(); ++i) {
    if (slots[i] != kPaddingSlot) {
      weights[slots[i]] = values[i];
    } else if (values[i] != 0) {
      bad_stream("weight {} of the stream is padding, but holds {}", i, values[i]);
    }
  }
}

}  // namespace tosafuzz::npu_sim
