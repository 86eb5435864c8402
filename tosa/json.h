#pragma once

#include <exception>
#include <nlohmann/json_fwd.hpp>

#include "formats/bytes.h"

// Arm's conformance suite comes as JSON: graphs as flatc prints them, and tensors as nested lists.
namespace tosafuzz::tosa {

/// Whether it begins with a brace.
bool is_json(std::string_view text);

/// Comments are allowed, and so is a byte-order mark of UTF-8 or UTF-16. Throws kBadInput.
nlohmann::json parse_json(std::string_view file);

/// The message of one of the JSON library's exceptions, as a user should see it.
std::string_view without_code(const std::exception& error);

/// The .tosa file that has this JSON form, which must be of 1.0 or later.
Bytes file_of_json(std::string_view text);

}  // namespace tosafuzz::tosa
