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
  void add(int region, ByteRuns runs);
  void add(ByteSet other);

  bool empty() const { return ranges_.empty(); }
  /// In ascending order, with gaps between them.
  std::span<const ByteRange> ranges() const;

 private:
  mutable std::vector<ByteRange> ranges_;
  mutable bool in_order_ = true;
};

ByteSet intersection(const ByteSet& a, const ByteSet& b);

/// "region 3"
std::string region_name(int index);

/// "bytes 0x10 to 0x1f of region 1", with a count if the set has gaps. It must not be empty.
std::string describe(const ByteSet& bytes);

/// Stands for the NPU's own memory: SHRAM on the U55 and U65, the tables on the U85.
inline constexpr int kInternalRegion = kRegionCount;

}  // namespace tosafuzz::npu_sim
