#pragma once

#include <filesystem>

#include "targets/workers.h"
#include "triage/finding.h"

namespace tosafuzz::fuzz {

struct ReplayOptions {
  // These two say how to read a model file, where the file itself does not.
  std::string layout;
  frontends::Rounding rounding = frontends::Rounding::kVela;
  /// Whether the outcomes are to be compared with another target's. They then have cycles, and no stored baseline.
  bool is_for_gate = false;
};

/// Runs a case on some target.
using Judge = std::function<triage::Outcome(const triage::TestCase&)>;

/// Runs a stored case with `judge`, or returns an error if it cannot be read. The oracle runs first, and must reproduce
/// any expected outputs. A case that expects failure must be invalid, and the target must refuse it. If that case is
/// unpredictable instead, or too malformed to be read as a graph, the target is not run.
Result<triage::Outcome> replay(const std::filesystem::path& path, const Judge& judge,
                               const ReplayOptions& options = {});

/// Calls replay() with triage::judge_and_confirm().
Result<triage::Outcome> replay(const std::filesystem::path& path, const targets::Target& target);

struct Replayed {
  std::filesystem::path path;
  /// The target that ran the case. If it was given without options and the case is a finding, it has the finding's.
  std::string target;
  /// Whether the case's corpus expects it to fail on this release, with these options; or whether a known fault
  /// explains it.
  bool expected_to_fail = false;
  /// How the corpus expects the case to fail, if it fails in another way.
  std::string expected_instead;
  /// The outcome, with its outputs and compiled model cleared.
  triage::Outcome outcome;
  /// The error message, if the case could not be read.
  std::optional<std::string> unreadable;
};

/// Whether a check of an instrumented build has stopped the compiler before the `stored` failure could show, and the
/// case has not changed for that. `is_usual` says so of the ordinary build's outcome.
bool is_forestalled(const triage::Outcome& stored, const triage::Outcome& now,
                    const std::function<bool(const triage::Outcome&)>& is_usual);

/// Replays the cases in workers, and calls `progress` with the number done. A failure of one of the `known` faults is
/// expected.
std::vector<Replayed> replay_all(std::span<const std::filesystem::path> cases, const targets::TargetPtr& target,
                                 int jobs, const ReplayOptions& options, const std::function<void(size_t)>& progress,
                                 std::span<const triage::Finding> known = {});

}  // namespace tosafuzz::fuzz
