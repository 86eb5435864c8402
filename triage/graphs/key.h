#pragma once

#include "triage/key.h"

namespace tosafuzz::triage {

/// Dialect::group_key() for a TOSA graph: operator classes in a fixed order, then the properties marked `telling`.
Key outline_key(const Trigger& trigger, std::string ending);

}  // namespace tosafuzz::triage
