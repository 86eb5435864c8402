#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "triage/finding.h"

namespace tosafuzz::fuzz {

inline constexpr int kSummaryFormat = 1;

using Counts = std::map<std::string, int64_t>;

/// The cases whose results were compared after one stage.
struct StageCounts {
  int64_t cases = 0;
  std::map<int64_t, int64_t> by_operators;  // Operators besides constants, to cases.
  Counts stopped_because;

  /// The lower median.
  int64_t median_operators() const;
};

/// What a campaign did. All but `seconds` is the same for any number of jobs.
struct Summary {
  uint64_t seed = 0;
  std::vector<std::string> targets;
  int64_t cases = 0;
  /// Those that agreed or failed: every case that was not skipped.
  int64_t compared = 0;
  int64_t failures = 0;
  double seconds = 0;
  bool interrupted = false;
  Counts skipped;
  std::map<std::string, StageCounts> stages;
  /// A hash of every case's target, expected outputs and outcome, in order.
  uint64_t digest = 0;
  std::vector<triage::Finding> findings;
};

void to_json(nlohmann::json& json, const Summary& summary);

/// A few lines for a person.
std::string to_text(const Summary& summary);

}  // namespace tosafuzz::fuzz
