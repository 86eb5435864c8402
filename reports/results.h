#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "triage/finding.h"

// A summary.json, of one campaign or of several that were merged.
namespace tosafuzz::reports {

inline constexpr int kSummaryFormat = 1;
inline constexpr int64_t kMostShards = 100000;

using Counts = std::map<std::string, int64_t>;

/// The cases whose results were compared after one stage.
struct StageCounts {
  int64_t cases = 0;
  std::map<int64_t, int64_t> by_operators;  // Operators besides constants, to cases.
  Counts stopped_because;

  /// The lower median.
  int64_t median_operators() const;
};

/// As a summary has them.
nlohmann::json stages_json(const std::map<std::string, StageCounts>& stages);

/// One run that went into a summary. A campaign without shards is shard 0 of 1.
struct ShardResult {
  std::string campaign;  // The same for all shards of one.
  uint64_t seed = 0;
  int64_t index = 0;  // As it was typed: 0 and `count` name the same shard.
  int64_t count = 1;
  int64_t cases = 0;
  std::string digest;
  bool interrupted = false;
  std::vector<std::string> targets;
  /// Of each target, where it is known.
  std::vector<std::string> releases;

  /// A hash of the targets' folders, which may be all that tells two programs apart. Empty if they name none.
  std::string installation;

  /// Takes the folders out of `targets`, and sets `installation` if there were any.
  void hide_folders();
  /// The targets, and their installation if there is one.
  std::vector<std::string> programs() const;
  using Identity = std::tuple<std::string, int64_t, std::vector<std::string>>;
  Identity identity() const { return {campaign, index % count, programs()}; }
};

void to_json(nlohmann::json& json, const ShardResult& shard);

/// A finding as it is stored. `head` is what tosafuzz reads of it.
struct StoredFinding {
  triage::Finding head;
  nlohmann::json json;
};

/// Throws kBadInput, also for a name that could not be a folder's.
StoredFinding stored_finding(nlohmann::json json);

struct KnownResult {
  std::string name;
  std::string status;
  int64_t count = 0;
};

struct Results {
  std::vector<ShardResult> shards;
  std::vector<std::string> targets;
  int64_t cases = 0;
  int64_t compared = 0;
  double seconds = 0;
  Counts skipped;
  Counts failed;
  std::map<std::string, StageCounts> stages;
  std::vector<StoredFinding> findings;
  std::vector<KnownResult> known;
  /// For a merged summary: each shard that is absent or unfinished, in words.
  std::vector<std::string> missing;
  /// The folders that held an earlier state of a shard, and were not counted.
  std::vector<std::string> superseded;
  bool is_merged = false;
  /// Whether a probable finding fails the run.
  bool probable_fails = true;
};

/// Throws kBadInput.
Results parse_results(std::string_view text);

}  // namespace tosafuzz::reports
