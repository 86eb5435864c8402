#pragma once

#include "results/summary.h"

// Which shards a merge has: those that it was given twice, and those that it lacks.
namespace tosafuzz::results {

struct LoadedSummary {
  std::filesystem::path folder;
  Summary summary;
};

/// Drops each summary whose shards the others have too. Of two copies of a shard, the one that got further stays.
/// Returns the dropped folders that were no exact copies. Throws kBadInput if a shard would still count twice.
std::vector<std::string> drop_repeats(std::vector<LoadedSummary>& sources);

/// A line for each shard that is absent or unfinished. `shards` must be sorted by identity.
std::vector<std::string> missing_shards(const std::vector<Shard>& shards);

}  // namespace tosafuzz::results
