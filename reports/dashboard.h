#pragma once

#include <span>

#include "reports/history.h"

namespace tosafuzz::reports {

inline constexpr std::string_view kDashboardFile = "index.html";
inline constexpr int kDashboardFormat = 1;
/// The dashboard lists at most this many faults, and only counts the rest.
inline constexpr size_t kMostFaultsListed = 2000;

/// Returns all the data that the dashboard shows. `here` is the run whose findings lie beside the page, or null.
nlohmann::json dashboard_data(const History& history, const Run* here);

struct Additions {
  int64_t runs = 0;
  int64_t benches = 0;
};

/// Adds `run`, if not null, and `benches` to the history, and writes the dashboard into `out`. Without `history_file`,
/// it shows only those. Throws kBadInput, and then leaves the history file unchanged.
Additions write_dashboard(const std::filesystem::path& out, const FullRun* run, std::span<const BenchRun> benches = {},
                          const std::optional<std::filesystem::path>& history_file = {});

}  // namespace tosafuzz::reports
