#pragma once

#include <exception>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

// JSON, whatever it holds. In text that is written, bytes that are not UTF-8 become U+FFFD.
namespace tosafuzz::formats {

/// Comments are allowed, and so is a byte-order mark of UTF-8 or UTF-16. Throws kBadInput.
nlohmann::json parse_json(std::string_view file);

/// The message of one of the JSON library's exceptions, as a user should see it.
std::string_view without_code(const std::exception& error);

/// Throws kBadInput, naming `key`, unless it is a list of strings.
std::vector<std::string> strings_in(const nlohmann::json& list, std::string_view key);

/// Whether JSON can hold the text as it is.
bool is_utf8(const std::string& text);

/// As people read it.
std::string json_text(const nlohmann::json& json);
/// On one line.
std::string compact_text(const nlohmann::json& json);

}  // namespace tosafuzz::formats
