#pragma once

#include <set>
#include <string>

namespace tosafuzz::npu_sim {

/// A condition is one class of one field that affects an operation's values, such as "U85 POOL AVERAGE narrow>narrow,
/// scale: 1 / area". A map is narrow if it has 8 or 16 bits, and otherwise wide. Each condition has an alternative:
/// something else that the hardware might do there. A condition matters to a run if its alternative changes the
/// outputs.
///
/// A source rule with one plausible alternative is a condition too, under the rule's name.
using Conditions = std::set<std::string>;

}  // namespace tosafuzz::npu_sim
