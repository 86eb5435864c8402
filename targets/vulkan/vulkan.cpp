// The vulkan target: Arm's model converter makes a VGF file, and the scenario runner runs that on the emulation layer.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "targets/makers.h"
#include "targets/mlir/diagnostics.h"
#include "targets/vulkan/installation.h"
#include "targets/vulkan/scenario.h"
#include "targets/workers.h"
#include "targets/wrong_element.h"
#include "tosa/mlir/text.h"
#include "tosa/verifier.h"

namespace tosafuzz::targets {
namespace {

constexpr std::string_view kConverter = "model converter";
constexpr std::string_view kScenarioRunner = "scenario runner";
/// Few drivers have the extension that the converter otherwise uses for constants.
constexpr const char* kPlainConstants = "--disable-replicated-composites";

/// SPIR-V's graphs have no control flow, state or shapes, and the converter narrows int64 to int32.
constexpr tosa::Parts kLackingInVulkan = tosa::part::kControlFlow | tosa::part::kVariable | tosa::part::kDynamic |
                                         tosa::part::kShape | tosa::part::kBlockScaled | tosa::part::kInt64;

/// Returns the first error of the runner or of a layer.
std::string runner_complaint(std::string_view printed) {
  for (const std::string_view line : lines_of(printed)) {
    for (const std::string_view mark : {"ERROR: ", "[ERROR] ", "what():  ", "error: "}) {
      if (line.contains(mark)) return std::string(line.substr(line.find(mark) + mark.size(), 300));
    }
  }
  return mlir::first_error(printed);
}

class VulkanBackend final : public Backend {
 public:
  explicit VulkanBackend(vulkan::Installation sdk) : Backend("vulkan", sdk.converter.pairs), sdk_(std::move(sdk)) {
    // Of the draft's new type rows, SPIR-V has only those of RESIZE.
    std::erase_if(support_.forms, [](generators::Form form) {
      return (form.row->needs & tosa::part::kDraft) != 0 && form.op <= tosa::Op::kDivShape &&
             form.op != tosa::Op::kResize;
    });
  }

  Info info(const Options& /*chosen*/) const override {
    return {.version = sdk_.converter.version,
            .support = &support_,
            .own_command = {"model-converter", "-i", "test.tosa", "-o", "test.vgf", kPlainConstants},
            .is_slow = true,
            .trial_cost = 8};
  }

  Execution run(const Job& job) const override {
    return in_scratch_folder([&](const formats::TemporaryFolder& folder) -> Execution {
      const Exit exit = convert(job, {"-o", folder.path() / "test.vgf", kPlainConstants}, folder);
      if (exit.code != 0) throw_for_converter(job.graph, exit.printed);
      if (job.last_stage == kConverter) return {.is_partial = true};
      return {execute(job, folder), std::string(kScenarioRunner)};
    });
  }

  /// The converter prints its TOSA between passes and can write it back, and the oracle says what each of those means.
  Blame blame(const Job& job) const override {
    return in_scratch_folder([&](const formats::TemporaryFolder& folder) -> Blame {
      const std::filesystem::path log = folder.path() / "log";
      const Result<Exit> exit = attempt([&] {
        return convert(job, {"-o", folder.path() / "test.vgf", kPlainConstants, "--dump-mlir"}, folder, log);
      });
      const std::string printed(as_text(formats::read_file(log)));
      if (!exit || exit->code != 0) {
        const std::string pass = mlir::dumped_pass(printed, /*is_last=*/true);
        return {pass.empty() ? "the model converter's reader" : pass + " of the model converter",
                {},
                mlir::backtrace_in(printed)};
      }
      for (const std::string_view dump : mlir::dumps_in(printed)) {
        if (!has_other_meaning(attempt([&] { return tosa::parse_mlir(dump); }), job.graph, job.inputs)) continue;
        return {dump.contains("IR Dump Before")
                    ? "the model converter's reader"
                    : mlir::dumped_pass(dump, /*is_last=*/false) + " of the model converter"};
      }
      const std::filesystem::path back = folder.path() / "back.tosa";
      const Result<tosa::Graph> written = attempt([&] {
        convert(job, {"-o", back, "--tosa-flatbuffer"}, folder);
        return tosa::deserialize(formats::read_file(back));
      });
      if (has_other_meaning(written, job.graph, job.inputs)) return {"the model converter's TOSA passes"};
      return {written ? "the model converter's TOSA passes, in SPIR-V or its emulation" : ""};
    });
  }

  std::vector<std::filesystem::path> files() const override {
    return with_libraries({sdk_.converter.program, sdk_.runner}, sdk_.layers, "libVkLayer");
  }

 private:
  [[noreturn]] static void throw_for_converter(const tosa::Graph& graph, std::string_view printed) {
    // SPIR-V's verifier is all that refuses what the converter was never meant to take.
    const std::string error = mlir::first_error(printed);
    const auto is_unlisted = [&](const tosa::Node& node) {
      const tosa::TypeRow* row = type_row_of(graph, node);
      return row != nullptr && (row->needs & tosa::part::kUnlisted) != 0;
    };
    if ((tosa::parts_needed(graph) & kLackingInVulkan) != 0 ||
        (error.contains("'spirv.") &&
         (tosa::uses_draft_tensors(graph) || std::ranges::any_of(graph.nodes, is_unlisted)))) {
      fail({ErrorKind::kUnsupported, "what SPIR-V's TOSA lacks"}, "the model converter refuses the graph: {}", error);
    }
    mlir::throw_for_errors("The model converter", kConverter, "the model converter gives up", printed);
  }

  /// If there is a `log`, it gets all that the converter prints, however long that is.
  Exit convert(const Job& job, std::vector<std::string> words, const formats::TemporaryFolder& folder,
               const std::filesystem::path& log = {}) const {
    const std::filesystem::path file = folder.path() / "test.tosa";
    formats::write_file(file, job.source->file.empty() ? tosa::serialize(job.graph) : job.source->file);
    words.insert(words.begin(), {sdk_.converter.program, "-i", file});
    return run_to_exit(log.empty() ? words : logged_to(log, words),
                       {kConverter, sdk_.converter.timeout_for(job.short_timeout), folder, mlir::first_error},
                       mlir::quick_crashes());
  }

  std::vector<tosa::Tensor> execute(const Job& job, const formats::TemporaryFolder& folder) const {
    const RunOptions run{kScenarioRunner, sdk_.converter.timeout_for(job.short_timeout), folder, runner_complaint};
    const std::filesystem::path outline = folder.path() / "template.json";
    const Exit dumped =
        run_to_exit({sdk_.dumper, "-i", folder.path() / "test.vgf", "--scenario-template", "-o", outline}, run);
    if (dumped.code != 0) {
      fail({ErrorKind::kInternal, kConverter}, "vgf_dump fails: {}", runner_complaint(dumped.printed));
    }
    const std::vector<std::filesystem::path> files =
        vulkan::write_scenario(as_text(formats::read_file(outline)), job.graph, job.inputs, folder.path(), kConverter);
    // A GPU's driver reserves far more address space than it uses.
    if (!sdk_.is_in_software) lift_memory_limit();
    const Exit exit = run_to_exit({sdk_.runner, "--scenario", folder.path() / "scenario.json", "--log-level", "error"},
                                  run, sdk_.environment);
    if (exit.code != 0) {
      fail({ErrorKind::kInternal, kScenarioRunner}, "the scenario runner gives up: {}", runner_complaint(exit.printed));
    }
    std::vector<tosa::Tensor> outputs(files.size());
    for (size_t i = 0; i < files.size(); ++i) {
      outputs[i] = read_output(files[i], job.graph.type(job.graph.outputs[i]), kScenarioRunner);
    }
    return outputs;
  }

  vulkan::Installation sdk_;
  generators::Support support_{.scope = tosa::part::kProfiles | tosa::part::kExtensions,
                               .percent_outside = 2,
                               .percent_probes = 30,
                               .lacks = kLackingInVulkan};
};

}  // namespace

TargetPtr make_vulkan(TargetKeys& keys) {
  const TargetPtr target = target_of<VulkanBackend>(vulkan::take_installation(keys));
  const Result<TargetPtr> tested = attempt([&] { return smoke_tested(target); });
  if (tested) return *tested;
  fail(ErrorKind::kBadInput,
       "{}; it needs a Vulkan 1.4 loader and a driver: 'micromamba create -p DIR -c conda-forge mesa-lavapipe "
       "libvulkan-loader' installs both, for driver=DIR/share/vulkan/icd.d/lvp_icd.x86_64.json",
       tested.error().message());
}

}  // namespace tosafuzz::targets
