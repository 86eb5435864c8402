#include "targets/external_tool.h"
#include "targets/makers.h"
#include "tosa/case.h"

namespace tosafuzz::targets {
namespace {

constexpr std::string_view kModelStage = "reference model";

/// Returns the first printed line that gives a reason, skipping the reference model's source locations and versions.
std::string model_complaint(std::string_view printed) {
  for (const std::string_view line : lines_of(printed)) {
    const bool is_place = line.contains("ASSERTION AT") || line.contains("FATAL ERROR AT") ||
                          line.contains("() fails AT") || line.contains("WARNING AT");
    if (!is_place && !line.contains("version")) return std::string(line.substr(0, 300));
  }
  return {};
}

class ReferenceModel final : public Backend {
 public:
  explicit ReferenceModel(ExternalTool tool) : Backend("refmodel", tool.pairs), tool_(std::move(tool)) {}

  Info info(const Options& /*chosen*/) const override {
    return {.version = tool_.version, .own_command = {"tosa_reference_model", "--test_desc", "desc.json"}};
  }

  Execution run(const Job& job) const override {
    return in_scratch_folder([&](const formats::TemporaryFolder& folder) {
      tosa::save_case(folder.path(), job.graph, {job.inputs.begin(), job.inputs.end()}, {}, job.source->original());
      // PATH is emptied, or the reference model would start a debugger on itself when it aborts.
      const auto [code, printed] =
          run_to_exit({tool_.program, "--test_desc", folder.path() / "desc.json"},
                      {kModelStage, tool_.timeout_for(job.short_timeout), folder, model_complaint},
                      {{"PATH", ""}, {"OMP_NUM_THREADS", "1"}});
      if (code != 0) {
        fail({ErrorKind::kInternal, kModelStage}, "the reference model {}: {}",
             code == 1   ? "calls the result unpredictable"
             : code == 2 ? "calls the graph invalid"
                         : fmt::format("exited with status {}", code),
             model_complaint(printed));
      }
      return Execution{read_outputs(folder.path(), job.graph, "npy", kModelStage), std::string(kModelStage)};
    });
  }

  std::vector<std::filesystem::path> files() const override { return {tool_.program}; }

 private:
  ExternalTool tool_;
};

}  // namespace

TargetPtr make_refmodel(TargetKeys& keys) {
  ExternalTool tool = take_tool(keys, {"tosa_reference_model"}, "pip install tosa-tools");
  skip_pip_script(tool, {"tosa_tools", "tosa_tools", "tosa_tools/bin/tosa_reference_model"});
  return target_of<ReferenceModel>(std::move(tool));
}

}  // namespace tosafuzz::targets
