#pragma once

#include <optional>
#include <string>
#include <vector>

#include "targets/target.h"

// The passes that mlir-opt is given.
namespace tosafuzz::targets::mlir {

/// The options `passes`, which rewrite TOSA to TOSA, and `lower`, which chooses a way to lower it.
std::vector<Option> pipeline_options();

/// The options of one job.
struct PassPipeline {
  explicit PassPipeline(const Options& options);

  std::vector<std::string> passes;  // Their short names, in order.
  std::string lower;
};

// Each of these is a list of passes on a module.

/// MLIR's validator, for every profile and for these extensions. Only a negative test gets the strict one: the dialect
/// allows more than the specification does on purpose, and at level 8K it refuses to pad any tensor above rank 3.
std::string validation(tosa::Parts extensions, bool is_strict = false);
/// The pipeline's passes, and the validator again if there are any.
std::string rewriting(const PassPipeline& pipeline);
/// From TOSA to Linalg and the other dialects on tensors.
std::string lowering(const PassPipeline& pipeline);
/// From there to the LLVM dialect.
std::string finishing();

/// Joins lists, some of which may be empty, into a whole pipeline.
std::string pipeline_of(std::vector<std::string> lists);

}  // namespace tosafuzz::targets::mlir
