#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "formats/bytes.h"
#include "npu_sim/byte_set.h"

namespace tosafuzz::npu_sim {

/// An offset in a region.
struct Address {
  int region = 0;
  int64_t offset = 0;
};

/// Bytes that a stream addresses by offset, and which of them have been written. An access outside them throws
/// kBadStream.
class Region {
 public:
  Region() = default;
  Region(int index, Bytes bytes) : index_(index), bytes_(std::move(bytes)) {}

  /// Bytes that cannot be written, and that must last as long as the region is used.
  static Region of_constants(int index, ByteView bytes);
  /// Memory that nothing has written yet. Zeros would let a stream that reads it pass by luck.
  static Region of_noise(int index, int64_t size, uint64_t seed);

  /// Where the region's base address points: at its own first byte, unless it is bound to a place in another region.
  Address base() const { return base_.value_or(Address{index_, 0}); }
  void bind(std::optional<Address> base) { base_ = base; }

  ByteView contents() const { return constants_.value_or(bytes_); }

  ByteView read(int64_t offset, int64_t size) const {
    check("reads", offset, size);
    return contents().subspan(offset, size);
  }

  /// The bytes count as written from now on.
  std::span<uint8_t> write(int64_t offset, int64_t size) {
    check("writes", offset, size);
    if (constants_) refuse_write(offset);
    if (!unwritten_.empty()) set_unwritten(offset, size, false);
    return std::span(bytes_).subspan(offset, size);
  }

  /// The same for several runs. These give the address of the first.
  const uint8_t* read(const ByteRuns& runs) const {
    check("reads", runs);
    return contents().data() + runs.offset;
  }
  uint8_t* write(const ByteRuns& runs);

  // These take bytes inside the region.
  bool is_written(int64_t offset, int64_t size) const;
  /// Adds those bytes that nothing has written.
  void find_unwritten(const ByteRuns& runs, ByteSet& found) const;
  void mark_unwritten(int64_t offset, int64_t size);

 private:
  void check(const char* access, int64_t offset, int64_t size) const {
    if (offset < 0 || offset + size > std::ssize(contents())) refuse_range(access, offset, size);
  }
  void check(const char* access, const ByteRuns& runs) const {
    if (runs.begin() >= 0 && runs.end() <= std::ssize(contents())) return;
    for (int64_t i = 0; i < runs.count; ++i) check(access, runs.offset + i * runs.step, runs.size);
  }
  /// Looks at the gaps too, unless they are so wide that it is quicker to look at each run.
  bool is_surely_written(const ByteRuns& runs) const;
  void set_unwritten(int64_t offset, int64_t size, bool is_unwritten);
  [[noreturn]] void refuse_range(const char* access, int64_t offset, int64_t size) const;
  [[noreturn]] void refuse_write(int64_t offset) const;

  int index_ = 0;
  Bytes bytes_;
  std::vector<uint64_t> unwritten_;    // A bit for each such byte, or empty if there has never been one.
  std::optional<ByteView> constants_;  // In place of `bytes_`.
  std::optional<Address> base_;
};

using Memory = std::array<Region, kRegionCount>;

/// Eight regions of no bytes.
Memory empty_memory();

}  // namespace tosafuzz::npu_sim
