#include "formats/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/encoding.h"
#include "formats/limits.h"

namespace tosafuzz::formats {
namespace {

using Json = nlohmann::json;

/// The position of the last character of the string or comment that begins at `i`, or else `i`.
size_t end_of_passage(std::string_view text, size_t i) {
  const std::string_view rest = text.substr(i);
  if (rest.starts_with("//")) return std::min(text.find_first_of("\r\n", i), text.size());
  if (rest.starts_with("/*")) return std::min(text.find("*/", i + 2), text.size()) + 1;
  if (text[i] != '"') return i;
  for (++i; i < text.size() && text[i] != '"';) i += text[i] == '\\' ? 2 : 1;
  return i;
}

/// The library copies and compares values by recursion.
void check_depth(std::string_view text) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"' || text[i] == '/') {
      i = end_of_passage(text, i);
    } else if (text[i] == ']' || text[i] == '}') {
      depth = std::max(depth - 1, 0);
    } else if (text[i] == '[' || text[i] == '{') {
      check_limit(Limit::kNesting, ++depth, ErrorKind::kBadInput, "the JSON is nested deeper");
    }
  }
}

}  // namespace

Json parse_json(std::string_view file) {
  const std::string text = to_utf8(file);
  if (text.empty()) fail(ErrorKind::kBadInput, "the file is empty");
  // The library takes it for the end of the text.
  if (const size_t zero = text.find('\0'); zero != std::string::npos) {
    fail(ErrorKind::kBadInput, "not valid JSON: byte {} is zero; save the file as UTF-8", zero);
  }
  check_depth(text);
  try {
    return Json::parse(text, nullptr, true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    fail(ErrorKind::kBadInput, "not valid JSON: {}", without_code(error));
  }
}

std::string_view without_code(const std::exception& error) {
  const std::string_view text = error.what();
  return text.substr(text.find(' ') + 1, 200);
}

std::vector<std::string> strings_in(const Json& list, std::string_view key) {
  if (!list.is_array() || !std::ranges::all_of(list, &Json::is_string)) {
    fail(ErrorKind::kBadInput, "\"{}\" must be a list of strings", key);
  }
  return list.get<std::vector<std::string>>();
}

bool is_utf8(const std::string& text) { return Json::parse(compact_text(text)) == text; }

std::string json_text(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

std::string compact_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string to_cbor(const Json& json) {
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

Json from_cbor(const std::string& bytes) { return Json::from_cbor(bytes); }

}  // namespace tosafuzz::formats
