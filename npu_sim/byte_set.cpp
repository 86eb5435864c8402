#include "npu_sim/byte_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

namespace tosafuzz::npu_sim {

void ByteSet::add(int region, ByteRuns runs) {
  if (!runs.has_gaps()) return add({region, runs.begin(), runs.end()});
  const int64_t step = std::abs(runs.step);
  int64_t begin = runs.begin();
  // Only a run that begins within the last range can join it.
  int64_t left = runs.count;
  do {
    add({region, begin, begin + runs.size});
    begin += step;
  } while (--left > 0 && begin <= ranges_.back().end);
  ranges_.resize(ranges_.size() + left);
  for (ByteRange& range : std::span(ranges_).last(left)) {
    range = {region, begin, begin + runs.size};
    begin += step;
  }
}

void ByteSet::add(ByteSet other) {
  if (empty()) {
    *this = std::move(other);
    return;
  }
  for (const ByteRange& range : other.ranges_) add(range);
}

std::span<const ByteRange> ByteSet::ranges() const {
  if (in_order_) return ranges_;
  // Mostly one map's bytes have been added to another's, and each is in order.
  const auto rest = std::ranges::is_sorted_until(ranges_);
  if (!std::is_sorted(rest, ranges_.end())) std::sort(rest, ranges_.end());
  std::ranges::inplace_merge(ranges_, rest);
  auto last = ranges_.begin();
  for (const ByteRange& range : std::span(ranges_).subspan(1)) {
    if (range.region == last->region && range.begin <= last->end) {
      last->end = std::max(last->end, range.end);
    } else {
      *++last = range;
    }
  }
  ranges_.erase(last + 1, ranges_.end());
  in_order_ = true;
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
