#pragma once

#include <string_view>

#include "formats/bytes.h"

// Graphs as flatc prints them, which is how Arm's conformance suite has them.
namespace tosafuzz::tosa {

/// Whether it begins with a brace.
bool is_json(std::string_view text);

/// The .tosa file that has this JSON form, which must be of 1.0 or later.
Bytes file_of_json(std::string_view text);

}  // namespace tosafuzz::tosa
