#pragma once

#include "triage/finding.h"
#include "triage/reducer.h"

// Decides whether a failure belongs to an existing finding, which is far cheaper than investigating it.
namespace tosafuzz::triage {

struct TriggerIndex {
  size_t finding = 0;
  size_t trigger = 0;
  bool operator==(const TriggerIndex&) const = default;
};

/// Lists the triggers that occur in the case, from the findings that concern the target.
std::vector<TriggerIndex> triggers_in(std::span<const Finding> findings, const targets::Target& target,
                                      const TestCase& test);

struct Explanation {
  /// The triggers that fail as their finding does when they are cut out of the case and run alone, and that still do
  /// without any property that the finding does not need.
  std::vector<TriggerIndex> guilty;
  /// The finding that the case counts towards. Set only if the case passes once all guilty triggers are removed.
  std::optional<size_t> finding;
  /// What is left of the case without the guilty triggers, if that still fails; and its outcome.
  std::optional<TestCase> rest;
  Outcome rest_outcome;
};

Explanation explain(std::span<const Finding> findings, const targets::Target& target, const TestCase& test,
                    const Outcome& outcome, const ReductionRunner::Settings& trials);

/// Explains a crash by the finding that has the same stack, without a further run. Returns nothing if there is none, or
/// if the case holds none of its triggers and the finding has room for another.
std::optional<Explanation> explain_by_stack(std::span<const Finding> findings, const targets::Target& target,
                                            const TestCase& test, const Outcome& outcome);

/// Returns the finding whose general pass the failure needs, once that finding has enough cases. If the case also fails
/// without the passes of such findings, `target` and `outcome` become those of that run.
std::optional<size_t> explain_by_pass(std::span<const Finding> findings, targets::TargetPtr& target,
                                      const TestCase& test, Outcome& outcome, const ReductionRunner::Settings& trials);

/// Returns the finding that the reducer's case belongs to, as it is: the case is one of the finding's triggers, needs
/// no more than that trigger does, and fails in a way that the finding has been seen to.
std::optional<size_t> finding_with(std::span<const Finding> findings, const Reducer& reducer);

/// Returns the test that keeps a reduction from slipping into one of the findings, and so from hiding a new fault.
Reducer::SlipTest slips_into(std::span<const Finding> findings, ReductionRunner& runner);

}  // namespace tosafuzz::triage
