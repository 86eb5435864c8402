#pragma once

#include <filesystem>

#include "targets/workers.h"
#include "triage/judge.h"

namespace tosafuzz::fuzz {

/// Whether a failure is confirmed, which is needless if it accuses no one anew.
enum class Scrutiny : uint8_t { kConfirmed, kOnce };

/// Runs a stored case on a target. The oracle goes first, and must give the case's expected outputs where it has them.
/// A case that expects failure must be invalid, and the target must refuse it. If it is unpredictable instead, or too
/// malformed to be read as a graph, the target is not asked.
/// The error is for a case that cannot be read.
Result<triage::Outcome> replay(const std::filesystem::path& path, const targets::Target& target,
                               const targets::WorkerLimits& limits = {}, Scrutiny scrutiny = Scrutiny::kConfirmed,
                               const std::string& layout = {});

/// How to replay one case.
struct ReplayPlan {
  /// For a finding, a target that was given without options takes the finding's.
  targets::TargetPtr target;
  /// The case is in a corpus that says that it fails on this release, with these options.
  bool fails = false;
};

/// Throws kBadInput for a finding.json that cannot be read.
ReplayPlan plan_replay(const std::filesystem::path& path, const targets::TargetPtr& target);

}  // namespace tosafuzz::fuzz
