#pragma once

#include "targets/runtime/runtime.h"
#include "targets/target.h"
#include "tosafuzz/tosafuzz.h"

namespace tosafuzz::api {

/// What a target is given, as a case. Its expected outputs are computed only if they are asked for.
Case case_of(const targets::Job& job);

/// Throws kBadInput unless the array has as many bytes as its type and shape call for.
void check_size(const Array& array);

/// One invocation, as simulate() makes it.
Simulation invoke(targets::Runtime& runtime, const npu_sim::Executable& model, std::vector<Array> inputs,
                  uint64_t seed);

}  // namespace tosafuzz::api
