#pragma once

#include "tracker/store.h"

namespace tosafuzz::tracker {

/// Takes in what a user kept before the store: folders as --known takes them, with the runs of the campaigns there, and
/// history files. Nothing that is taken in counts as new, and taking it in again changes nothing. `out` is as for
/// results::read_known().
void import_all(Store& store, std::span<const std::filesystem::path> paths, const std::filesystem::path& out = {});

}  // namespace tosafuzz::tracker
