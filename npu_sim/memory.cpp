#include "npu_sim/memory.h"

#include <algorithm>

#include "formats/noise.h"
#include "npu_sim/bulk.h"
#include "npu_sim/isa/rules.h"

namespace tosafuzz::npu_sim {
namespace {

/// The words that hold the bits of some bytes, and which bits those are in the first word and in the last.
struct Bits {
  Bits(uint64_t offset, uint64_t size)
      : first(offset / 64),
        last((offset + size - 1) / 64),
        head(UINT64_MAX << offset % 64),
        tail(UINT64_MAX >> -(offset + size) % 64) {
    if (first == last) head = tail &= head;
  }

  size_t first, last;
  uint64_t head, tail;
};

}  // namespace

Region Region::of_constants(int index, ByteView bytes) {
  Region region(index, {});
  region.constants_ = bytes;
  return region;
}

Region Region::of_noise(int index, int64_t size, uint64_t seed) {
  Region region(index, Bytes(size));
  bulk::fill_with_noise(region.bytes_, formats::derive_seed(seed, index));
  region.unwritten_.assign(divide_up(size, 64), UINT64_MAX);
  return region;
}

uint8_t* Region::write(const ByteRuns& runs) {
  check("writes", runs);
  if (constants_) refuse_write(runs.offset);
  if (!runs.has_gaps()) {
    write(runs.begin(), runs.end() - runs.begin());
  } else if (!unwritten_.empty() && !is_surely_written(runs)) {
    for (int64_t i = 0; i < runs.count; ++i) set_unwritten(runs.offset + i * runs.step, runs.size, false);
  }
  return bytes_.data() + runs.offset;
}

bool Region::is_written(int64_t offset, int64_t size) const {
  if (unwritten_.empty() || size <= 0) return true;
  const Bits bits(offset, size);
  const uint64_t any = (unwritten_[bits.first] & bits.head) | (unwritten_[bits.last] & bits.tail);
  if (any != 0 || bits.last - bits.first < 2) return any == 0;
  // The words between are all 0 if the first is, and each equals the next.
  const uint64_t* between = &unwritten_[bits.first + 1];
  return *between == 0 && std::memcmp(between, between + 1, (bits.last - bits.first - 2) * sizeof *between) == 0;
}

bool Region::is_surely_written(const ByteRuns& runs) const {
  constexpr int64_t kWidestStep = 1024;
  return (!runs.has_gaps() || std::abs(runs.step) <= kWidestStep) &&
         is_written(runs.begin(), runs.end() - runs.begin());
}

void Region::find_unwritten(const ByteRuns& runs, ByteSet& found) const {
  if (unwritten_.empty() || is_surely_written(runs)) return;
  for (int64_t i = 0, begin = runs.offset; i < runs.count; ++i, begin += runs.step) {
    if (is_written(begin, runs.size)) continue;
    for (int64_t at = begin; at < begin + runs.size; ++at) {
      if ((unwritten_[at / 64] >> at % 64 & 1) != 0) found.add({index_, at, at + 1});
    }
  }
}

void Region::mark_unwritten(int64_t offset, int64_t size) {
  unwritten_.resize(divide_up(std::ssize(bytes_), 64));
  set_unwritten(offset, size, true);
}

void Region::set_unwritten(int64_t offset, int64_t size, bool is_unwritten) {
  if (size <= 0) return;
  const Bits bits(offset, size);
  const uint64_t all = is_unwritten ? UINT64_MAX : 0;
  unwritten_[bits.first] ^= (unwritten_[bits.first] ^ all) & bits.head;
  if (bits.last == bits.first) return;
  std::fill(&unwritten_[bits.first + 1], &unwritten_[bits.last], all);
  unwritten_[bits.last] ^= (unwritten_[bits.last] ^ all) & bits.tail;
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
