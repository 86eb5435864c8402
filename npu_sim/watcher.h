#pragma once

#include <array>
#include <map>
#include <set>
#include <vector>

#include "npu_sim/feature_map.h"

namespace tosafuzz::npu_sim {

/// The outline of a tensor to look for.
struct Sought {
  int bytes = 1;  // In an element.
  int64_t size = 0;
  int64_t channels = 1;
  auto operator<=>(const Sought&) const = default;
};

inline constexpr int32_t kNoWriter = -1;

/// Something that a run computed and that may be one of the sought tensors, in row-major order.
struct Sighting {
  Bytes data;
  /// For each byte, the offset of the command that wrote it, or kNoWriter.
  std::vector<int32_t> writers;
};

/// Collects sightings during a run. A stream does not say which tensors it holds, so there are three guesses: the
/// result of one operation; the results of like operations one after another, as in the stripes of a cascade; and
/// memory as its first reader finds it, for a tensor that is put together from parts.
class Watcher {
 public:
  explicit Watcher(std::set<Sought> sought) : sought_(std::move(sought)) {}

  void note_result(const Command& command, const FeatureMap& map, std::span<const int64_t> values);
  /// After each operation and DMA.
  void note_accesses(Machine& machine);
  void note_output(const ByteRange& range, ByteView data);

  /// In order of time, and all different.
  const std::vector<Sighting>& sightings() const { return sightings_; }

 private:
  /// A write that nothing has read yet.
  struct Pending {
    ByteSet bytes;
    ByteRange span;
    int64_t size = 0;
    std::optional<FeatureMap> bricks;
    bool is_read = false;
  };

  void add(Sighting sighting);
  void look_at(const Pending& origin, const Sought& tensor);
  bool is_mostly_pending(const ByteRange& range) const;
  void append(Sighting& sighting, int region, int64_t offset, int64_t size) const;

  std::set<Sought> sought_;
  std::vector<Sighting> sightings_;
  int64_t total_bytes_ = 0;
  int64_t work_ = 0;                           // Since no write was last pending.
  std::array<Sighting, kRegionCount> memory_;  // As it was before the current command.
  std::vector<Pending> pending_;
  std::optional<FeatureMap> bricks_;  // The current command's OFM, if it has that format.
  std::map<std::array<int64_t, 7>, std::vector<Sighting>> stripes_;
};

}  // namespace tosafuzz::npu_sim
