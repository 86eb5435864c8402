#pragma once

#include <optional>
#include <string>
#include <vector>

#include "targets/target.h"

// The passes that mlir-opt is given.
namespace tosafuzz::targets::mlir {

/// What a target string says of them. Each part is empty if it is left open.
struct PassPipeline {
  /// Those from TOSA to TOSA, by our short names, in order.
  std::optional<std::vector<std::string>> passes;
  /// One of the ways to lower.
  std::optional<std::string> lower;
};

/// Takes the keys `passes` and `lower`. Throws kBadInput.
PassPipeline take_pipeline(TargetOptions& options);
std::vector<std::string> pairs_of(const PassPipeline& pipeline);
/// Draws what is open.
PassPipeline draw_pipeline(PassPipeline pipeline, generators::Choices& choices);
/// Without any pass, without each one in turn, and with the plain lowering.
std::vector<PassPipeline> simpler_pipelines(const PassPipeline& pipeline);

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
