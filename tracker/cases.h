#pragma once

// The folders of a store's cases.

#include "tracker/store.h"

namespace tosafuzz::tracker {

/// Copies a case's folder into the store, with any notes in it, and adds the case to the fault. Returns false, and does
/// nothing, if the fault already has that case.
bool add_case(Store& store, Fault& fault, const results::KnownCase& added);

/// Returns a zip archive with the cases' folders. The first is `name`, and the others are its variants.
Bytes archive_of(const std::string& name, std::span<const results::KnownCase> cases);

}  // namespace tosafuzz::tracker
