#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "fuzz/fuzz_case.h"
#include "results/summary.h"
#include "targets/build.h"
#include "targets/workers.h"

namespace tosafuzz::fuzz {

/// Shard I of N runs the cases whose numbers equal I modulo N, so shards may be numbered from 0 or from 1.
struct Shard {
  uint64_t index = 0;
  uint64_t count = 1;

  uint64_t number_at(uint64_t position) const { return position * count + index % count; }
};

struct Campaign {
  /// Cases are assigned to the targets round-robin.
  std::vector<targets::TargetPtr> targets;
  GeneratorOptions generator;
  /// The number of cases to run, over all shards. If it is unset, the campaign ends once `time` has passed.
  std::optional<int64_t> cases;
  std::chrono::duration<double> time{30};
  Shard shard;

  int jobs = 1;
  std::filesystem::path out;
  /// Whether to continue from the checkpoint in `out`, if there is one. `cases` and `time` include the earlier work.
  bool resume = false;
  /// The campaign ends early once its findings take more bytes than this, and then calls `out_of_room`.
  int64_t most_disk = int64_t{2} << 30;
  std::function<void()> out_of_room = [] {};
  /// Whether a probable finding fails the run. The summary records it for a merge.
  bool probable_fails = true;
  /// The text of a settings file that repeats this campaign. It is stored beside the checkpoint.
  std::string settings = "{}";
  /// Folders with the findings of earlier campaigns.
  std::vector<std::filesystem::path> known;
  /// The store whose faults are known, or empty. A shard may run before the store has been begun.
  std::filesystem::path store;
  /// The build of each target, or none at all.
  std::vector<targets::Build> builds;
  /// The build that was tested before the first target's, if it is still there, and its name.
  targets::TargetPtr last_good;
  std::string last_good_name;
  targets::WorkerLimits limits;
  /// Called after each case, with the counts and the seconds so far.
  std::function<void(const results::Summary&)> progress = [](const results::Summary&) {};
  /// Once this returns true, the cases in progress are dropped and left for a resume.
  std::function<bool()> interrupted = [] { return false; };

  /// Returns the index in `targets` for the shard's case at `position`.
  size_t target_index(uint64_t position) const { return position % targets.size(); }
};

/// Runs a campaign, and writes summary.json, coverage.json, timing.json and findings/ into `out`. Earlier results there
/// are set aside. Throws kBadInput if another campaign is using `out`, if a foreign file would be overwritten, or if
/// the campaign to resume had other settings or has lost its checkpoint.
results::Summary run_campaign(const Campaign& campaign);

/// Returns the builds of the campaign in `out`. They hold paths, so only that campaign's private folder has them.
std::vector<targets::Build> builds_in(const std::filesystem::path& out);

std::filesystem::path settings_file_in(const std::filesystem::path& out);

}  // namespace tosafuzz::fuzz
