#pragma once

#include <optional>

#include "results/summary.h"

// A campaign or a merge, as the history keeps it.
namespace tosafuzz::reports {

/// So many faults have pictures on a page.
inline constexpr size_t kMostFaultViews = 300;

/// What a run showed of a fault.
enum class Evidence : uint8_t {
  kFound,       // It is among the run's findings.
  kFails,       // It was given as known, and its case or another like it failed.
  kPasses,      // It was given as known, its case agreed, and nothing like it failed.
  kNotChecked,  // It was given as known, and its case did not run.
};

/// "found", "fails", "passes" or "not_checked"
std::string_view name_of(Evidence evidence);
/// Throws kBadInput.
Evidence evidence_named(std::string_view name);

struct Sighting {
  std::string fault;
  Evidence evidence = Evidence::kFound;
  int64_t failures = 0;
};

struct Run {
  /// The same only for the very same results.
  std::string fingerprint;
  /// The same for every state of the same campaigns, whichever of their shards are there.
  std::string campaigns;
  std::string ended;  // UTC, as 2026-12-29T06:39:07Z.
  int64_t cases = 0;
  int64_t compared = 0;
  double seconds = 0;
  bool is_complete = true;
  /// The names of its targets, without their options.
  std::vector<std::string> programs;
  /// For the page: `targets`, `seed`, `shards`, `worker_seconds`, `skipped`, `failed`, `sizes` and `missing`.
  nlohmann::json details;
  /// By program and kind: `reached` and `possible`.
  nlohmann::json coverage;
  std::vector<Sighting> sightings;
};

/// A run, with what the history keeps only for the latest that has it.
struct FullRun {
  Run run;
  /// By the name of a fault. See view.h.
  std::map<std::string, nlohmann::json> briefs, views;
  /// By program and kind: `all` and `never`, for the type rows and the NPU modes.
  nlohmann::json coverage_lists;
};

/// Makes the run of a summary whose findings are in `folder`. Throws kBadInput.
FullRun full_run(const results::Summary& summary, const std::filesystem::path& folder);

}  // namespace tosafuzz::reports
