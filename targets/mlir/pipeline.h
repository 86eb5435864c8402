#pragma once

#include <string>
#include <vector>

#include "targets/target.h"

// Builds the pass pipelines for mlir-opt.
namespace tosafuzz::targets::mlir {

/// Returns the options `passes`, which lists TOSA-to-TOSA passes, and `lower`, which chooses a way to lower TOSA.
std::vector<Option> pipeline_options();

struct PassPipeline {
  explicit PassPipeline(const Options& options);

  std::vector<std::string> passes;  // The passes' short names, in order.
  std::string lower;
};

/// Returns the passes that validate for all profiles and these extensions. Only negative tests set `is_strict`: the
/// dialect is deliberately laxer than the specification, and at level 8K it refuses to pad any tensor above rank 3.
std::string validation(tosa::Parts extensions, bool is_strict = false);
/// Returns the pipeline's TOSA-to-TOSA passes followed by the validator, or an empty string if there are none.
std::string rewriting(const PassPipeline& pipeline);
/// Returns the passes that lower TOSA to Linalg and the other dialects on tensors.
std::string lowering(const PassPipeline& pipeline);
/// Returns the passes that lower Linalg and the other dialects on tensors to the LLVM dialect.
std::string finishing();

/// Joins comma-separated lists of module passes, some of which may be empty, into a whole pipeline.
std::string pipeline_of(std::vector<std::string> lists);

}  // namespace tosafuzz::targets::mlir
