#pragma once

#include <string>
#include <string_view>

namespace tosafuzz::formats {

/// Whether it begins with the byte-order mark of UTF-16, as what Windows PowerShell writes does.
bool is_utf16(std::string_view file);

/// With ASCII letters alone changed.
std::string to_lower(std::string text);

/// The text of a file that is UTF-8 or has a byte-order mark, without that mark. Throws kBadInput for broken UTF-16.
std::string to_utf8(std::string_view file);

}  // namespace tosafuzz::formats
