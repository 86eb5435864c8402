#pragma once

#include <functional>
#include <vector>

#include "triage/graphs/properties.h"

namespace tosafuzz::triage {

/// Returns the edits that replace `node` with a plainer operator, the plainest first. They form no cycle, so a fault
/// that needs only "some operator here" reduces to the same graph whichever operator it was found with.
std::vector<std::function<void(Edit&)>> replacements(const tosa::Node& node);

}  // namespace tosafuzz::triage
