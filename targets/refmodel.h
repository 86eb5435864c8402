#pragma once

#include "targets/target.h"

namespace tosafuzz::targets {

/// Arm's reference model, run as a program.
TargetPtr make_refmodel(TargetOptions& options);

}  // namespace tosafuzz::targets
