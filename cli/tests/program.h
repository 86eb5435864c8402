#pragma once

#include <nlohmann/json.hpp>

#include "testing/testing.h"

namespace tosafuzz::test {

struct Finished {
  int status;
  std::string out;
  std::string err;
  int64_t peak_bytes;  // Of resident memory.

  nlohmann::json json() const { return nlohmann::json::parse(out); }
};

/// Runs the program in `folder`. The arguments, and what comes `before` its name, are written as for a shell.
Finished run_in(const TempFolder& folder, const std::string& arguments, const std::string& before = {});

}  // namespace tosafuzz::test
