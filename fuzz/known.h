#pragma once

#include <filesystem>
#include <vector>

#include "targets/workers.h"
#include "triage/finding.h"

// The findings of earlier campaigns.
namespace tosafuzz::fuzz {

struct KnownFault {
  enum class Status : uint8_t {
    kFails,
    kFixed,
    kNotChecked,  // No target is of its program, or the target refuses its case now.
  };
  triage::Finding finding;
  Status status = Status::kNotChecked;
  int64_t count = 0;  // Of this campaign's failures.
  std::filesystem::path folder;
};

/// "fails", "fixed" or "not_checked"
std::string_view name_of(KnownFault::Status status);

/// The findings at or below the paths. A campaign's folder, and any path within `out`, also stands for what earlier
/// campaigns had there before they were set aside. Throws kBadInput.
std::vector<KnownFault> read_known(std::span<const std::filesystem::path> paths, const std::filesystem::path& out = {});
/// Runs each on the targets with its own options, and sets its status. Returns their views by name, which show the
/// values of this run. Throws kBadInput.
nlohmann::json check_known(std::span<KnownFault> known, std::span<const targets::TargetPtr> targets, int jobs,
                           const targets::WorkerLimits& limits);

}  // namespace tosafuzz::fuzz
