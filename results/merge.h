#pragma once

#include <span>

#include "results/summary.h"

namespace tosafuzz::results {

/// Merges the summaries at or below `paths`, with their findings and coverage, into `out`. The order of the paths does
/// not matter, and a repeated shard counts once. The result lists what is absent, unfinished or unreadable. By default,
/// `probable_fails` is true if it is in any of the runs. A finding of an earlier merge in `out` is set aside unless the
/// new merge has the same cases or, with `keeps_earlier`, has no finding of that name. Throws kBadInput if there is
/// nothing to merge.
Summary merge(std::span<const std::filesystem::path> paths, const std::filesystem::path& out,
              std::optional<bool> probable_fails = {}, bool keeps_earlier = false);

/// Throws kBadInput if `out` holds a campaign's own results. merge() makes the same check.
void refuse_campaign_folder(const std::filesystem::path& out);

}  // namespace tosafuzz::results
