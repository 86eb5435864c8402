#include "fuzz/settings.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/error.h"
#include "formats/json.h"

namespace tosafuzz::fuzz {

Settings parse_settings(std::string_view text) {
  const nlohmann::json json = formats::parse_json(text);
  if (!json.is_object()) fail(ErrorKind::kBadInput, R"(it must hold one JSON object, such as {{"time": "8h"}})");
  Settings settings;
  for (const auto& [key, given] : json.items()) {
    std::string name = key.substr(std::min(key.find_first_not_of('-'), key.size()));
    std::ranges::replace(name, '_', '-');
    if (name == "targets") name = "target";
    if (settings.contains(name)) fail(ErrorKind::kBadInput, "'{}' is given twice", name);
    std::vector<std::string>& values = settings[name];
    for (const nlohmann::json& value : given.is_array() ? given : nlohmann::json::array({given})) {
      if (value.is_structured() || value.is_null()) {
        fail(ErrorKind::kBadInput, "\"{}\" must be a string, a number, true, false, or a list of those", key);
      }
      values.push_back(value.is_string() ? value.get<std::string>() : value.dump());
    }
  }
  return settings;
}

std::string print_settings(const Settings& settings) { return formats::json_text(settings); }

}  // namespace tosafuzz::fuzz
