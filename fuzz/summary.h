#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "fuzz/coverage.h"
#include "fuzz/known.h"
#include "reports/results.h"

namespace tosafuzz::fuzz {

using reports::Counts;
using reports::StageCounts;

/// Shard I of N has the cases whose numbers leave the same remainder as I. So shards may be numbered from 0 or from 1.
struct Shard {
  uint64_t index = 0;
  uint64_t count = 1;

  uint64_t number_at(uint64_t position) const { return position * count + index % count; }
};

/// Where the workers' time went, in seconds.
struct Timing {
  double total = 0;
  /// On cases that counted for a known fault, and on checking that those still fail.
  double known = 0;
  std::vector<double> reductions;
  /// For each new group, the total when it was first met.
  std::map<std::string, double> first_seen;
  /// Processor time for making, running and comparing cases, without what follows a failure: that of the workers, and
  /// that of the programs under test.
  double worker_cpu = 0;
  double tool_cpu = 0;
  /// That of the campaign's own process, without the storing of findings.
  double campaign_cpu = 0;

  double median_reduction() const;
};

void to_json(nlohmann::json& json, const Timing& timing);

/// What a campaign did. All but `seconds` and `timing` is the same for any number of jobs.
struct Summary {
  uint64_t seed = 0;
  Shard shard;
  /// The same for all shards of one campaign.
  std::string campaign;
  std::string fail_on = "probable";
  std::vector<std::string> targets;
  std::vector<std::string> releases;  // Of each, where it is known.
  int64_t cases = 0;
  /// Those that agreed or failed: every case that was not skipped.
  int64_t compared = 0;
  int64_t failures = 0;
  double seconds = 0;
  bool interrupted = false;
  /// It was interrupted because its findings took too much of the disk.
  bool out_of_room = false;
  Counts skipped;
  Counts failed;  // By kind.
  std::map<std::string, StageCounts> stages;
  /// A hash of every case's target, expected outputs and outcome, in order.
  uint64_t digest = 0;
  std::vector<triage::Finding> findings;
  std::vector<KnownFault> known;
  /// By Coverage::name_for().
  std::map<std::string, Reaches> coverage;
  Timing timing;
};

void to_json(nlohmann::json& json, const Summary& summary);

/// With the names of all that was never reached. The summary has the counts alone.
nlohmann::json coverage_json(const Summary& summary, bool with_chains = true);

/// A few lines for a person.
std::string to_text(const Summary& summary);

}  // namespace tosafuzz::fuzz
