#pragma once

#include <string>

#include "reports/regressions.h"

namespace tosafuzz::bench {

/// For a person: the machine, the timings, Vela's builds, the comparisons with their goals, and what was skipped.
std::string to_text(const reports::BenchRun& run);
std::string to_text(const reports::Regressions& found);

}  // namespace tosafuzz::bench
