#include "formats/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/encoding.h"
#include "formats/limits.h"

namespace tosafuzz::formats {
namespace {

using Json = nlohmann::json;

/// The library parses and destroys values without recursion, but it copies, compares and prints them by recursion.
void check_depth(const Json& value, int depth) {
  if (!value.is_structured()) return;
  check_limit(Limit::kNesting, depth, ErrorKind::kBadInput, "the JSON is nested deeper");
  for (const Json& item : value) check_depth(item, depth + 1);
}

}  // namespace

Json parse_json(std::string_view file) {
  const std::string text = to_utf8(file);
  if (text.empty()) fail(ErrorKind::kBadInput, "the file is empty");
  // The library takes it for the end of the text.
  if (const size_t zero = text.find('\0'); zero != std::string::npos) {
    fail(ErrorKind::kBadInput, "not valid JSON: byte {} is zero; save the file as UTF-8", zero);
  }
  try {
    Json json = Json::parse(text, nullptr, true, /*ignore_comments=*/true);
    check_depth(json, 1);
    return json;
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

}  // namespace tosafuzz::formats
