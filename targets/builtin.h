#pragma once

#include "compiler/optimiser/optimiser.h"
#include "targets/target.h"

namespace tosafuzz::targets {

/// The NPU that the built-in target and the `compile` command use if none is named or drawn.
inline constexpr std::string_view kDefaultNpu = "ethos-u55-128";

/// Makes the built-in target with these optimiser passes, which must outlive it.
TargetPtr make_builtin_with(std::span<const compiler::Pass> passes);

}  // namespace tosafuzz::targets
