#pragma once

#include <flatbuffers/flatbuffers.h>

#include <algorithm>

#include "formats/bytes.h"

namespace tosafuzz::formats {

/// Offsets are 32-bit and signed. A larger file keeps its constants after the FlatBuffer.
inline constexpr size_t kMaxFlatBufferBytes = FLATBUFFERS_MAX_BUFFER_SIZE - 1;

/// It visits as many tables as the file has room to point to, where the library stops at a million.
inline flatbuffers::Verifier verifier_of(ByteView file) {
  const size_t size = std::min(file.size(), kMaxFlatBufferBytes);
  return {file.data(), size, /*_max_depth=*/64, static_cast<flatbuffers::uoffset_t>(size / 4 + 1024)};
}

/// Empty for a field that is absent.
inline ByteView view(const flatbuffers::Vector<uint8_t>* data) {
  return data != nullptr ? ByteView(data->data(), data->size()) : ByteView();
}

}  // namespace tosafuzz::formats
