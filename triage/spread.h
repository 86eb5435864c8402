#pragma once

#include "triage/finding.h"
#include "triage/reduce/runner.h"

// How far a fault reaches, for its name.
namespace tosafuzz::triage {

/// The target's own NPU, and each other on which the case fails as `outcome` says.
std::set<std::string> failing_npus(ReductionRunner& runner, const targets::Target& target, const TestCase& test,
                                   const Outcome& outcome);

/// For Vela, the target's own family of NPUs; or "ethos" if most of the other family fail too.
std::string family_for(const Finding& finding, const targets::Target& target);

}  // namespace tosafuzz::triage
