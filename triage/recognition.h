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
  /// The triggers that fail as their finding does when they are cut out of the case and run alone.
  std::vector<TriggerIndex> guilty;
  /// The finding that the case counts towards. Set only if the case passes once all guilty triggers are removed.
  std::optional<size_t> finding;
  /// The case that is left to investigate if `finding` is not set.
  TestCase rest;
};

Explanation explain(std::span<const Finding> findings, const targets::Target& target, const TestCase& test,
                    const Outcome& outcome, const ReductionRunner::Settings& trials);

/// The result of a quick, unconfirmed reduction in this process, for a failure that no trigger explains.
struct Recognition {
  /// The finding that has the reduced case among its triggers, if any.
  std::optional<size_t> finding;
  /// Describes the reduced case. Only its variant, its outcome's kind and its triggers are set.
  Finding seen;
  /// The simplified target and the reduced case, from which an investigation can continue.
  targets::TargetPtr target;
  TestCase test;
};

Recognition recognise(std::span<const Finding> findings, const targets::TargetPtr& target, const TestCase& test,
                      const ReductionRunner::Settings& trials);

}  // namespace tosafuzz::triage
