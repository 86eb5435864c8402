#pragma once

#include "triage/finding.h"
#include "triage/reducer.h"

// From a failing case to a finding that is confirmed, reduced and named.
namespace tosafuzz::triage {

struct TriageOptions {
  ReductionRunner::Settings trials;
  /// Each of these that is the same program runs the reduced case too.
  std::vector<targets::TargetPtr> releases;
  /// Whether a finding of which only the key, variant and outcome are known is worth finishing.
  std::function<bool(const Finding&)> wanted = [](const Finding&) { return true; };
  /// Leave none of the original data or names.
  bool synthetic = false;
};

struct Investigation {
  /// If its outcome is no failure, nothing else is set. One that was not wanted has no name and no case.
  Finding finding;
  TestCase test;

  void serialize(auto& archive) { archive(finding, test); }
};

/// Confirms a failure, reduces it and names it, in workers. Throws kUnsupported if the data was to be synthetic, and
/// the failure needs the original.
Investigation investigate(const targets::TargetPtr& target, const TestCase& test, const TriageOptions& options);

/// The same for a negative test that has failed with `outcome`. It is cut down to the operator that breaks the rule,
/// and grouped by that rule.
Investigation investigate_negative(const targets::Target& target, const TestCase& test, const Outcome& outcome,
                                   const TriageOptions& options);

}  // namespace tosafuzz::triage
