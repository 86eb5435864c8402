#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "formats/bytes.h"
#include "npu_sim/byte_set.h"

namespace tosafuzz::npu_sim {

/// Bytes that a stream addresses by offset, and which of them have been written. An access outside them throws
/// kBadStream.
class Region {
 public:
  Region() = default;
  Region(int index, Bytes bytes, bool writable = true) : index_(index), bytes_(std::move(bytes)), writable_(writable) {}

  /// Memory that nothing has written yet. Zeros would let a stream that reads it pass by luck.
  static Region of_noise(int index, int64_t size, uint64_t seed);

  ByteView contents() const { return bytes_; }

  ByteView read(int64_t offset, int64_t size) const {
    check("reads", offset, size);
    return contents().subspan(offset, size);
  }

  /// The bytes count as written from now on.
  std::span<uint8_t> write(int64_t offset, int64_t size) {
    check("writes", offset, size);
    if (!writable_) refuse_write(offset);
    if (!unwritten_.empty()) std::memset(unwritten_.data() + offset, 0, size);
    return std::span(bytes_).subspan(offset, size);
  }

  /// Adds those bytes of a range inside the region that nothing has written.
  void find_unwritten(const ByteRange& range, ByteSet& found) const;
  void mark_unwritten(int64_t offset, int64_t size);

 private:
  void check(const char* access, int64_t offset, int64_t size) const {
    if (offset < 0 || offset + size > std::ssize(bytes_)) refuse_range(access, offset, size);
  }
  [[noreturn]] void refuse_range(const char* access, int64_t offset, int64_t size) const;
  [[noreturn]] void refuse_write(int64_t offset) const;

  int index_ = 0;
  Bytes bytes_;
  Bytes unwritten_;  // 1 for each such byte, or empty if there has never been one.
  bool writable_ = true;
};

using Memory = std::array<Region, kRegionCount>;

/// Eight regions of no bytes.
Memory empty_memory();

}  // namespace tosafuzz::npu_sim
