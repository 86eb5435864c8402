#include "npu_sim/isa/weight_slots.h"

#include <algorithm>

#include "formats/limits.h"
#include "npu_sim/isa/rules.h"

namespace tosafuzz::npu_sim {

void check_weight_count(Int128 count) {
  if (count > limit(formats::Limit::kNpuElements)) {
    fail_at_limit(formats::Limit::kNpuElements, formats::kBeyondLimit, "the operation's weights have more");
  }
}

WeightSlots::Run* WeightSlots::add_runs(int64_t count) {
  check_weight_count(size() + Int128{count} * run_length);
  runs.resize(runs.size() + count);
  return runs.data() + runs.size() - count;
}

void deal_weights(const WeightSlots& slots, std::span<const int16_t> values, std::span<int16_t> weights) {
  if (values.size() != slots.size()) {
    bad_stream("the weight stream holds {} weights, but {} are needed", values.size(), slots.size());
  }
  constexpr int kUsualRun = 8;
  const int64_t length = slots.run_length;
  const int16_t* from = values.data();
  for (const auto [first, count] : slots.runs) {
    if (count == kUsualRun) {
      std::memcpy(&weights[first], from, kUsualRun * sizeof *from);
    } else {
      for (int i = 0; i < count; ++i) weights[first + i] = from[i];
    }
    for (int64_t i = count; i < length; ++i) {
      if (from[i] != 0) {
        bad_stream("weight {} of the stream is padding, but holds {}", from + i - values.data(), from[i]);
      }
    }
    from += length;
  }
}

std::vector<int16_t> order_weights(const WeightSlots& slots, std::span<const int16_t> weights) {
  std::vector<int16_t> values(slots.size());
  int16_t* to = values.data();
  for (const auto [first, count] : slots.runs) {
    for (int i = 0; i < count; ++i) to[i] = weights[first + i];
    to += slots.run_length;
  }
  return values;
}

}  // namespace tosafuzz::npu_sim
