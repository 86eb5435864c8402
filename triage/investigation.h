#pragma once

#include "triage/finding.h"
#include "triage/reducer.h"

namespace tosafuzz::triage {

struct TriageOptions {
  ReductionRunner::Settings trials;
  /// Other releases on which to run the reduced case. Those of a different program are ignored.
  std::vector<targets::TargetPtr> releases;
  /// Decides whether to finish a finding, at a point when only its key, variant and outcome are known.
  std::function<bool(const Finding&)> wanted = [](const Finding&) { return true; };
  /// Replace all of the original data and tensor names.
  bool synthetic = false;
};

struct Investigation {
  /// If its outcome is not a failure, nothing else is set. If `wanted` rejected it, it has no name and `test` is empty.
  Finding finding;
  TestCase test;

  void serialize(auto& archive) { archive(finding, test); }
};

/// Confirms, reduces and names a failure, in workers. Throws kUnsupported if it does not survive `options.synthetic`.
Investigation investigate(const targets::TargetPtr& target, const TestCase& test, const TriageOptions& options);

/// Cuts a failed negative test down to the operator that breaks the rule, confirms it, and groups it by that rule.
Investigation investigate_negative(const targets::Target& target, const TestCase& test, const Outcome& outcome,
                                   const TriageOptions& options);

}  // namespace tosafuzz::triage
