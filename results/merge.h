#pragma once

#include <span>

#include "results/summary.h"

namespace tosafuzz::results {

/// Merges the summaries at or below the paths into `out`, with their findings and coverage, and returns the new
/// summary. The order of the paths does not matter, and a shard that is there twice counts once. What is absent,
/// unfinished or unreadable is listed in it. Throws kBadInput if there is nothing to merge. Unless
/// `probable_fails` says otherwise, a probable finding fails if it does in any of the runs. A finding of an earlier
/// merge in `out` is set aside, unless the new one has the same cases.
Summary merge(std::span<const std::filesystem::path> paths, const std::filesystem::path& out,
              std::optional<bool> probable_fails = {});

/// Throws kBadInput if `out` holds a campaign's own results, as merge() does.
void refuse_campaign_folder(const std::filesystem::path& out);

}  // namespace tosafuzz::results
