#pragma once

#include <memory>

#include "targets/external_tool.h"
#include "targets/mlir/pipeline.h"

namespace tosafuzz::targets::mlir {

/// FP8 arithmetic has no lowering to LLVM, and the shape operators have none at all.
inline constexpr tosa::Parts kLacking = tosa::part::kFp8E4M3 | tosa::part::kFp8E5M2 | tosa::part::kShape;

/// A running mlir-runner, which holds one or more compiled graphs.
class Module {
 public:
  Module(const std::vector<std::string>& command, std::vector<std::vector<tosa::TensorType>> outputs);

  /// Throws kCrash, kTimeout or kInternal, after which it is of no more use.
  std::vector<tosa::Tensor> run(size_t index, std::span<const tosa::Tensor> inputs, std::chrono::seconds timeout,
                                const formats::TemporaryFolder& folder);

 private:
  Process process_;
  std::vector<std::vector<tosa::TensorType>> outputs_;
  bool has_ended_ = false;
};

/// An installed mlir-opt, with the mlir-runner and the libraries of the same release.
class Tools {
 public:
  /// Throws kBadInput.
  explicit Tools(ExternalTool opt);

  const ExternalTool& tool() const { return opt_; }

  /// The module reads its file from `folder` as it starts. Throws kUnsupported, kInternal, kCrash or kTimeout.
  std::shared_ptr<Module> compile(const tosa::Graph& graph, const PassPipeline& pipeline, std::chrono::seconds timeout,
                                  const formats::TemporaryFolder& folder) const;

  /// One module for all those that lower without an error; the others become null in `graphs`. Throws as compile().
  std::shared_ptr<Module> compile(std::span<const tosa::Graph*> graphs, std::span<const PassPipeline> pipelines,
                                  const formats::TemporaryFolder& folder) const;

 private:
  /// Leaves what mlir-opt prints in a file of the run's folder.
  Exit optimise(std::string_view text, const std::vector<std::string>& options, const RunOptions& run) const;
  std::shared_ptr<Module> start(std::span<const tosa::Graph* const> graphs, const RunOptions& run) const;

  ExternalTool opt_;
  std::filesystem::path runner_;
  std::string libraries_;
};

}  // namespace tosafuzz::targets::mlir
