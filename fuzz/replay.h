#pragma once

#include <filesystem>

#include "results/known.h"
#include "targets/workers.h"
#include "triage/judge.h"

namespace tosafuzz::fuzz {

/// Whether a failure is run again to confirm it. That is needless for a fault that is already known.
enum class Confirmation : uint8_t { kConfirmed, kOnce };

/// How to read a model file, where the file itself does not say.
struct ReadingOptions {
  std::string layout;
  frontends::Rounding rounding = frontends::Rounding::kVela;
};

/// Runs a stored case on a target, or returns an error if it cannot be read. The oracle runs first, and must reproduce
/// any expected outputs. A case that expects failure must be invalid, and the target must refuse it. If that case is
/// unpredictable instead, or too malformed to be read as a graph, the target is not run.
Result<triage::Outcome> replay(const std::filesystem::path& path, const targets::Target& target,
                               const targets::WorkerLimits& limits = {},
                               Confirmation confirmation = Confirmation::kConfirmed,
                               const ReadingOptions& options = {});

struct Replayed {
  std::filesystem::path path;
  /// The target that ran the case. If it was given without options and the case is a finding, it has the finding's.
  std::string target;
  /// Whether the case's corpus expects it to fail on this release, with these options.
  bool expected_to_fail = false;
  /// The outcome, with its outputs and compiled model cleared.
  triage::Outcome outcome;
  /// The error message, if the case could not be read.
  std::optional<std::string> unreadable;
};

/// Replays the cases in workers, and calls `progress` with the number done.
std::vector<Replayed> replay_all(std::span<const std::filesystem::path> cases, const targets::TargetPtr& target,
                                 int jobs, const ReadingOptions& options, const std::function<void(size_t)>& progress);

/// Runs each known fault's case on the targets, with the fault's own options, and sets its status. Returns the
/// dashboard's view of each fault by name, with the values of this run. Throws kBadInput.
nlohmann::json check_known(std::span<results::KnownFault> known, std::span<const targets::TargetPtr> targets, int jobs,
                           const targets::WorkerLimits& limits);

}  // namespace tosafuzz::fuzz
