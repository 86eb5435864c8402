#pragma once

#include <functional>
#include <vector>

#include "triage/graphs/properties.h"

namespace tosafuzz::triage {

/// Edits that put a plainer operator in the place of this one, the plainest first. No chain of them goes round in a
/// circle. A fault that needs only "some operator here" so ends as one graph, whichever it was found with.
std::vector<std::function<void(Edit&)>> replacements(const tosa::Node& node);

}  // namespace tosafuzz::triage
