#pragma once

#include "targets/target.h"

namespace tosafuzz::targets::mlir {

/// A reducer comes back to most of its trials several times, and some programs take a second for each. So a trial gets
/// the result that the same target had for the same graph and inputs, if this process or its parent has seen it lately.
/// Graphs are the same if their MLIR text is. No other kind of job is remembered.
Result<Execution> remembering(const Target& target, const Job& job, const std::function<Result<Execution>()>& run);

}  // namespace tosafuzz::targets::mlir
