#pragma once

#include "compiler/optimiser/optimiser.h"
#include "npu_sim/isa/npu.h"
#include "targets/target.h"

namespace tosafuzz::targets {

/// The NPU of the built-in target and of `compile`, where none is named or drawn.
inline constexpr std::string_view kDefaultNpu = "ethos-u55-128";

/// The built-in target with other passes, which must outlive it.
TargetPtr make_builtin_with(std::span<const compiler::Pass> passes);

}  // namespace tosafuzz::targets
