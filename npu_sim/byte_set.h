#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>
#include "npu_sim/isa/commands.h"

namespace tosafuzz::npu_sim {

/// Bytes `begin` up to `end` of one region.
struct ByteRange {
  int region = 0;
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  auto operator<=>(const ByteRange&) const = default;
};

/// `count` runs of `size` bytes, with `step` from the start of one to that of the next. There is at least one.
struct ByteRuns {
  int64_t offset = 0;
  int64_t size = 0;
  int64_t step = 0;
  int64_t count = 1;

  int64_t last_offset() const { return offset + (count - 1) * step; }
  bool has_gaps() const { return count > 1 && (step > size || step < -size); }
  /// The lowest byte, and the one after the highest.
  int64_t begin() const { return std::min(offset, last_offset()); }
  int64_t end() const { return std::max(offset, last_offset()) + size; }
};

/// An exact set of bytes. One range from the first to the last would not do: strided maps interleave.
class ByteSet {
 public:
  void add(ByteRange range) {
    if (range.size() <= 0) return;
    if (!ranges_.empty()) {
      ByteRange& last = ranges_.back();
      if (range.region == last.region && range.begin >= last.begin && range.begin <= last.end) {
        last.end = std::max(last.end, range.end);
        return;
      }
      in_order_ = in_order_ && last < range;
    }
    ranges_.push_back(range);
  }
  void add(int region, const ByteRuns& runs) {
    runs.has_gaps() ? combs_.push_back({region, runs}) : add({region, runs.begin(), runs.end()});
  }
  void add(ByteSet other);

  bool empty() const { return ranges_.empty() && combs_.empty(); }
  /// In ascending order, with gaps between them.
  std::span<const ByteRange> ranges() const;

  /// Calls visit(region, runs) for parts that make up the set. They come in any order, and may overlap.
  template <class Visit>
  void for_each_part(const Visit& visit) const {
    for (const ByteRange& range : ranges_) visit(range.region, ByteRuns{range.begin, range.size()});
    for (const auto& [region, runs] : combs_) visit(region, runs);
  }

 private:
  /// Runs with gaps are listed one by one only when ranges() is called, which most sets never need.
  struct Comb {
    int region;
    ByteRuns runs;
  };

  mutable std::vector<Comb> combs_;
  mutable std::vector<ByteRange> ranges_;
  mutable bool in_order_ = true;
};

/// A quick test, which is never false for sets that have a byte in common.
bool may_meet(const ByteSet& a, const ByteSet& b);
ByteSet intersection(const ByteSet& a, const ByteSet& b);

/// "region 3"
std::string region_name(int index);

/// "bytes 0x10 to 0x1f of region 1", with a count if the set has gaps. It must not be empty.
std::string describe(const ByteSet& bytes);

/// Stands for the NPU's own memory: SHRAM on the U55 and U65, the tables on the U85.
inline constexpr int kInternalRegion = kRegionCount;

}  // namespace tosafuzz::npu_sim
