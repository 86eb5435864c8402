#include <algorithm>

#include "targets/external_tool.h"
#include "targets/makers.h"
#include "targets/mlir/diagnostics.h"
#include "targets/mlir/memo.h"
#include "tosa/mlir_text.h"

namespace tosafuzz::targets {
namespace {

constexpr std::string_view kIreeCompiler = "IREE compiler";
constexpr std::string_view kIreeRuntime = "IREE runtime";
constexpr std::string_view kIreeInstaller = "pip install iree-base-compiler iree-base-runtime";

std::vector<std::string> iree_compilation(const std::string& program, const std::filesystem::path& folder) {
  return {program,
          folder / "test.mlir",
          "--iree-input-type=tosa",
          "--iree-hal-target-device=local",
          "--iree-hal-local-target-device-backends=llvm-cpu",
          "--iree-llvmcpu-target-cpu=host",
          "--mlir-disable-threading",
          "-o",
          folder / "test.vmfb"};
}

/// Nothing says what IREE must leave in the other 16.
void keep_48_bits(const std::filesystem::path& file) {
  if (!formats::path_exists(file)) return;
  Bytes bytes = formats::read_file(file);
  for (size_t at = 0; at + 8 <= bytes.size(); at += 8) store(&bytes[at], sign_extend(load<uint64_t>(&bytes[at]), 48));
  formats::write_file(file, bytes);
}

class IreeTarget final : public Target {
 public:
  IreeTarget(ExternalTool compiler, std::filesystem::path runtime)
      : tool_(std::move(compiler)), runtime_(std::move(runtime)) {}

  std::string name() const override { return target_string("iree", tool_.pairs); }
  std::string version() const override { return tool_.version; }
  const generators::Support& support() const override { return support_; }
  int trial_cost() const override { return 8; }
  std::vector<std::string> own_command() const override { return iree_compilation("iree-compile", {}); }

  Result<Execution> run(const Job& job) const override {
    return mlir::remembering(*this, job, [&] {
      return in_scratch_folder([&](const formats::TemporaryFolder& folder) {
        compile(job, folder);
        return execute(job, folder);
      });
    });
  }

 private:
  void compile(const Job& job, const formats::TemporaryFolder& folder) const {
    const auto is_int4 = [&](tosa::ValueId id) { return job.graph.type(id).dtype == tosa::DType::kInt4; };
    if (std::ranges::any_of(job.graph.inputs, is_int4) || std::ranges::any_of(job.graph.outputs, is_int4)) {
      unsupported("an int4 input or output, which IREE packs in a way of its own");
    }
    formats::write_file(folder.path() / "test.mlir", as_bytes(tosa::print_mlir(job.graph)));
    std::vector<std::string> words = iree_compilation(tool_.program, folder.path());
    words.emplace_back("--mlir-print-op-on-diagnostic=false");
    const Exit exit = run_to_exit(
        words, {kIreeCompiler, tool_.timeout_for(job.short_timeout), folder, mlir::first_error}, mlir::quick_crashes());
    if (exit.code != 0) mlir::throw_for_errors("IREE", kIreeCompiler, "IREE gives up", exit.printed);
  }

  Execution execute(const Job& job, const formats::TemporaryFolder& folder) const {
    std::vector<std::string> words{runtime_, "--device=local-sync", "--function=main",
                                   "--module=" + (folder.path() / "test.vmfb").string()};
    for (size_t i = 0; i < job.inputs.size(); ++i) {
      const std::filesystem::path file = folder.path() / fmt::format("input_{}.bin", i);
      formats::write_file(file, job.inputs[i].bytes());
      tosa::TensorType stored = job.inputs[i].type();
      if (stored.dtype == tosa::DType::kInt48) stored.dtype = tosa::DType::kInt64;  // As IREE widens it.
      const std::string type = tosa::mlir_type(stored, "");
      words.push_back(fmt::format("--input={}=@{}", type.substr(1, type.size() - 2), file.string()));
    }
    for (size_t i = 0; i < job.graph.outputs.size(); ++i) {
      words.push_back(fmt::format("--output=@{}/output_{}.bin", folder.path().string(), i));
    }
    const Exit exit =
        run_to_exit(words, {kIreeRuntime, tool_.timeout_for(job.short_timeout), folder, mlir::first_error});
    if (exit.code != 0) mlir::throw_for_errors("IREE", kIreeRuntime, "the compiled module cannot be run", exit.printed);
    for (size_t i = 0; i < job.graph.outputs.size(); ++i) {
      if (job.graph.type(job.graph.outputs[i]).dtype != tosa::DType::kInt48) continue;
      keep_48_bits(folder.path() / fmt::format("output_{}.bin", i));
    }
    return {read_outputs(folder.path(), job.graph, "bin", kIreeRuntime), std::string(kIreeRuntime)};
  }

  ExternalTool tool_;
  std::filesystem::path runtime_;
  generators::Support support_{.percent_probes = 30, .lacks = tosa::part::kShape};
};

}  // namespace

TargetPtr make_iree(TargetOptions& options) {
  ExternalTool compiler = take_tool(options, {"iree-compile"}, kIreeInstaller, std::chrono::seconds(120));
  std::error_code error;
  const std::filesystem::path beside = std::filesystem::canonical(compiler.program, error).parent_path();
  std::optional<std::filesystem::path> found = find_program(beside / "iree-run-module");
  if (!found) found = find_program("iree-run-module");
  if (!found) {
    fail(ErrorKind::kBadInput, "iree-run-module is neither in {} nor on the PATH; install it with '{}'",
         beside.string(), kIreeInstaller);
  }
  ExternalTool runtime{*found};
  skip_pip_script(compiler, {"iree_base_compiler", "iree.compiler", "iree/compiler/_mlir_libs/iree-compile"});
  skip_pip_script(runtime, {"iree_base_runtime", "iree._runtime", "iree/_runtime_libs/iree-run-module"});
  return tried_out(std::make_shared<IreeTarget>(std::move(compiler), std::move(runtime.program)));
}

}  // namespace tosafuzz::targets
