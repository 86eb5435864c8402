#pragma once

#include <span>
#include <string>
#include <vector>

#include "targets/target.h"

// The pass pipelines for mlir-opt.
namespace tosafuzz::targets::mlir {

/// The parts of a pipeline, in their order.
enum class Stage : uint8_t {
  kValidation,     // Of the graph as it is given.
  kTosa,           // The option `passes`.
  kRevalidation,   // Of what those passes have made.
  kConversion,     // From TOSA to Linalg and the other dialects on tensors.
  kLinalg,         // The option `linalg`.
  kBufferization,  // From tensors to buffers.
  kLoops,          // The option `loops`.
  kLlvm,           // To the LLVM dialect.
};

struct Pass {
  /// MLIR's name for the pass, or for the transform that it applies.
  std::string name;
  Stage stage = Stage::kValidation;
  /// The pass as a pipeline has it, if that is more than its name.
  std::string spelling;
  bool is_for_functions = false;

  /// Whether it is optional, and knows nothing of TOSA. See Info::general_passes.
  bool is_general() const { return stage == Stage::kLinalg || stage == Stage::kLoops; }
};

using Pipeline = std::vector<Pass>;

/// Returns the options `passes`, `lower`, `linalg` and `loops`.
std::vector<Option> pipeline_options();

/// Returns the passes that the options `passes`, `linalg` and `loops` name.
Pipeline optional_passes(const Options& options);

/// Returns all passes that take this graph to the LLVM dialect. Throws kUnsupported if MLIR cannot.
Pipeline pipeline_for(const tosa::Graph& graph, const Options& options);

/// The parts of TOSA that MLIR cannot run. FP8 arithmetic has no lowering to LLVM, and the draft's operators have none.
inline constexpr tosa::Parts kLacking =
    tosa::part::kFp8E4M3 | tosa::part::kFp8E5M2 | tosa::part::kShape | tosa::part::kBlockScaled | tosa::part::kDraft;

/// Returns the passes up to and including those of `last`.
Pipeline up_to(Stage last, Pipeline pipeline);

/// "builtin.module(...)", for --pass-pipeline.
std::string spelling_of(std::span<const Pass> pipeline);

}  // namespace tosafuzz::targets::mlir
