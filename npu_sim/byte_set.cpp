#include "npu_sim/byte_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace tosafuzz::npu_sim {

namespace {

/// Whether a part of `a` lies between the first and the last byte that `b` has in that region.
bool reaches_into(const ByteSet& a, const ByteSet& b) {
  std::array<std::pair<int64_t, int64_t>, kInternalRegion + 1> hulls;
  hulls.fill({INT64_MAX, INT64_MIN});
  b.for_each_part([&](int region, const ByteRuns& runs) {
    hulls[region] = {std::min(hulls[region].first, runs.begin()), std::max(hulls[region].second, runs.end())};
  });
  bool reaches = false;
  a.for_each_part([&](int region, const ByteRuns& runs) {
    reaches = reaches || (runs.begin() < hulls[region].second && hulls[region].first < runs.end());
  });
  return reaches;
}

}  // namespace

void ByteSet::add(ByteSet other) {
  if (empty()) {
    *this = std::move(other);
    return;
  }
  for (const ByteRange& range : other.ranges_) add(range);
  combs_.insert(combs_.end(), other.combs_.begin(), other.combs_.end());
}

std::span<const ByteRange> ByteSet::ranges() const {
  for (const auto& [region, runs] : combs_) {
    for (int64_t i = 0, begin = runs.begin(); i < runs.count; ++i, begin += std::abs(runs.step)) {
      ranges_.push_back({region, begin, begin + runs.size});
    }
    in_order_ = false;
  }
  combs_.clear();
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

bool may_meet(const ByteSet& a, const ByteSet& b) {
  return !a.empty() && !b.empty() && reaches_into(a, b) && reaches_into(b, a);
}

ByteSet intersection(const ByteSet& a, const ByteSet& b) {
  ByteSet common;
  if (!may_meet(a, b)) return common;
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
