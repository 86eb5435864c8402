#pragma once

#include <string>
#include <string_view>

namespace tosafuzz::reports {

/// The whole site as one file: the parts in site/, Chart.js, and `json` for the scripts to show.
std::string page_with(std::string_view json);

}  // namespace tosafuzz::reports
