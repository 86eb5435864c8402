#pragma once

#include <optional>
#include <string>

#include "triage/judge.h"

namespace tosafuzz::triage {

/// TFLite builds round some layers differently, and a compiled model mixes them, as its CPU operators round like TFLite
/// Micro. If some choice of rounding for each layer gives exactly the outputs of `execution`, this describes the first
/// layer that does not use the rounding of `test`, which must be a network.
std::optional<std::string> explain_by_rounding(const TestCase& test, const targets::Execution& execution);

}  // namespace tosafuzz::triage
