#pragma once

#include <filesystem>

#include "results/known.h"
#include "targets/workers.h"
#include "triage/judge.h"

namespace tosafuzz::fuzz {

/// Whether a failure is confirmed, which is needless if it accuses no one anew.
enum class Scrutiny : uint8_t { kConfirmed, kOnce };

/// What a file does not settle by itself.
struct ReadingOptions {
  std::string layout;
  frontends::Rounding rounding = frontends::Rounding::kVela;
};

/// Runs a stored case on a target. The oracle goes first, and must give the case's expected outputs where it has them.
/// A case that expects failure must be invalid, and the target must refuse it. If it is unpredictable instead, or too
/// malformed to be read as a graph, the target is not asked.
/// The error is for a case that cannot be read.
Result<triage::Outcome> replay(const std::filesystem::path& path, const targets::Target& target,
                               const targets::WorkerLimits& limits = {}, Scrutiny scrutiny = Scrutiny::kConfirmed,
                               const ReadingOptions& options = {});

struct Replayed {
  std::filesystem::path path;
  /// For a finding, a target that was given without options takes the finding's.
  std::string target;
  /// The case is in a corpus that says that it fails on this release, with these options.
  bool expected_to_fail = false;
  /// Without the outputs and the compiled model.
  triage::Outcome outcome;
  /// Why, if the case could not be read.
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
