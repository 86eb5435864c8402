#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <span>

#include "formats/bytes.h"

// A fault as the dashboard shows it, in JSON of a bounded size.
namespace tosafuzz::reports {

/// A case with larger files is not read.
inline constexpr int64_t kMostCaseBytes = 16 << 20;

/// The few words of a finding.json that its line in a list needs.
nlohmann::json brief_of(const nlohmann::json& finding);

/// The bytes that fault_view_of() would read: none, if they are too many.
int64_t bytes_to_draw(const std::filesystem::path& folder);

/// The `facts` of the finding in `folder`, the picture of its `graph`, and one for each of the first `outputs` that
/// differ. Those are the stored ones, unless the target's `outputs` are given. What cannot be drawn is told in
/// `problem`, and is no error.
nlohmann::json fault_view_of(const std::filesystem::path& folder, std::span<const Bytes> outputs = {});

}  // namespace tosafuzz::reports
