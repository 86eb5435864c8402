#pragma once

#include "reports/results.h"

namespace tosafuzz::reports {

/// A group as one campaign found it, and the cases in its folder: its own, and then its variants.
struct FoundGroup {
  StoredFinding group;
  std::vector<std::pair<StoredFinding, std::filesystem::path>> cases;
};

/// Throws kBadInput unless the folder has them all.
FoundGroup load_group(StoredFinding group, const std::filesystem::path& folder);

/// Joins the groups that one campaign would have joined, and writes each into a folder in `staging`. The commonest
/// comes first.
std::vector<StoredFinding> regroup(std::vector<FoundGroup> found, const std::filesystem::path& staging);

}  // namespace tosafuzz::reports
