#include "npu_sim/memory.h"

#include <algorithm>

#include "formats/noise.h"
#include "npu_sim/bulk.h"
#include "npu_sim/isa/rules.h"

namespace tosafuzz::npu_sim {

Region Region::of_constants(int index, ByteView bytes) {
  Region region(index, {});
  region.constants_ = bytes;
  return region;
}

Region Region::of_noise(int index, int64_t size, uint64_t seed) {
  Region region(index, Bytes(size));
  bulk::fill_with_noise(region.bytes_, formats::derive_seed(seed, index));
  region.unwritten_.assign(size, 1);
  return region;
}

uint8_t* Region::write(const ByteRuns& runs) {
  check("writes", runs);
  if (constants_) refuse_write(runs.offset);
  if (!runs.has_gaps()) {
    write(runs.begin(), runs.end() - runs.begin());
  } else if (!unwritten_.empty()) {
    for (int64_t i = 0; i < runs.count; ++i) std::memset(&unwritten_[runs.offset + i * runs.step], 0, runs.size);
  }
  return bytes_.data() + runs.offset;
}

void Region::find_unwritten(const ByteRange& range, ByteSet& found) const {
  if (unwritten_.empty() || std::memchr(unwritten_.data() + range.begin, 1, range.size()) == nullptr) return;
  for (int64_t at = range.begin; at < range.end; ++at) {
    if (unwritten_[at] != 0) found.add({index_, at, at + 1});
  }
}

void Region::mark_unwritten(int64_t offset, int64_t size) {
  unwritten_.resize(bytes_.size());
  std::fill_n(unwritten_.begin() + offset, size, 1);
}

void Region::refuse_range(const char* access, int64_t offset, int64_t size) const {
  bad_stream(Rule::kOutsideRegion, "{} {} bytes at {:#x} of {}, which has {:#x} bytes", access, size, offset,
             region_name(index_), contents().size());
}

void Region::refuse_write(int64_t offset) const {
  bad_stream(Rule::kOutsideRegion, "writes at {:#x} of {}, which is constant", offset, region_name(index_));
}

Memory empty_memory() {
  Memory memory;
  for (int index = 0; index < kRegionCount; ++index) memory[index] = Region(index, {});
  return memory;
}

}  // namespace tosafuzz::npu_sim
