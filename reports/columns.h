#pragma once

#include <string>
#include <vector>

namespace tosafuzz::reports {

using Cells = std::vector<std::string>;

/// Formats a table for a terminal, after an empty line. `alignment` has '<' or '>' for each column. A table of nothing
/// but its heading is left out.
std::string aligned(const std::vector<Cells>& rows, std::string_view alignment);

}  // namespace tosafuzz::reports
