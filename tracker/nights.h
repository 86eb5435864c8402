#pragma once

// Adds the results of campaigns to a store.

#include "tracker/store.h"

namespace tosafuzz::tracker {

/// Adds a campaign or a merge whose files are in `folder`, and gives the faults in `summary` their ids and marks. A
/// finding that the store turns out to have, as from another writer, moves to the known faults. Adding a run again
/// changes nothing, and gives the same summary.
void add_night(Store& store, results::Summary& summary, const std::filesystem::path& folder);

/// Gives the known faults in `summary` their ids and marks, and adds the run to the history. The findings must have
/// ids.
void record_run(Store& store, results::Summary& summary, const std::filesystem::path& folder);

/// Returns the fault that has the first of the cases, or that `group` belongs to; or null. It considers only the faults
/// that `may_be` accepts.
Fault* fault_of(Store& store, const triage::Finding& group, std::span<const results::KnownCase> cases,
                const std::function<bool(const Fault&)>& may_be);

/// Returns the fault of this name if only a history tells of it, or else a new one.
Fault& fault_to_fill(Store& store, const std::string& name);

}  // namespace tosafuzz::tracker
