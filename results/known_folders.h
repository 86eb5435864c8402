#pragma once

// Reads known faults from the folders of earlier campaigns and from corpora.

#include "results/known.h"

namespace tosafuzz::results {

/// Reads the findings at or below `paths`, and brings them up to date with what the campaigns there have shown. For a
/// campaign's folder, or a path within `out`/findings, it also reads what earlier campaigns had at that path before
/// they were set aside. Findings of one name become one fault. Throws kBadInput.
std::vector<KnownFault> read_known(std::span<const std::filesystem::path> paths, const std::filesystem::path& out = {});

/// Returns the folders of the campaigns and merges that read_known() takes into account, the oldest first.
std::vector<std::filesystem::path> campaigns_at(std::span<const std::filesystem::path> paths,
                                                const std::filesystem::path& out = {});

/// Reads the folder's known.json, or returns an empty object if there is none. The file holds each known fault's
/// dashboard view by name, since a merge does not have the faults' folders. Throws kBadInput.
nlohmann::json load_known_views(const std::filesystem::path& folder);

/// Writes the folder's known.json, or removes it if `views` is empty.
void save_known_views(const std::filesystem::path& folder, const nlohmann::json& views);

}  // namespace tosafuzz::results
