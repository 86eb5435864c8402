#pragma once

#include <span>

#include "reports/run.h"

// Whether a fault is new, known or fixed.
namespace tosafuzz::reports {

/// Runs are named by their place in the list.
struct FaultStatus {
  enum class Label : uint8_t {
    kNew,    // The latest run of its program was the first to find it, or the first to fail on it since it was fixed.
    kKnown,  // Neither of the others. A run that merely does not meet a fault proves nothing.
    kFixed,  // Its stored case was run again and agreed, and nothing like it has failed since.
  };
  Label label = Label::kKnown;
  /// The run in which it last became new or fixed.
  std::optional<size_t> since;
  /// It was fixed before it last became new.
  bool is_back = false;
  size_t first_run = 0;
  std::optional<size_t> last_failed;
  /// The failures in that run. There are none if only its stored case failed.
  int64_t failures = 0;
  /// The runs of its program since then.
  int64_t quiet_runs = 0;
};

/// How many faults became new, failed again, and became fixed in one run.
struct Movement {
  int64_t found = 0;
  int64_t failing = 0;
  int64_t fixed = 0;
};

struct FaultStatuses {
  std::map<std::string, FaultStatus> faults;
  std::vector<Movement> runs;
};

/// The oldest run comes first. A fault that is not in `program_of` counts as of every program.
FaultStatuses statuses_of(std::span<const Run> runs, const std::map<std::string, std::string>& program_of);

}  // namespace tosafuzz::reports
