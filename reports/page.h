#pragma once

#include <string>
#include <string_view>

namespace tosafuzz::reports {

/// Returns the dashboard as one HTML file: the parts in site/, Chart.js, and `json` for the scripts to show.
std::string page_with(std::string_view json);

}  // namespace tosafuzz::reports
