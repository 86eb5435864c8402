#pragma once

#include <memory>

#include "targets/external_tool.h"
#include "targets/mlir/pipeline.h"

namespace tosafuzz::targets::mlir {

/// The parts of TOSA that MLIR cannot run: FP8 arithmetic has no lowering to LLVM, and shape operators have none.
inline constexpr tosa::Parts kLacking = tosa::part::kFp8E4M3 | tosa::part::kFp8E5M2 | tosa::part::kShape;

/// A running mlir-runner, which holds one or more compiled graphs.
class Module {
 public:
  Module(const std::vector<std::string>& command, std::vector<std::vector<tosa::TensorType>> outputs);

  /// Runs graph number `index`. Throws kCrash, kTimeout, kInternal or kUnsupported, after which the module is unusable.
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
  /// Throws kBadInput if the release is too old, or if its runner or libraries are missing.
  explicit Tools(ExternalTool opt);

  const ExternalTool& tool() const { return opt_; }

  /// Compiles the graph and starts a runner, which reads `folder`. Throws kUnsupported, kInternal, kCrash or kTimeout.
  std::shared_ptr<Module> compile(const tosa::Graph& graph, const PassPipeline& pipeline, std::chrono::seconds timeout,
                                  const formats::TemporaryFolder& folder) const;

  /// Compiles a batch into one module, and nulls the `graphs` that fail to lower. Throws as the other overload does.
  std::shared_ptr<Module> compile(std::span<const tosa::Graph*> graphs, std::span<const PassPipeline> pipelines,
                                  const formats::TemporaryFolder& folder) const;

 private:
  /// Runs mlir-opt on `text`, and leaves its standard output in result.mlir in the run's folder.
  Exit optimise(std::string_view text, const std::vector<std::string>& options, const RunOptions& run) const;
  std::shared_ptr<Module> start(std::span<const tosa::Graph* const> graphs, const RunOptions& run) const;

  ExternalTool opt_;
  std::filesystem::path runner_;
  std::string libraries_;
};

}  // namespace tosafuzz::targets::mlir
