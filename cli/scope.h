#pragma once

#include "cli/commands.h"
#include "generators/support.h"

namespace tosafuzz::cli {

/// From --profile, --extensions and --invalid.
tosa::Parts scope_of(const Arguments& arguments);

/// All of `scope`, or only what --ops names.
generators::Support support_of(const Arguments& arguments, tosa::Parts scope);

int jobs_of(const Arguments& arguments);

}  // namespace tosafuzz::cli
