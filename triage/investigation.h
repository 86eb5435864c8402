#pragma once

#include "triage/finding.h"
#include "triage/reducer.h"

namespace tosafuzz::triage {

struct TriageOptions {
  ReductionRunner::Settings trials;
  /// Other releases on which to run the reduced case. Those of a different program are ignored.
  std::vector<targets::TargetPtr> releases;
  /// The build that was tested before this one, and its name. The reduced case is run on it too.
  targets::TargetPtr last_good;
  std::string last_good_name;
  /// The faults that are already known. The reduction keeps clear of them, and stops if it arrives at one of them.
  std::span<const Finding> groups;
  /// How many of the groups come from earlier campaigns. Those keep every new variant, and the others only a few.
  size_t known_count = 0;
  /// Replace all of the original data and tensor names.
  bool synthetic = false;
};

struct Investigation {
  /// If its outcome is not a failure, nothing else is set.
  Finding finding;
  TestCase test;
  /// The index of the group that the failure counts for, if there is nothing to store. The finding then has no name.
  std::optional<size_t> group;

  void serialize(auto& archive) { archive(finding, test, group); }
};

/// Reduces, confirms and names the failure that was `seen`, in workers. Throws kUnsupported if it does not survive
/// `options.synthetic`.
Investigation investigate(const targets::TargetPtr& target, const TestCase& test, const Outcome& seen,
                          const TriageOptions& options);

/// The key of the failures that do not show every time, and so cannot be reduced.
Key flaky_key(const targets::Target& target, const TestCase& test, Kind kind, bool needs_earlier_calls);

/// Cuts a failed negative test down to the operator that breaks the rule, confirms it, and groups it by that rule.
Investigation investigate_negative(const targets::Target& target, const TestCase& test, const Outcome& outcome,
                                   const TriageOptions& options);

}  // namespace tosafuzz::triage
