#pragma once

#include <span>

#include "reports/run.h"

namespace tosafuzz::reports {

/// Whether a fault is new, known or fixed. Runs are identified by their index in the list given to statuses_of().
struct FaultStatus {
  enum class Label : uint8_t {
    kNew,    // The latest run of its program was the first to find the fault, or the first to see it back or worse.
    kKnown,  // Neither new nor fixed. A run that merely does not meet a fault proves nothing.
    kFixed,  // The fault's stored case was run again and agreed, and nothing like it has failed since.
  };
  Label label = Label::kKnown;
  /// The run in which the fault last became new or fixed.
  std::optional<size_t> since;
  /// Whether the fault had been fixed before it last became new.
  bool is_back = false;
  /// Whether it last became new by failing in a new way.
  bool is_worse = false;
  size_t first_run = 0;
  std::optional<size_t> last_failed;
  /// The number of failures in run `last_failed`, or 0 if only the fault's stored case failed.
  int64_t failures = 0;
  /// The number of runs of the fault's program since `last_failed`, or else since `first_run`.
  int64_t quiet_runs = 0;
};

/// How many faults became new, failed again, and became fixed in one run.
struct StatusCounts {
  int64_t found = 0;
  int64_t failing = 0;
  int64_t fixed = 0;
};

struct FaultStatuses {
  std::map<std::string, FaultStatus> faults;
  std::vector<StatusCounts> runs;
};

/// The program of each fault whose brief names its target.
std::map<std::string, std::string> programs_of(const std::map<std::string, nlohmann::json>& briefs);

/// `runs` must be ordered oldest first. A fault that is not in `program_of` is taken to concern every program.
FaultStatuses statuses_of(std::span<const Run> runs, const std::map<std::string, std::string>& program_of);

}  // namespace tosafuzz::reports
