#pragma once

#include <optional>
#include <string_view>

#include "formats/bytes.h"

// Numbers in a FlexBuffer, the form of a TFLite custom operator's options. The library's own accessors need a part of
// it that Debian does not build for shared objects. Both functions give nothing for a buffer that is damaged.
namespace tosafuzz::formats {

/// The buffer's root, if that is an integer.
std::optional<int64_t> flexbuffer_integer(ByteView buffer);

/// The number or bool that the buffer's root, a map, has under `key`.
std::optional<double> flexbuffer_entry(ByteView buffer, std::string_view key);

}  // namespace tosafuzz::formats
