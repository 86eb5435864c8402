#pragma once

#include "results/coverage.h"
#include "results/known.h"
#include "results/stored.h"
#include "results/timing.h"

// The contents of summary.json: the results of one campaign, or of several that were merged.
namespace tosafuzz::results {

inline constexpr std::string_view kSummaryFile = "summary.json";
inline constexpr int64_t kMostShards = 100000;

using NamedCounts = std::map<std::string, int64_t>;

/// The cases whose results were compared after one stage of a target.
struct StageCounts {
  int64_t cases = 0;
  std::map<int64_t, int64_t> by_operators;  // From a number of operators to the number of cases with that many.
  NamedCounts stopped_because;

  /// Returns the lower median of the cases' operator counts.
  int64_t median_operators() const;
  void serialize(auto& archive) { archive(cases, by_operators, stopped_because); }
};

/// The counts of cases, which add up over shards. A new count needs a member and a line in for_each_count().
struct Counts {
  int64_t cases = 0;
  int64_t compared = 0;  // The cases that agreed or failed: all that were not skipped.
  NamedCounts skipped;   // By reason.
  NamedCounts failed;    // By kind of failure.
  std::map<std::string, StageCounts> stages;

  int64_t failures() const;
};

/// Calls `visit(key, counts.member...)` for each count. JSON, merging and checkpoints all rely on this one list.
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
  int64_t index = 0;  // As the user typed it: 0 and `count` name the same shard.
  int64_t count = 1;
  int64_t cases = 0;
  /// A hash of every case's target, expected outputs and outcome, in order.
  std::string digest;
  bool interrupted = false;
  std::vector<std::string> targets;
  std::vector<std::string> releases;  // The release of each target, where it is known.
  /// A hash of the targets' paths, which may be all that tells two programs apart. Empty if the targets have no paths.
  std::string installation;

  /// The name of each target's build, if the campaign had a store or a label.
  std::vector<std::string> builds;

  /// Removes the folder paths from `targets`, and sets `installation` if there were any.
  void hide_folders();
  /// Returns `targets`, followed by `installation` if that is set.
  std::vector<std::string> programs() const;
  using Identity = std::tuple<std::string, int64_t, std::vector<std::string>>;
  Identity identity() const { return {campaign, index % count, programs()}; }
};

/// A campaign is a summary of one shard. Only `seconds` and `timing` depend on the number of jobs.
struct Summary : Counts {
  std::vector<Shard> shards;
  std::vector<std::string> targets;
  double seconds = 0;
  bool probable_fails = false;  // Whether a probable finding fails the run.
  std::vector<triage::Finding> findings;
  std::vector<KnownResult> known;
  /// For each known fault that showed something new, a finding of the fault's name whose cases are its new variants.
  std::vector<triage::Finding> new_variants;
  bool is_merged = false;
  /// For a merge: a line for each shard or file that is absent, unfinished or unreadable.
  std::vector<std::string> missing;
  /// For a merge: the folders that held an earlier state of a shard, and were not counted.
  std::vector<std::string> superseded;
  // Coverage and timing are stored in files of their own, which parse_summary() does not read.
  Coverage coverage;
  Timing timing;

  /// Adds another summary, apart from its findings and new variants, which Groups joins.
  void merge(const Summary& other);
  bool interrupted() const;
  uint64_t seed() const;
  std::string digest() const;
};

void to_json(nlohmann::json& json, const Summary& summary);
/// Throws kBadInput.
Summary parse_summary(std::string_view text);
/// Reads the summary.json in a folder. Throws kBadInput.
Summary load_summary(const std::filesystem::path& folder);

/// Parses a finding so that to_json() loses none of it. Throws kBadInput, also if its name is not a valid folder name.
triage::Finding stored_finding(const nlohmann::json& json);

/// Writes coverage.json, timing.json and, last, summary.json.
void save_summary(const std::filesystem::path& out, const Summary& summary);

/// Such as "#7 u55-cast-narrowing", or the name alone if `id` is 0.
std::string with_id(int64_t id, const std::string& name);

/// The finding's kind and certainty, and what is known of its flakiness and origin.
std::string verdict_on(const triage::Finding& finding);

/// Returns the few lines that `fuzz` prints about one campaign.
std::string to_text(const Summary& summary);

}  // namespace tosafuzz::results
