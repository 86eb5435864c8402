#pragma once

#include "cli/commands.h"
#include "generators/scope.h"

namespace tosafuzz::cli {

/// From --profile, --extensions and --invalid.
tosa::Parts scope_of(const Arguments& arguments);

int jobs_of(const Arguments& arguments);

}  // namespace tosafuzz::cli
