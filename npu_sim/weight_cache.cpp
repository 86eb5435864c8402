#include "npu_sim/weight_cache.h"

namespace tosafuzz::npu_sim {

WeightCache::Weights WeightCache::find(std::span<const ByteView> streams, const Format& format,
                                       const std::function<Weights()>& decode) {
  std::string key;
  for (const ByteView stream : streams) key.append(std::to_string(stream.size()) + ":").append(as_text(stream));
  if (const auto found = known_.find(key); found != known_.end()) {
    for (const auto& [own, weights] : found->second) {
      if (own == format) return weights;
    }
  }
  ++decodings_;
  Weights weights = decode();
  if (const int64_t size = std::ssize(key) + 2 * std::ssize(weights); bytes_ + size <= kMostBytes) {
    bytes_ += size;
    known_[std::move(key)].emplace_back(format, weights);
  }
  return weights;
}

}  // namespace tosafuzz::npu_sim
