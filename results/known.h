#pragma once

#include <nlohmann/json_fwd.hpp>

#include "triage/finding.h"

// Known faults are the findings of earlier campaigns, which a user names with --known.
namespace tosafuzz::results {

/// What a campaign saw when it ran a known fault's case. When shards disagree, the first in this order holds.
enum class KnownStatus : uint8_t {
  kFails,
  kFixed,
  kNotChecked,  // No target is of the fault's program, or the target refuses the case now.
};

/// "fails", "fixed" or "not_checked"
std::string_view name_of(KnownStatus status);
/// Throws kBadInput.
KnownStatus known_status_named(std::string_view name);

/// A known fault as a summary lists it.
struct KnownResult {
  std::string name;
  KnownStatus status = KnownStatus::kNotChecked;
  int64_t count = 0;  // The campaign's failures that counted for this fault.

  void serialize(auto& archive) { archive(name, status, count); }
};

struct KnownFault {
  triage::Finding finding;
  std::filesystem::path folder;
  KnownStatus status = KnownStatus::kNotChecked;
};

/// Reads the findings at or below the paths. A campaign's folder, and any path within `out`, also stands for what
/// earlier campaigns had there before they were set aside. Throws kBadInput.
std::vector<KnownFault> read_known(std::span<const std::filesystem::path> paths, const std::filesystem::path& out = {});

/// A known.json holds the dashboard's view of each known fault by name, since a merge does not have their folders. This
/// gives an empty object if the folder has no such file. Throws kBadInput.
nlohmann::json load_known_views(const std::filesystem::path& folder);
/// Removes the file if there are no views.
void save_known_views(const std::filesystem::path& folder, const nlohmann::json& views);

}  // namespace tosafuzz::results
