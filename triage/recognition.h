#pragma once

#include "triage/finding.h"
#include "triage/reducer.h"

// Whether a failure belongs to a finding that there is already, which is far cheaper to learn than to investigate it.
namespace tosafuzz::triage {

/// One of the triggers of a list of findings.
struct TriggerIndex {
  size_t finding = 0;
  size_t trigger = 0;
  bool operator==(const TriggerIndex&) const = default;
};

/// The triggers that concern the target and that the case holds.
std::vector<TriggerIndex> triggers_in(std::span<const Finding> findings, const targets::Target& target,
                                      const TestCase& test);

struct Explanation {
  /// The triggers that fail as their finding does when they are cut out of the case and run alone.
  std::vector<TriggerIndex> guilty;
  /// The finding that the case counts for. It has one only if it passes once all of those are taken out.
  std::optional<size_t> finding;
  /// Otherwise, the case that is left to investigate.
  TestCase rest;
};

Explanation explain(std::span<const Finding> findings, const targets::Target& target, const TestCase& test,
                    const Outcome& outcome, const ReductionRunner::Settings& trials);

/// What a quick reduction, in this process and unconfirmed, makes of a failure that no trigger explains.
struct Recognition {
  /// The finding that has the reduced case among its triggers, if any.
  std::optional<size_t> finding;
  /// Only the variant, the outcome and the triggers are set.
  Finding seen;
  /// To go on from.
  targets::TargetPtr target;
  TestCase test;
};

Recognition recognise(std::span<const Finding> findings, const targets::TargetPtr& target, const TestCase& test,
                      const ReductionRunner::Settings& trials);

}  // namespace tosafuzz::triage
