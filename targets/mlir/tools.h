#pragma once

#include <memory>

#include "targets/fork_server/fork_server.h"
#include "targets/mlir/harness.h"
#include "targets/mlir/pipeline.h"

namespace tosafuzz::targets::mlir {

inline constexpr std::string_view kOptimiser = "MLIR optimiser";
inline constexpr std::string_view kRunner = "MLIR runner";

/// A running mlir-runner, which holds one lowered graph.
class Module final : public Instance {
 public:
  Module(std::unique_ptr<Process> process, Ends ends, std::chrono::seconds timeout)
      : process_(std::move(process)), ends_(std::move(ends)), timeout_(timeout) {}

  /// Throws kCrash, kTimeout, kInternal or kUnsupported, after which the module is unusable.
  std::vector<tosa::Tensor> run(std::span<const tosa::Tensor> inputs, const formats::TemporaryFolder& folder);
  Execution invoke(std::span<const tosa::Tensor> inputs, const Probe& probe) override;

 private:
  std::unique_ptr<Process> process_;
  Ends ends_;
  std::chrono::seconds timeout_;
};

/// What mlir-opt made of a module: its text, or else the errors that it printed.
struct Optimised {
  std::optional<std::string> text;
  std::string printed;
};

/// An installed mlir-opt, with the mlir-runner and the libraries of the same release.
class Tools {
 public:
  /// Throws kBadInput if the release is too old, or if its runner or libraries are missing.
  explicit Tools(ExternalTool opt);

  const ExternalTool& tool() const { return opt_; }

  /// Throws kCrash or kTimeout.
  Optimised optimise(std::string_view module, std::span<const Pass> pipeline, const RunOptions& run) const;
  /// Starts a runner on what a whole pipeline has made of `graph`. Throws kUnsupported if part of it is not lowered.
  std::shared_ptr<Module> load(const tosa::Graph& graph, std::string_view lowered, const RunOptions& run) const;

  /// Starts mlir-opt itself, as a user would, and has it print the generic form.
  Optimised optimise_alone(std::string_view module, std::span<const Pass> pipeline, const RunOptions& run) const;
  /// Starts mlir-runner itself on a module that has the function `entry`. If it runs `as_fuzzed`, it gets
  /// kQuickCode and kPoisonedHeap.
  Exit run_alone(std::string_view lowered, bool as_fuzzed, const RunOptions& run) const;

 private:
  std::vector<std::string> runner_command(std::string file, bool is_quick) const;

  ExternalTool opt_;
  std::filesystem::path runner_;
  std::string libraries_;
  std::unique_ptr<ForkServer> opt_server_;
  std::unique_ptr<ForkServer> runner_server_;
};

}  // namespace tosafuzz::targets::mlir
