#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "formats/bytes.h"

namespace tosafuzz::npu_sim {

/// Bytes that a stream addresses by offset. An access outside them throws kBadStream.
class Region {
 public:
  Region() = default;
  Region(std::string name, Bytes bytes, bool writable = true)
      : name_(std::move(name)), bytes_(std::move(bytes)), writable_(writable) {}

  /// Memory that nothing has written yet. Zeros would let a stream that reads it pass by luck.
  static Region of_noise(std::string name, int64_t size, uint64_t seed);

  ByteView contents() const { return bytes_; }

  ByteView read(int64_t offset, int64_t size) const {
    check("reads", offset, size);
    return contents().subspan(offset, size);
  }

  std::span<uint8_t> write(int64_t offset, int64_t size) {
    check("writes", offset, size);
    if (!writable_) refuse_write(offset);
    return std::span(bytes_).subspan(offset, size);
  }

 private:
  void check(const char* access, int64_t offset, int64_t size) const {
    if (offset < 0 || offset + size > std::ssize(bytes_)) refuse_range(access, offset, size);
  }
  [[noreturn]] void refuse_range(const char* access, int64_t offset, int64_t size) const;
  [[noreturn]] void refuse_write(int64_t offset) const;

  std::string name_;
  Bytes bytes_;
  bool writable_ = true;
};

inline constexpr int kRegionCount = 8;
using Memory = std::array<Region, kRegionCount>;

/// "region 3"
std::string region_name(int index);

/// Eight regions of no bytes.
Memory empty_memory();

}  // namespace tosafuzz::npu_sim
