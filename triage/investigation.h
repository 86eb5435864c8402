#pragma once

#include "triage/finding.h"
#include "triage/prober.h"

// From a failing case to its group.
namespace tosafuzz::triage {

/// One of the triggers of a list of findings.
struct TriggerIndex {
  size_t finding = 0;
  size_t trigger = 0;
  bool operator==(const TriggerIndex&) const = default;
};

/// Those that concern the target and that the graph holds.
std::vector<TriggerIndex> triggers_in(std::span<const Finding> findings, const targets::Target& target,
                                      const tosa::Graph& graph);

struct Explanation {
  /// The triggers that fail as their finding does when they are cut out of the case and run alone.
  std::vector<TriggerIndex> guilty;
  /// The finding that the case counts for. It has one only if it passes once all of those are taken out.
  std::optional<size_t> finding;
  /// Otherwise, the case that is left to investigate.
  TestCase rest;
};

Explanation explain(std::span<const Finding> findings, const targets::Target& target, const TestCase& test,
                    const Outcome& outcome, const Prober::Settings& probing);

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
                      const Prober::Settings& probing);

struct Inquiry {
  Prober::Settings probing;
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
};

/// Confirms a failure, reduces it and names it, in workers. Throws kUnsupported if the data was to be synthetic, and
/// the failure needs the original.
Investigation investigate(const targets::TargetPtr& target, const TestCase& test, const Inquiry& inquiry);

/// The same for a negative test that has failed with `outcome`. It is cut down to the operator that breaks the rule,
/// and grouped by that rule.
Investigation investigate_negative(const targets::Target& target, const TestCase& test, const Outcome& outcome,
                                   const Inquiry& inquiry);

[[noreturn]] void needs_original_data();

// For the way back from a worker.
void to_json(nlohmann::json& json, const Investigation& investigation);
void from_json(const nlohmann::json& json, Investigation& investigation);

}  // namespace tosafuzz::triage
