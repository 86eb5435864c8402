#pragma once

#include <span>

#include "reports/history.h"

namespace tosafuzz::reports {

inline constexpr std::string_view kDashboardFile = "index.html";
inline constexpr int kDashboardFormat = 1;
/// A page lists so many, and counts the rest.
inline constexpr size_t kMostFaultsListed = 2000;

/// All that the page shows. `here` is the run whose findings' folders lie beside it, if any.
nlohmann::json dashboard_data(const History& history, const Run* here);

struct Additions {
  int64_t runs = 0;
  int64_t benches = 0;
};

/// Adds the run, if any, and the benchmarks to the history, and writes the site into `out`. Without a file for the
/// history, the site shows only these. Throws kBadInput, and then that file is as it was.
Additions write_dashboard(const std::filesystem::path& out, const FullRun* run, std::span<const BenchRun> benches = {},
                          const std::optional<std::filesystem::path>& history_file = {});

}  // namespace tosafuzz::reports
