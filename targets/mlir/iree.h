#pragma once

#include "targets/target.h"

namespace tosafuzz::targets {

/// IREE compiles the graph for this machine's processor, and runs it.
TargetPtr make_iree(TargetOptions& options);

}  // namespace tosafuzz::targets
