#pragma once

#include <nlohmann/json_fwd.hpp>

#include "triage/finding.h"

// Known faults are the findings of earlier campaigns, which a user names with --known.
namespace tosafuzz::results {

/// The result of running a known fault's case again. When shards disagree, the earliest enumerator wins.
enum class KnownStatus : uint8_t {
  kFails,
  kFixed,
  kNotChecked,  // No target runs the fault's program, or the target now refuses the case.
};

std::string_view name_of(KnownStatus status);
/// Parses "fails", "fixed" or "not_checked". Throws kBadInput.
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

/// Reads the findings at or below `paths`. For a campaign's folder, or a path within `out`/findings, it also reads what
/// earlier campaigns had at that path before they were set aside. Throws kBadInput.
std::vector<KnownFault> read_known(std::span<const std::filesystem::path> paths, const std::filesystem::path& out = {});

/// Reads the folder's known.json, or returns an empty object if there is none. The file holds each known fault's
/// dashboard view by name, since a merge does not have the faults' folders. Throws kBadInput.
nlohmann::json load_known_views(const std::filesystem::path& folder);
/// Writes the folder's known.json, or removes it if `views` is empty.
void save_known_views(const std::filesystem::path& folder, const nlohmann::json& views);

}  // namespace tosafuzz::results
