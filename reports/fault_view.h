#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <span>

#include "formats/bytes.h"

// A fault as the dashboard shows it, in JSON of a bounded size.
namespace tosafuzz::reports {

/// A case whose files total more than this is not read or drawn.
inline constexpr int64_t kMostCaseBytes = 16 << 20;

/// Returns the kind, certainty, target and detail of a finding.json, shortened for its row in the list of faults.
nlohmann::json brief_of(const nlohmann::json& finding);

/// Returns how many bytes fault_view_of() would read, or 0 if that exceeds kMostCaseBytes.
int64_t bytes_to_draw(const std::filesystem::path& folder);

/// Returns the `facts` of the finding in `folder`, and pictures of its `graph` and first few differing `outputs`. The
/// argument `outputs`, if given, replaces the stored actual outputs. A failure to draw is reported in `problem`.
nlohmann::json fault_view_of(const std::filesystem::path& folder, std::span<const Bytes> outputs = {});

}  // namespace tosafuzz::reports
