#pragma once

#include <filesystem>
#include <string_view>

#include "formats/bytes.h"

// A file as firmware holds it: an array in C or C++, as `xxd -i` and vendors' tools write one.
namespace tosafuzz::formats {

/// Whether the name ends as that of a C or C++ source or header does.
bool is_c_source(const std::filesystem::path& path);

/// The bytes of the array that holds a model or a driver payload, or else of the only array of integers. Wide elements
/// are little-endian. Throws kBadInput.
Bytes parse_c_array(std::string_view source);

/// The bytes of a file, or of its array if it is a C source. Throws kBadInput with the path in its message.
Bytes read_file_or_array(const std::filesystem::path& path);

}  // namespace tosafuzz::formats
