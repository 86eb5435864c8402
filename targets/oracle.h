#pragma once

#include "targets/target.h"

namespace tosafuzz::targets {

/// The oracle's plain path. Expected values come from the vector path, so a campaign holds the two together.
TargetPtr make_oracle(TargetOptions& options);

}  // namespace tosafuzz::targets
