#pragma once

#include "targets/target.h"

namespace tosafuzz::targets {

/// Arm's Vela compiles the graph, and the simulator runs the result. Throws kBadInput if Vela cannot be found.
TargetPtr make_vela(TargetOptions& options);

}  // namespace tosafuzz::targets
