#pragma once

#include "targets/target.h"

namespace tosafuzz::targets {

/// LLVM's mlir-opt rewrites and lowers the graph, and mlir-runner runs it.
TargetPtr make_mlir(TargetOptions& options);

}  // namespace tosafuzz::targets
