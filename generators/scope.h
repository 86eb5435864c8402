#pragma once

#include <string>

#include "generators/support.h"

// What to generate, from the names that a user gives. Both functions throw kBadInput.
namespace tosafuzz::generators {

/// `given` is the profile. Without `extensions` it has its usual ones, or for `invalid` graphs nearly all.
tosa::Parts scope_named(const std::optional<std::string>& given, std::span<const std::string> extensions, bool invalid);

/// All of `scope`, or only `operators` if there are any.
Support support_named(std::span<const std::string> operators, tosa::Parts scope);

}  // namespace tosafuzz::generators
