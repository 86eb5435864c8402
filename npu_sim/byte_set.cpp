#include "npu_sim/byte_set.h"

#include <fmt/core.h>

#include <algorithm>

namespace tosafuzz::npu_sim {

void ByteSet::add(ByteRange range) {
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

void ByteSet::add(const ByteSet& other) {
  for (const ByteRange& range : other.ranges_) add(range);
}

std::span<const ByteRange> ByteSet::ranges() const {
  if (!in_order_) {
    std::ranges::sort(ranges_);
    ByteSet merged;
    merged.add(*this);
    ranges_ = std::move(merged.ranges_);
    in_order_ = true;
  }
  return ranges_;
}

ByteSet intersection(const ByteSet& a, const ByteSet& b) {
  ByteSet common;
  if (a.empty() || b.empty()) return common;
  const std::span<const ByteRange> first = a.ranges();
  const std::span<const ByteRange> second = b.ranges();
  for (auto i = first.begin(), j = second.begin(); i != first.end() && j != second.end();) {
    if (i->region == j->region) common.add({i->region, std::max(i->begin, j->begin), std::min(i->end, j->end)});
    ++(std::pair(i->region, i->end) < std::pair(j->region, j->end) ? i : j);
  }
  return common;
}

std::string region_name(int index) {
  return index == kInternalRegion ? "the NPU's own memory" : fmt::format("region {}", index);
}

std::string describe(const ByteSet& bytes) {
  const ByteRange first = bytes.ranges().front();
  int64_t count = 0;
  int64_t end = 0;
  for (const ByteRange& range : bytes.ranges()) {
    if (range.region != first.region) break;
    count += range.size();
    end = range.end;
  }
  return fmt::format("{}bytes {:#x} to {:#x} of {}", count == first.size() ? "" : fmt::format("{} of ", count),
                     first.begin, end - 1, region_name(first.region));
}

}  // namespace tosafuzz::npu_sim
