#pragma once

#include "results/coverage.h"
#include "results/known.h"
#include "results/stored.h"
#include "results/timing.h"

// A summary.json: what one campaign did, or several that were merged.
namespace tosafuzz::results {

inline constexpr std::string_view kSummaryFile = "summary.json";
inline constexpr int64_t kMostShards = 100000;

using NamedCounts = std::map<std::string, int64_t>;

/// The cases whose results were compared after one stage of a target.
struct StageCounts {
  int64_t cases = 0;
  std::map<int64_t, int64_t> by_operators;  // From a number of operators to the number of cases with that many.
  NamedCounts stopped_because;

  /// The lower median.
  int64_t median_operators() const;
  void serialize(auto& archive) { archive(cases, by_operators, stopped_because); }
};

/// The counts of cases, which add up over shards. A new count needs a member and a line in for_each_count().
struct Counts {
  int64_t cases = 0;
  int64_t compared = 0;  // The cases that agreed or failed: all that were not skipped.
  NamedCounts skipped;   // By reason.
  NamedCounts failed;    // By kind.
  std::map<std::string, StageCounts> stages;

  int64_t failures() const;
};

/// Calls `visit` with each count's JSON key and with that count of each argument. Writing, reading, merging and
/// checkpoints all go through this list.
void for_each_count(const auto& visit, auto&... counts) {
  visit("cases", counts.cases...);
  visit("compared", counts.compared...);
  visit("skipped", counts.skipped...);
  visit("failed", counts.failed...);
  visit("stages", counts.stages...);
}

/// One run that went into a summary. A campaign without shards is shard 0 of 1.
struct Shard {
  std::string campaign;  // An id that all shards of one campaign share.
  uint64_t seed = 0;
  int64_t index = 0;  // As it was typed: 0 and `count` name the same shard.
  int64_t count = 1;
  int64_t cases = 0;
  /// A hash of every case's target, expected outputs and outcome, in order.
  std::string digest;
  bool interrupted = false;
  std::vector<std::string> targets;
  std::vector<std::string> releases;  // The release of each target, where it is known.
  /// A hash of the targets' folders, which may be all that tells two programs apart. Empty if the targets name none.
  std::string installation;

  /// Takes the folders out of `targets`, and sets `installation` if there were any.
  void hide_folders();
  /// The targets, followed by their installation if there is one.
  std::vector<std::string> programs() const;
  using Identity = std::tuple<std::string, int64_t, std::vector<std::string>>;
  Identity identity() const { return {campaign, index % count, programs()}; }
};

/// A campaign is a summary of one shard. All but `seconds` and `timing` is the same for any number of jobs.
struct Summary : Counts {
  std::vector<Shard> shards;
  std::vector<std::string> targets;
  double seconds = 0;
  bool probable_fails = false;  // Whether a probable finding fails the run.
  std::vector<triage::Finding> findings;
  std::vector<KnownResult> known;
  bool is_merged = false;
  /// For a merge: a line for each shard or file that is absent, unfinished or unreadable.
  std::vector<std::string> missing;
  /// For a merge: the folders that held an earlier state of a shard, and were not counted.
  std::vector<std::string> superseded;
  // These two are stored in files of their own, which parse_summary() does not read.
  Coverage coverage;
  Timing timing;

  /// Adds another summary. Its findings are only appended; Groups joins those of one cause.
  void merge(const Summary& other);
  bool interrupted() const;
  uint64_t seed() const;
  std::string digest() const;
};

void to_json(nlohmann::json& json, const Summary& summary);
/// Throws kBadInput.
Summary parse_summary(std::string_view text);
/// Reads a finding so that to_json() loses none of it. Throws kBadInput, also for a name that could not be a folder's.
triage::Finding stored_finding(const nlohmann::json& json);

/// Writes coverage.json, timing.json and, last, summary.json.
void save_summary(const std::filesystem::path& out, const Summary& summary);

/// A few lines about one campaign, for a person.
std::string to_text(const Summary& summary);

}  // namespace tosafuzz::results
