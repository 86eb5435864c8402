#include "npu_sim/watcher.h"

#include <algorithm>

namespace tosafuzz::npu_sim {
namespace {

/// A byte takes five with its writer. Past this, only the outputs are kept.
constexpr int64_t kMostBytes = 100 << 20;
/// Ranges to compare before the unread writes are forgotten. A large RESIZE can have thousands.
constexpr int64_t kMostWork = 1 << 22;
constexpr size_t kMostStripes = 1024;
/// A DMA may copy a tensor's padding too.
constexpr int64_t kSlack = 15;

void extend(Sighting& whole, const Sighting& part) {
  whole.data.insert(whole.data.end(), part.data.begin(), part.data.end());
  whole.writers.insert(whole.writers.end(), part.writers.begin(), part.writers.end());
}

}  // namespace

void Watcher::add(Sighting sighting) {
  if (std::ranges::count(sightings_, sighting.data, &Sighting::data) > 0) return;
  total_bytes_ += std::ssize(sighting.data);
  sightings_.push_back(std::move(sighting));
}

void Watcher::note_result(const Command& command, const FeatureMap& map, std::span<const int64_t> values) {
  if (map.bricks) bricks_ = map;
  if (total_bytes_ > kMostBytes) return;
  std::vector<Sighting>& stripes = stripes_[{command.code, command.parameter, map.extent.width, map.extent.depth,
                                             map.bytes, map.zero_point, map.stride_y}];
  if (stripes.size() == kMostStripes) stripes.erase(stripes.begin());
  Sighting& result = stripes.emplace_back();
  for (const int64_t value : values) append_le(result.data, value, map.bytes);
  result.writers.assign(result.data.size(), static_cast<int32_t>(command.offset));
  total_bytes_ += std::ssize(result.data);

  int64_t size = 0;
  for (auto first = stripes.end(); first != stripes.begin();) {
    size += std::ssize((--first)->data) / map.bytes;
    const auto fits = [&](const Sought& tensor) {
      return tensor.bytes == map.bytes && tensor.size == size &&
             (first + 1 == stripes.end() || tensor.channels == map.extent.depth);
    };
    if (std::ranges::none_of(sought_, fits)) continue;
    Sighting whole;
    for (const Sighting& stripe : std::span(first, stripes.end())) extend(whole, stripe);
    add(std::move(whole));
  }
}

void Watcher::note_accesses(Machine& machine) {
  const ByteSet& reads = machine.accesses.reads;
  for (Pending& origin : pending_) {
    const auto is_near = [&](const ByteRange& read) {
      return read.region == origin.span.region && read.begin < origin.span.end && origin.span.begin < read.end;
    };
    work_ += std::ssize(reads.ranges());
    if (std::ranges::none_of(reads.ranges(), is_near)) continue;
    work_ += std::ssize(origin.bytes.ranges());
    origin.is_read = !intersection(origin.bytes, reads).empty();
    if (total_bytes_ > kMostBytes || !origin.is_read) continue;
    for (const Sought& tensor : sought_) look_at(origin, tensor);
  }
  std::erase_if(pending_, [&](const Pending& write) { return write.is_read || work_ > kMostWork; });
  if (pending_.empty()) work_ = 0;

  Pending write{.bricks = std::exchange(bricks_, std::nullopt)};
  for (const ByteRange& range : machine.accesses.writes.ranges()) {
    if (range.region == kInternalRegion) continue;
    Sighting& copy = memory_.at(range.region);
    copy.data.resize(std::max<size_t>(copy.data.size(), range.end));
    copy.writers.resize(copy.data.size(), kNoWriter);
    std::ranges::copy(machine.region(range.region).read(range.begin, range.size()), copy.data.begin() + range.begin);
    std::fill_n(copy.writers.begin() + range.begin, range.size(), machine.command.offset);
    write.span = {range.region, write.size == 0 ? range.begin : write.span.begin, range.end};
    write.size += range.size();
    write.bytes.add(range);
  }
  if (write.size > 0) pending_.push_back(std::move(write));
}

void Watcher::note_output(const ByteRange& range, ByteView data) {
  Sighting output;
  append(output, range.region, range.begin, range.size());
  output.data.assign(data.begin(), data.end());
  add(std::move(output));
}

/// Whether unread writes fill at least a third of the range, and none crosses its ends.
bool Watcher::is_mostly_pending(const ByteRange& range) const {
  int64_t filled = 0;
  for (const Pending& write : pending_) {
    if (write.span.region != range.region || write.span.end <= range.begin || write.span.begin >= range.end) continue;
    if (write.span.begin < range.begin || write.span.end > range.end + kSlack) return false;
    filled += write.bricks ? write.size * round_up(write.bricks->extent.depth, kBrickDepth) / write.bricks->extent.depth
                           : write.size;
  }
  return 3 * filled >= range.size();
}

void Watcher::look_at(const Pending& origin, const Sought& tensor) {
  const auto [region, begin, end] = origin.span;
  Sighting sighting;
  if (!origin.bricks) {
    if (!is_mostly_pending({region, begin, begin + tensor.size * tensor.bytes})) return;
    append(sighting, region, begin, tensor.size * tensor.bytes);
    return add(std::move(sighting));
  }
  const FeatureMap& map = *origin.bricks;
  const int64_t brick = kBrickDepth * tensor.bytes;
  const int64_t width = map.stride_y / (round_up(tensor.channels, kBrickDepth) * tensor.bytes);
  // An operation on one brick's channels has no stride between bricks.
  const bool fits_bricks = map.extent.depth <= kBrickDepth ? width == map.extent.width : map.stride_c == width * brick;
  if (map.bytes != tensor.bytes || width < 1 || !fits_bricks || tensor.size % (width * tensor.channels) != 0 ||
      map.stride_y != width * round_up(tensor.channels, kBrickDepth) * tensor.bytes) {
    return;
  }
  const int64_t pixels = tensor.size / tensor.channels;
  if (!is_mostly_pending({region, begin, begin + pixels / width * map.stride_y})) return;
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    int64_t address = begin + pixel / width * map.stride_y + pixel % width * brick;
    for (int64_t c = 0; c < tensor.channels; c += kBrickDepth, address += width * brick) {
      append(sighting, region, address, std::min<int64_t>(kBrickDepth, tensor.channels - c) * tensor.bytes);
    }
  }
  add(std::move(sighting));
}

void Watcher::append(Sighting& sighting, int region, int64_t offset, int64_t size) const {
  const Sighting& copy = memory_.at(region);
  for (int64_t at = offset; at < offset + size; ++at) {
    const bool known = at < std::ssize(copy.data);
    sighting.data.push_back(known ? copy.data[at] : 0);
    sighting.writers.push_back(known ? copy.writers[at] : kNoWriter);
  }
}

}  // namespace tosafuzz::npu_sim
