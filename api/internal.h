#pragma once

#include "targets/target.h"
#include "tosafuzz/tosafuzz.h"

namespace tosafuzz::api {

/// What a target is given, as a case. Its expected outputs are computed only if they are asked for.
Case case_of(const targets::Job& job);

/// Throws kBadInput unless the array has as many bytes as its type and shape call for.
void check_size(const Array& array);

}  // namespace tosafuzz::api
