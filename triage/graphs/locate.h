#pragma once

#include "triage/outcome.h"
#include "triage/test_case.h"

namespace tosafuzz::triage {

/// Dialect::locate() for a TOSA graph. It names the compiler's pass, the operators and the command, as far as it can.
Location locate_in_graph(const TestCase& test, const targets::Execution& execution, const Outcome& outcome);

}  // namespace tosafuzz::triage
