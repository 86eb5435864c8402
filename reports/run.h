#pragma once

#include "results/summary.h"

// A campaign or a merge, as the history keeps it.
namespace tosafuzz::reports {

/// At most this many faults have pictures in the dashboard.
inline constexpr size_t kMostFaultViews = 300;

/// What a run showed of a fault.
enum class Evidence : uint8_t {
  kFound,       // The fault is among the run's findings.
  kBack,        // The fault was given as known, and a case that had been fixed failed.
  kWorse,       // The fault was given as known, and a case failed in a new way.
  kFails,       // The fault was given as known, and its case or another like it failed.
  kPasses,      // The fault was given as known, its case agreed, and nothing like it failed.
  kNotChecked,  // The fault was given as known, and its case did not run.
};

std::string_view name_of(Evidence evidence);
/// Parses "found", "back", "worse", "fails", "passes" or "not_checked". Throws kBadInput.
Evidence evidence_named(std::string_view name);

struct Sighting {
  std::string fault;
  Evidence evidence = Evidence::kFound;
  int64_t failures = 0;
};

struct Run {
  /// A hash that two runs share only if they have the very same results.
  std::string fingerprint;
  /// A hash of the run's campaigns, which does not depend on their progress or on which shards are present.
  std::string campaigns;
  std::string ended;  // UTC, as 2026-12-29T06:39:07Z.
  int64_t cases = 0;
  int64_t compared = 0;
  double seconds = 0;
  bool is_complete = true;
  /// The names of the run's targets, without their options.
  std::vector<std::string> programs;
  /// For display: `targets`, `releases`, `seed`, `shards`, `worker_seconds`, `skipped`, `failed`, `sizes`, `missing`.
  nlohmann::json details;
  /// The `reached` and `possible` counts, by program and kind of coverage.
  nlohmann::json coverage;
  std::vector<Sighting> sightings;
};

/// A run, plus the bulky data of which the history keeps only the latest for each fault or program.
struct FullRun {
  Run run;
  /// The results of brief_of() and fault_view_of() (fault_view.h), keyed by fault.
  std::map<std::string, nlohmann::json> briefs, views;
  /// The `all` and `never` lists of type rows, NPU modes and source lines, by program and kind of coverage.
  nlohmann::json coverage_lists;
};

/// Run::campaigns for a summary.
std::string campaigns_of(const results::Summary& summary);

/// How a store's history names the fault with this id.
inline std::string key_for_id(int64_t id) { return "#" + std::to_string(id); }

enum class FaultKeys : uint8_t { kNames, kIds };

/// Builds the run for a summary whose findings are in `folder`. Throws kBadInput.
FullRun full_run(const results::Summary& summary, const std::filesystem::path& folder,
                 FaultKeys keys = FaultKeys::kNames);

}  // namespace tosafuzz::reports
