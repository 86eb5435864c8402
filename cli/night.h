#pragma once

// What `fuzz`, `report` and `replay` do with a store.

#include "cli/commands.h"
#include "fuzz/campaign.h"
#include "reports/checks.h"
#include "tracker/store.h"

namespace tosafuzz::cli {

/// Throws kBadInput unless there is no --label, or one for each of `count` targets.
void check_labels(const Arguments& arguments, size_t count);

/// Gives the campaign its builds and, with --store, its known faults, the last good build and, unless the user chose
/// one, a seed that the store has not used.
void prepare_night(const Arguments& arguments, fuzz::Campaign& campaign);

/// Throws kBadInput if --out is the store's own folder.
void check_out_is_not_store(const Arguments& arguments, const std::filesystem::path& out);

/// Adds the results in `out` to the open store, commits, and rewrites their summary with the faults' ids.
void finish_night(tracker::Store& store, results::Summary& summary, const std::filesystem::path& out);

/// What the dashboard in `out` shows of the summary's known faults: their marks, and links to their folders.
reports::FaultRecords records_of(const Arguments& arguments, const results::Summary& summary,
                                 const std::filesystem::path& out);

}  // namespace tosafuzz::cli
