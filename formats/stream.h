#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "formats/bytes.h"

// Reading a file piece by piece, for data that need not fit into memory. Every failure is kBadInput.
namespace tosafuzz::formats {

struct Stream {
  int64_t size = 0;
  /// Fills the buffer with the next bytes.
  std::function<void(std::span<uint8_t>)> read;

  Bytes take(int64_t count) const {
    Bytes bytes(count);
    read(bytes);
    return bytes;
  }
};

/// `path` must be a regular file.
Stream open_stream(const std::filesystem::path& path);

}  // namespace tosafuzz::formats
