#pragma once

#include "targets/mlir/tools.h"

namespace tosafuzz::targets::mlir {

/// Backend::blame() for mlir-opt. docs/targets.md has the method.
Blame blame(const Tools& tools, const Job& job);

}  // namespace tosafuzz::targets::mlir
