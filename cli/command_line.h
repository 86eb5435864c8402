#pragma once

#include <string>
#include <vector>

#include "cli/report.h"

namespace tosafuzz::cli {

struct Answer {
  Report report;
  bool wants_json = false;
};

/// Runs the command that `words` spell. It may fork and catch signals, so it needs a process of its own, with one
/// thread. `program` is how findings tell the user to call tosafuzz.
Answer execute(const std::string& program, const std::vector<std::string>& words);

}  // namespace tosafuzz::cli
