#pragma once

// What a user can change about the faults in a store. Ids, marks and history last through all of it.

#include "tracker/store.h"

namespace tosafuzz::tracker {

/// The old name stays as an alias. Throws kBadInput if the name is illegal, or another fault has it.
void rename_fault(Store& store, Fault& fault, const std::string& name);

/// Makes `other` part of `fault`, with its cases, names, mark and history. Its id then leads to `fault`, and its folder
/// stays, so that links to it keep working.
void merge_faults(Store& store, Fault& fault, Fault& other);

/// Moves the cases with these folder names from variants/ to a new fault, which it returns. Their old folders are added
/// to `obsolete`, for the caller to remove after the commit. Throws kBadInput if the fault has no such variant.
Fault& split_fault(Store& store, Fault& fault, std::span<const std::string> variants,
                   std::vector<std::filesystem::path>& obsolete);

}  // namespace tosafuzz::tracker
