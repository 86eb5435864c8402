#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tosafuzz::formats {

/// Reads class numbers as people and spreadsheets write them: all on one line, or one in each row of a table, with or
/// without headings, quotes and comments. If a column holds the names of `files`, with or without their folders and
/// endings, the labels come in the order of `files`. Throws kBadInput.
std::vector<int64_t> parse_labels(std::string_view file, std::span<const std::string> files = {});

}  // namespace tosafuzz::formats
