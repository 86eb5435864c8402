#pragma once

#include "triage/key.h"

namespace tosafuzz::triage {

/// The key of a TOSA graph's group: classes of operators in a fixed order, and the telling properties, as in "conv,
/// rescale; per-channel". The family is left empty, unless the fault is known to span all NPUs.
Key outline_key(const Trigger& trigger, std::string ending);

}  // namespace tosafuzz::triage
