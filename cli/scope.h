#pragma once

#include "cli/commands.h"
#include "generators/scope.h"

namespace tosafuzz::cli {

/// From --profile, --extensions and --invalid.
tosa::Parts scope_of(const Arguments& arguments);

int jobs_of(const Arguments& arguments);

/// From --max-growth: how many times its earlier value a cost may have.
double growth_factor_of(const Arguments& arguments);

}  // namespace tosafuzz::cli
