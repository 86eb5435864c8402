#pragma once

#include "triage/judge.h"

namespace tosafuzz::triage {

/// Where the failure of this execution first shows. Nothing is compiled again, since making an inner tensor an output
/// would stop fusion and could hide the fault.
Location locate(const targets::Target& target, const TestCase& test, const targets::Execution& execution,
                const Outcome& outcome);

}  // namespace tosafuzz::triage
