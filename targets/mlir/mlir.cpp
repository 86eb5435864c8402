// The mlir target: mlir-opt rewrites and lowers the graph, and mlir-runner runs it.
#include <algorithm>

#include "targets/makers.h"
#include "targets/mlir/tools.h"

namespace tosafuzz::targets {
namespace {

/// One of the graphs of a running module.
class LoadedGraph final : public Instance {
 public:
  LoadedGraph(std::shared_ptr<mlir::Module> module, size_t index, std::chrono::seconds timeout)
      : module_(std::move(module)), index_(index), timeout_(timeout) {}

  Execution run(std::span<const tosa::Tensor> inputs, const formats::TemporaryFolder& folder) const {
    return {module_->run(index_, inputs, timeout_, folder), "MLIR runner"};
  }

  Execution invoke(std::span<const tosa::Tensor> inputs, const Probe& /*probe*/) override {
    auto next = attempt([&] { return in_scratch_folder([&](const auto& folder) { return run(inputs, folder); }); });
    return next ? std::move(*next) : Execution{.error = next.error()};
  }

 private:
  std::shared_ptr<mlir::Module> module_;
  size_t index_;
  std::chrono::seconds timeout_;
};

Execution run_first(const std::shared_ptr<LoadedGraph>& loaded, const Job& job,
                    const formats::TemporaryFolder& folder) {
  Execution execution = loaded->run(job.inputs, folder);
  // The runner cannot reset variables, so only a graph without any can be invoked again.
  if (job.graph.variables.empty()) execution.instance = loaded;
  return execution;
}

class MlirBackend final : public Backend {
 public:
  explicit MlirBackend(const ExternalTool& tool)
      : Backend("mlir", tool.pairs, mlir::pipeline_options()), tools_(tool) {}

  Info info(const Options& chosen) const override {
    static const generators::Support all{.percent_outside = 2, .percent_probes = 50, .lacks = mlir::kLacking};
    // MLIR lowers a TRANSPOSE_CONV2D only after the pass "decompose".
    static const generators::Support undecomposed = [] {
      generators::Support support = all;
      std::erase_if(support.forms, [](generators::Form form) { return form.op == tosa::Op::kTransposeConv2d; });
      return support;
    }();
    const mlir::PassPipeline pipeline(chosen);
    // If a fault needs only the TOSA passes, own_command stops before lowering, so that it prints the wrong TOSA.
    const std::string passes = rewriting(pipeline);
    const std::string lower = passes.empty() || !pipeline.lower.empty() ? lowering(pipeline) : "";
    return {.version = tools_.tool().version,
            .support = std::ranges::count(pipeline.passes, "decompose") > 0 ? &all : &undecomposed,
            .own_command = {"mlir-opt", "test.mlir",
                            "--pass-pipeline=" + mlir::pipeline_of({mlir::validation(~mlir::kLacking), passes, lower})},
            .starts_slowly = true};
  }

  Execution run(const Job& job) const override {
    return in_scratch_folder([&](const formats::TemporaryFolder& folder) {
      const std::chrono::seconds timeout = tools_.tool().timeout_for(job.short_timeout);
      const auto module = tools_.compile(job.graph, mlir::PassPipeline(*job.options), timeout, folder);
      return run_first(std::make_shared<LoadedGraph>(module, 0, timeout), job, folder);
    });
  }

  std::vector<std::optional<Execution>> run_batch(std::span<const Job> jobs) const override {
    std::vector<const tosa::Graph*> graphs;
    std::vector<mlir::PassPipeline> pipelines;
    for (const Job& job : jobs) {
      graphs.push_back(&job.graph);
      pipelines.emplace_back(*job.options);
    }
    std::vector<std::optional<Execution>> results(jobs.size());
    const auto run_all = [&](const formats::TemporaryFolder& folder) {
      const std::shared_ptr<mlir::Module> module = tools_.compile(graphs, pipelines, folder);
      const std::chrono::seconds timeout = tools_.tool().timeout_for(/*short_timeout=*/true);
      for (size_t i = 0; i < jobs.size(); ++i) {
        if (graphs[i] == nullptr) continue;
        results[i] = run_first(std::make_shared<LoadedGraph>(module, i, timeout), jobs[i], folder);
      }
    };
    // After an error, the remaining jobs get no result, and the caller runs them alone.
    std::ignore = attempt([&] { with_scratch_folder(run_all); });
    return results;
  }

  std::vector<std::filesystem::path> files() const override {
    std::error_code error;
    const std::filesystem::path program = std::filesystem::canonical(tools_.tool().program, error);
    return with_libraries({program}, program.parent_path().parent_path() / "lib", "libMLIR");
  }

 private:
  mlir::Tools tools_;
};

}  // namespace

TargetPtr make_mlir(TargetKeys& keys) {
  Options options = take_options(mlir::pipeline_options(), keys);
  const ExternalTool tool = take_tool(keys, {"mlir-opt-22", "mlir-opt"}, "apt install mlir-22-tools");
  return smoke_tested(std::make_shared<Target>(std::make_shared<MlirBackend>(tool), std::move(options)));
}

}  // namespace tosafuzz::targets
