#pragma once

#include <optional>
#include <string>

#include "triage/judge.h"

namespace tosafuzz::triage {

/// Builds of TensorFlow Lite round some layers differently, and a compiled model mixes them: its CPU operators round
/// as TensorFlow Lite Micro does. If some choice of one of these roundings for each layer gives exactly the execution's
/// outputs, this says which layer is the first not to follow the test's own. `test` must be a network.
std::optional<std::string> explain_by_rounding(const TestCase& test, const targets::Execution& execution);

}  // namespace tosafuzz::triage
