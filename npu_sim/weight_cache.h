#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <variant>

#include "npu_sim/isa/u55_weights.h"
#include "npu_sim/isa/u85_weights.h"

namespace tosafuzz::npu_sim {

/// Decoded weights, for a model that runs many times. They are found by the bytes of their streams and not by address,
/// since DMA refills the same addresses.
class WeightCache {
 public:
  using Weights = std::vector<int16_t>;

  /// How the streams are to be read.
  struct Format {
    std::variant<u55::WeightLayout, u85::WeightLayout> layout;
    bool is_fast = false;
    bool operator==(const Format&) const = default;
  };

  /// Calls `decode`, unless it has been called for the same streams and format.
  Weights find(std::span<const ByteView> streams, const Format& format, const std::function<Weights()>& decode);
  /// How often `decode` has been called.
  int64_t decodings() const { return decodings_; }

 private:
  static constexpr int64_t kMostBytes = int64_t{256} << 20;

  std::unordered_map<std::string, std::vector<std::pair<Format, Weights>>> known_;
  int64_t bytes_ = 0;
  int64_t decodings_ = 0;
};

}  // namespace tosafuzz::npu_sim
