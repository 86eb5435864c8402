#pragma once

#include <span>

#include "reports/history.h"

namespace tosafuzz::reports {

inline constexpr std::string_view kDashboardFile = "index.html";
inline constexpr int kDashboardFormat = 1;
/// The dashboard lists at most this many faults, and only counts the rest.
inline constexpr size_t kMostFaultsListed = 2000;

/// What the dashboard shows of a fault, besides its history.
struct FaultRecord {
  /// Only a store sets the id, and then `is_fixed` overrules the history.
  int64_t id = 0;
  bool is_fixed = false;
  std::string name;
  std::vector<std::string> aliases;
  results::Mark mark;
  /// The folder of its bug report, relative to the page, or empty.
  std::filesystem::path folder;
  int64_t cases = 0;
};

/// By the fault's key in the history.
using FaultRecords = std::map<std::string, FaultRecord>;

/// Returns all the data that the dashboard shows. `here` is the run that is reported with the page, or null. A fault
/// whose record has no folder gets the one of its name in findings/ within `out`, if that exists.
nlohmann::json dashboard_data(const History& history, const Run* here, const FaultRecords& records = {},
                              const std::filesystem::path& out = {});

/// Writes the page into `out`.
void write_page(const std::filesystem::path& out, nlohmann::json data, bool has_history);

struct Additions {
  int64_t runs = 0;
  int64_t benches = 0;
};

/// Adds `run`, if not null, and `benches` to the history, and writes the dashboard into `out`. Without `history_file`,
/// it shows only those. Throws kBadInput, and then leaves the history file unchanged.
Additions write_dashboard(const std::filesystem::path& out, const FullRun* run, std::span<const BenchRun> benches = {},
                          const std::optional<std::filesystem::path>& history_file = {},
                          const FaultRecords& records = {});

}  // namespace tosafuzz::reports
