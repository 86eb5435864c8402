#include <algorithm>

#include "targets/makers.h"
#include "targets/mlir/memo.h"
#include "targets/mlir/tools.h"

namespace tosafuzz::targets {
namespace {

/// A graph in a running module.
struct Loaded {
  std::shared_ptr<mlir::Module> module;
  size_t index = 0;
  std::chrono::seconds timeout;
  /// A second run would begin where the first left them.
  bool has_variables = false;

  Execution run(std::span<const tosa::Tensor> inputs, const formats::TemporaryFolder& folder) const {
    Execution execution{module->run(index, inputs, timeout, folder), "MLIR runner"};
    if (has_variables) return execution;
    execution.run_on = [*this](std::span<const tosa::Tensor> others) {
      Result<Execution> next = in_scratch_folder([&](const auto& own) { return run(others, own); });
      return next ? std::move(*next) : Execution{.error = next.error()};
    };
    return execution;
  }
};

class MlirTarget final : public Target {
 public:
  MlirTarget(std::shared_ptr<const mlir::Tools> tools, mlir::PassPipeline pipeline)
      : tools_(std::move(tools)), pipeline_(std::move(pipeline)) {}

  std::string name() const override {
    std::vector<std::string> pairs = pairs_of(pipeline_);
    std::ranges::copy(tools_->tool().pairs, std::back_inserter(pairs));
    return target_string("mlir", pairs);
  }
  std::string version() const override { return tools_->tool().version; }

  const generators::Support& support() const override {
    static const generators::Support all{.percent_outside = 2, .percent_probes = 50, .lacks = mlir::kLacking};
    static const generators::Support lowered = [] {
      generators::Support support = all;
      std::erase_if(support.forms, [](generators::Form form) { return form.op == tosa::Op::kTransposeConv2d; });
      return support;
    }();
    // Only its decomposition gets a TRANSPOSE_CONV2D lowered.
    return !pipeline_.passes || std::ranges::count(*pipeline_.passes, "decompose") > 0 ? all : lowered;
  }

  TargetPtr draw_options(generators::Choices& choices) const override {
    return with(draw_pipeline(pipeline_, choices));
  }

  Result<Execution> run(const Job& job) const override {
    return mlir::remembering(*this, job, [&] {
      return in_scratch_folder([&](const formats::TemporaryFolder& folder) {
        const std::chrono::seconds timeout = tools_->tool().timeout_for(job.short_timeout);
        return Loaded{tools_->compile(job.graph, pipeline_, timeout, folder), 0, timeout, !job.graph.variables.empty()}
            .run(job.inputs, folder);
      });
    });
  }

  bool runs_batches() const override { return true; }

  std::vector<std::optional<Execution>> run_batch(std::span<const Member> members) const override {
    std::vector<const tosa::Graph*> graphs;
    std::vector<mlir::PassPipeline> pipelines;
    for (const auto& [target, job] : members) {
      graphs.push_back(&job.graph);
      pipelines.push_back(dynamic_cast<const MlirTarget&>(target).pipeline_);
    }
    std::vector<std::optional<Execution>> results(members.size());
    // After an error, the rest run alone.
    [[maybe_unused]] const Result<void> done = with_scratch_folder([&](const formats::TemporaryFolder& folder) {
      const std::shared_ptr<mlir::Module> module = tools_->compile(graphs, pipelines, folder);
      for (size_t i = 0; i < members.size(); ++i) {
        if (graphs[i] == nullptr) continue;
        results[i] =
            Loaded{module, i, tools_->tool().timeout_for(/*short_timeout=*/true), !graphs[i]->variables.empty()}.run(
                members[i].job.inputs, folder);
      }
    });
    return results;
  }

  std::vector<TargetPtr> simpler() const override {
    std::vector<TargetPtr> list;
    for (mlir::PassPipeline& pipeline : simpler_pipelines(pipeline_)) list.push_back(with(std::move(pipeline)));
    return list;
  }

  TargetPtr with_options_of(std::string_view target) const override {
    TargetOptions options(pairs_in(target));
    return with(mlir::take_pipeline(options));
  }

  std::vector<std::string> own_command() const override {
    // It stops before lowering where the passes are all that a fault needs, so that the wrong TOSA is printed.
    const std::string passes = rewriting(pipeline_);
    const std::string lower = passes.empty() || pipeline_.lower ? lowering(pipeline_) : "";
    return {"mlir-opt", "test.mlir",
            "--pass-pipeline=" + mlir::pipeline_of({mlir::validation(~mlir::kLacking), passes, lower})};
  }

 private:
  TargetPtr with(mlir::PassPipeline pipeline) const {
    return std::make_shared<MlirTarget>(tools_, std::move(pipeline));
  }

  std::shared_ptr<const mlir::Tools> tools_;
  mlir::PassPipeline pipeline_;
};

}  // namespace

TargetPtr make_mlir(TargetOptions& options) {
  mlir::PassPipeline pipeline = mlir::take_pipeline(options);
  ExternalTool tool = take_tool(options, {"mlir-opt-22", "mlir-opt"}, "apt install mlir-22-tools");
  return tried_out(
      std::make_shared<MlirTarget>(std::make_shared<const mlir::Tools>(std::move(tool)), std::move(pipeline)));
}

}  // namespace tosafuzz::targets
