#pragma once

#include <functional>
#include <map>
#include <unordered_map>
#include <variant>

#include "npu_sim/isa/compiled_model.h"
#include "npu_sim/isa/u55_weights.h"
#include "npu_sim/isa/u85_weights.h"
#include "npu_sim/modes.h"
#include "npu_sim/weights.h"

namespace tosafuzz::npu_sim {

/// What is decoded once for models that run many times on one device. They must stay as they are while it lives.
class Cache {
 public:
  struct Stream {
    const Npu* npu = nullptr;  // Null until it is decoded.
    std::vector<Command> commands;
    /// Set once a run has shown that later ones are repeats. See Machine::is_repeat.
    std::optional<ModeUse> modes;
  };
  Stream& stream_of(const CompiledModel& model) { return streams_[&model]; }

  /// How weight streams are to be read.
  struct Format {
    std::variant<u55::WeightLayout, u85::WeightLayout> layout;
    bool is_fast = false;
    bool operator==(const Format&) const = default;
  };

  /// Calls `decode`, unless it has been called for the same streams and format. Weights are found by the bytes of their
  /// streams and not by address, since DMA refills the same addresses.
  WeightsPtr weights(std::span<const ByteView> streams, const Format& format,
                     const std::function<WeightsPtr()>& decode);
  /// How often `decode` has been called.
  int64_t decodings() const { return decodings_; }

 private:
  static constexpr int64_t kMostBytes = int64_t{256} << 20;

  struct Known {
    std::vector<Bytes> streams;
    Format format;
    WeightsPtr weights;
  };

  std::map<const CompiledModel*, Stream> streams_;
  std::unordered_multimap<size_t, Known> known_;
  int64_t bytes_ = 0;
  int64_t decodings_ = 0;
};

}  // namespace tosafuzz::npu_sim
