#pragma once

#include "triage/investigation.h"
#include "triage/recognition.h"

// The steps of recognition.h and investigation.h, for a network. Its findings have no triggers, and are told apart by
// their names.
namespace tosafuzz::triage {

Recognition recognise_network(std::span<const Finding> findings, const targets::TargetPtr& target, const TestCase& test,
                              const ReductionRunner::Settings& probing);

/// Gives nothing if the failure is too fickle to reduce.
std::optional<Investigation> reduce_network(const targets::TargetPtr& target, const TestCase& test,
                                            const Outcome& confirmed, const TriageOptions& options);

}  // namespace tosafuzz::triage
