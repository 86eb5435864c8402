#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

// A campaign's settings file: the options of `fuzz` as one JSON object.
namespace tosafuzz::fuzz {

/// Maps an option's name, without leading dashes, to its values as they would be typed. A flag has "true" or "false".
using Settings = std::map<std::string, std::vector<std::string>>;

/// Parses a settings file, without checking that its options exist. Throws kBadInput.
Settings parse_settings(std::string_view text);
std::string print_settings(const Settings& settings);

}  // namespace tosafuzz::fuzz
