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
  std::chrono::seconds patience;
  /// A second run would begin where the first left them.
  bool has_variables = false;

  Execution run(std::span<const tosa::Tensor> inputs, const formats::TemporaryFolder& folder) const {
    Execution execution{module->run(index, inputs, patience, folder), "MLIR runner"};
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
  MlirTarget(std::shared_ptr<const mlir::Tools> tools, mlir::Recipe recipe)
      : tools_(std::move(tools)), recipe_(std::move(recipe)) {}

  std::string name() const override {
    std::vector<std::string> pairs = pairs_of(recipe_);
    std::ranges::copy(tools_->peer().pairs, std::back_inserter(pairs));
    return target_string("mlir", pairs);
  }
  std::string version() const override { return tools_->peer().version; }

  const generators::Support& support() const override {
    static const generators::Support all{.percent_outside = 2, .percent_probes = 50, .lacks = mlir::kLacking};
    static const generators::Support lowered = [] {
      generators::Support support = all;
      std::erase_if(support.forms, [](generators::Form form) { return form.op == tosa::Op::kTransposeConv2d; });
      return support;
    }();
    // Only its decomposition gets a TRANSPOSE_CONV2D lowered.
    return !recipe_.passes || std::ranges::count(*recipe_.passes, "decompose") > 0 ? all : lowered;
  }

  TargetPtr settle(generators::Choices& choices) const override { return with(draw_recipe(recipe_, choices)); }

  Result<Execution> run(const Job& job) const override {
    return mlir::remembering(*this, job, [&] {
      return in_scratch_folder([&](const formats::TemporaryFolder& folder) {
        const std::chrono::seconds patience = tools_->peer().patience(job.hurried);
        return Loaded{tools_->compile(job.graph, recipe_, patience, folder), 0, patience, !job.graph.variables.empty()}
            .run(job.inputs, folder);
      });
    });
  }

  bool runs_batches() const override { return true; }

  std::vector<std::optional<Execution>> run_batch(std::span<const Member> members) const override {
    std::vector<const tosa::Graph*> graphs;
    std::vector<mlir::Recipe> recipes;
    for (const auto& [target, job] : members) {
      graphs.push_back(&job.graph);
      recipes.push_back(dynamic_cast<const MlirTarget&>(target).recipe_);
    }
    std::vector<std::optional<Execution>> results(members.size());
    // After an error, the rest run alone.
    [[maybe_unused]] const Result<void> done = with_scratch_folder([&](const formats::TemporaryFolder& folder) {
      const std::shared_ptr<mlir::Module> module = tools_->compile(graphs, recipes, folder);
      for (size_t i = 0; i < members.size(); ++i) {
        if (graphs[i] == nullptr) continue;
        results[i] = Loaded{module, i, tools_->peer().patience(/*hurried=*/true), !graphs[i]->variables.empty()}.run(
            members[i].job.inputs, folder);
      }
    });
    return results;
  }

  std::vector<TargetPtr> simpler() const override {
    std::vector<TargetPtr> list;
    for (mlir::Recipe& recipe : simpler_recipes(recipe_)) list.push_back(with(std::move(recipe)));
    return list;
  }

  TargetPtr with_options_of(std::string_view target) const override {
    TargetOptions options(pairs_in(target));
    return with(mlir::take_recipe(options));
  }

  std::vector<std::string> own_command() const override {
    // It stops before lowering where the passes are all that a fault needs, so that the wrong TOSA is printed.
    const std::string passes = rewriting(recipe_);
    const std::string lower = passes.empty() || recipe_.lower ? lowering(recipe_) : "";
    return {"mlir-opt", "test.mlir",
            "--pass-pipeline=" + mlir::pipeline_of({mlir::validation(~mlir::kLacking), passes, lower})};
  }

 private:
  TargetPtr with(mlir::Recipe recipe) const { return std::make_shared<MlirTarget>(tools_, std::move(recipe)); }

  std::shared_ptr<const mlir::Tools> tools_;
  mlir::Recipe recipe_;
};

}  // namespace

TargetPtr make_mlir(TargetOptions& options) {
  mlir::Recipe recipe = mlir::take_recipe(options);
  Peer peer = take_peer(options, {"mlir-opt-22", "mlir-opt"}, "apt install mlir-22-tools");
  return tried_out(
      std::make_shared<MlirTarget>(std::make_shared<const mlir::Tools>(std::move(peer)), std::move(recipe)));
}

}  // namespace tosafuzz::targets
