#pragma once

#include "results/summary.h"

// Finds the repeated and the missing shards among the inputs of a merge.
namespace tosafuzz::results {

struct LoadedSummary {
  std::filesystem::path folder;
  /// It has no findings, new variants or known faults, which would take too much memory for a thousand shards.
  Summary summary;
};

/// Drops each summary whose shards are all in other summaries. Of two copies of a shard, the one with more cases stays.
/// Returns the dropped folders that were not exact copies. Throws kBadInput if a shard would still count twice.
std::vector<std::string> drop_repeats(std::vector<LoadedSummary>& sources);

/// Returns a message for each shard that is absent or unfinished. `shards` must be sorted by identity.
std::vector<std::string> missing_shards(const std::vector<Shard>& shards);

}  // namespace tosafuzz::results
