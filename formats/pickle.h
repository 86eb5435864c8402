#pragma once

#include <string_view>
#include <vector>

#include "formats/bytes.h"

namespace tosafuzz::formats {

/// Finds, in a Python pickle of protocol 3 or 4, each NumPy array that is a dictionary's value for `key`, and returns
/// the bytes of their elements in order. It builds no object and runs no code. Throws kBadInput.
std::vector<Bytes> pickled_arrays(ByteView pickle, std::string_view key);

}  // namespace tosafuzz::formats
