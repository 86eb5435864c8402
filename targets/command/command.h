#pragma once

#include "targets/target.h"

namespace tosafuzz::targets {

/// A user's own program, which reads a case folder and writes the outputs into it.
TargetPtr make_command(TargetOptions& options);

}  // namespace tosafuzz::targets
