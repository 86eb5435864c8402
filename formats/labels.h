#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace tosafuzz::formats {

/// Reads class numbers as people and spreadsheets write them: one to a line or all on one line, with or without a
/// heading, quotes and comments. Throws kBadInput.
std::vector<int64_t> parse_labels(std::string_view file);

}  // namespace tosafuzz::formats
