// The mlir target: mlir-opt rewrites and lowers the graph, and mlir-runner runs it.
#include <algorithm>

#include "targets/makers.h"
#include "targets/mlir/blame.h"
#include "targets/mlir/diagnostics.h"
#include "tosa/mlir/text.h"
#include "tosa/verifier.h"

namespace tosafuzz::targets {
namespace {

using mlir::Stage;

constexpr std::string_view kValidator = "MLIR validator";
constexpr std::string_view kTosaPasses = "MLIR passes";
constexpr std::string_view kLowering = "MLIR lowering";

[[noreturn]] void throw_for_validator(const tosa::Graph& graph, std::string_view error) {
  // Each release of LLVM follows the draft of its day, and the draft still gains type rows.
  if (error.contains("did not align with any profile") && error.contains("i64") && tosa::verify(graph)) {
    fail({ErrorKind::kUnsupported, "MLIR: a type row that its draft lacks"}, "MLIR refuses the graph: {}", error);
  }
  fail({ErrorKind::kInternal, kValidator}, "MLIR calls the graph invalid: {}", error);
}

class MlirBackend final : public Backend {
 public:
  explicit MlirBackend(const ExternalTool& tool)
      : Backend("mlir", tool.pairs, mlir::pipeline_options()), tools_(tool) {}

  Info info(const Options& chosen) const override {
    static const generators::Support all{.scope = tosa::part::kProfiles | tosa::part::kExtensions,
                                         .percent_outside = 2,
                                         .percent_probes = 50,
                                         .lacks = mlir::kLacking,
                                         .dynamic_products = false};
    // MLIR lowers a TRANSPOSE_CONV2D only after it has been decomposed.
    static const generators::Support undecomposed = [] {
      generators::Support support = all;
      std::erase_if(support.forms, [](generators::Form form) { return form.op == tosa::Op::kTransposeConv2d; });
      return support;
    }();
    Info info{.version = tools_.tool().version, .support = &undecomposed, .is_slow = true};
    for (const mlir::Pass& pass : mlir::optional_passes(chosen)) {
      if (pass.name == "tosa-optional-decompositions") info.support = &all;
      if (pass.is_general()) info.general_passes.push_back(pass.name);
    }
    return info;
  }

  Execution run(const Job& job) const override {
    return in_scratch_folder([&](const formats::TemporaryFolder& folder) -> Execution {
      const RunOptions run{mlir::kOptimiser, tools_.tool().timeout_for(job.short_timeout), folder, mlir::first_error};
      const bool ends_in_tosa = job.last_stage == kValidator || job.last_stage == kTosaPasses;
      const mlir::Pipeline pipeline =
          up_to(ends_in_tosa ? Stage::kRevalidation : Stage::kLlvm, mlir::pipeline_for(job.graph, *job.options));
      const std::string lowered = lower(job.graph, pipeline, run);
      if (ends_in_tosa || job.last_stage == kLowering || job.last_stage == mlir::kOptimiser) {
        return {.is_partial = true};
      }
      const std::shared_ptr<mlir::Module> module = tools_.load(job.graph, lowered, run);
      // The runner cannot reset variables, so only a graph without any can be invoked again.
      return {.outputs = module->run(job.inputs, folder),
              .stage = std::string(mlir::kRunner),
              .instance = job.graph.variables.empty() ? module : nullptr};
    });
  }

  Blame blame(const Job& job) const override { return mlir::blame(tools_, job); }

  std::vector<std::filesystem::path> files() const override {
    std::error_code error;
    const std::filesystem::path program = std::filesystem::canonical(tools_.tool().program, error);
    return with_libraries({program}, program.parent_path().parent_path() / "lib", "libMLIR");
  }

 private:
  std::string lower(const tosa::Graph& graph, const mlir::Pipeline& pipeline, const RunOptions& run) const {
    const std::string module = tosa::print_mlir(graph);
    mlir::Optimised whole = tools_.optimise(module, pipeline, run);
    if (whole.text) return std::move(*whole.text);
    // mlir-opt's errors do not name their pass, so the stages are tried one by one.
    const std::string error = mlir::first_error(whole.printed);
    const auto fails_by = [&](Stage last) {
      return pipeline.back().stage <= last || !tools_.optimise(module, up_to(last, pipeline), run).text;
    };
    if (!error.starts_with("failed to legalize") && fails_by(Stage::kRevalidation)) {
      if (fails_by(Stage::kValidation)) throw_for_validator(graph, error);
      if (error.empty()) fail({ErrorKind::kInternal, kTosaPasses}, "a pass fails without a message");
      fail({ErrorKind::kInternal, kTosaPasses}, "the passes make the graph illegal: {}", error);
    }
    mlir::throw_for_errors("MLIR", kLowering, "lowering fails", whole.printed);
  }

  mlir::Tools tools_;
};

}  // namespace

TargetPtr make_mlir(TargetKeys& keys) {
  Options options = take_options(mlir::pipeline_options(), keys);
  const ExternalTool tool = take_tool(keys, {"mlir-opt-22", "mlir-opt"}, "apt install mlir-22-tools");
  const auto backend = std::make_shared<MlirBackend>(tool);
  smoke_tested(std::make_shared<Target>(backend));
  return std::make_shared<Target>(backend, std::move(options));
}

}  // namespace tosafuzz::targets
