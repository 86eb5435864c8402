#include <fmt/format.h>

#include <algorithm>

#include "targets/external_tool.h"
#include "targets/makers.h"
#include "targets/mlir/diagnostics.h"
#include "targets/mlir/harness.h"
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

/// Sign-extends int48 outputs: IREE's top 16 bits are unspecified.
void sign_extend_int48(const std::filesystem::path& file) {
  if (!formats::path_exists(file)) return;
  Bytes bytes = formats::read_file(file);
  for (size_t at = 0; at + 8 <= bytes.size(); at += 8) store(&bytes[at], sign_extend(load<uint64_t>(&bytes[at]), 48));
  formats::write_file(file, bytes);
}

/// Prints the graph as an MLIR function called `name`. Throws kUnsupported.
std::string iree_function(const tosa::Graph& graph, std::string_view name) {
  const auto is_int4 = [&](tosa::ValueId id) { return graph.type(id).dtype == tosa::DType::kInt4; };
  if (std::ranges::any_of(graph.inputs, is_int4) || std::ranges::any_of(graph.outputs, is_int4)) {
    unsupported("an int4 input or output, which IREE packs in a way of its own");
  }
  return tosa::print_mlir(graph, name);
}

/// Empties each function in which the compiler reports an error, and returns whether there was one.
bool drop_failed_functions(std::vector<std::string>& functions, std::string_view printed) {
  bool has_dropped = false;
  int64_t line = 1;
  for (std::string& function : functions) {
    for (const int64_t end = line + std::ranges::count(function, '\n'); line < end; ++line) {
      if (!printed.contains(fmt::format("test.mlir:{}:", line))) continue;
      function.clear();
      has_dropped = true;
    }
  }
  return has_dropped;
}

class IreeBackend final : public Backend {
 public:
  IreeBackend(ExternalTool compiler, std::filesystem::path runtime)
      : Backend("iree", compiler.pairs), tool_(std::move(compiler)), runtime_(std::move(runtime)) {}

  Info info(const Options& /*chosen*/) const override {
    return {.version = tool_.version,
            .support = &support_,
            .own_command = iree_compilation("iree-compile", {}),
            .starts_slowly = true,
            .trial_cost = 8};
  }

  Execution run(const Job& job) const override {
    return in_scratch_folder([&](const formats::TemporaryFolder& folder) {
      const Exit exit = compile({iree_function(job.graph, "main")}, job.short_timeout, folder);
      if (exit.code != 0) mlir::throw_for_errors("IREE", kIreeCompiler, "IREE gives up", exit.printed);
      return execute(job, "main", folder);
    });
  }

  std::vector<std::optional<Execution>> run_batch(std::span<const Job> jobs) const override {
    std::vector<std::string> functions;
    for (const Job& job : jobs) {
      // Graphs with variables are left out of the batch, since their variables' names could clash.
      const auto function = attempt([&] { return iree_function(job.graph, mlir::function_name(functions.size())); });
      functions.push_back(function && job.graph.variables.empty() ? *function : "");
    }
    std::vector<std::optional<Execution>> results(jobs.size());
    const auto run_all = [&](const formats::TemporaryFolder& folder) {
      for (Exit exit; (exit = compile(functions, false, folder)).code != 0;) {
        if (!drop_failed_functions(functions, exit.printed)) return;
      }
      for (size_t i = 0; i < jobs.size(); ++i) {
        if (!functions[i].empty()) results[i] = execute(jobs[i], mlir::function_name(i), folder);
      }
    };
    // After an error, the remaining jobs get no result, and the caller runs them alone.
    std::ignore = attempt([&] { with_scratch_folder(run_all); });
    return results;
  }

  /// IREE's programs are small, and its code is in a library beside them.
  std::vector<std::filesystem::path> files() const override {
    return with_libraries({tool_.program, runtime_}, tool_.program.parent_path(), "libIREECompiler");
  }

 private:
  Exit compile(const std::vector<std::string>& functions, bool short_timeout,
               const formats::TemporaryFolder& folder) const {
    formats::write_file(folder.path() / "test.mlir", as_bytes(fmt::to_string(fmt::join(functions, ""))));
    std::vector<std::string> words = iree_compilation(tool_.program, folder.path());
    words.emplace_back("--mlir-print-op-on-diagnostic=false");
    return run_to_exit(words, {kIreeCompiler, tool_.timeout_for(short_timeout), folder, mlir::first_error},
                       mlir::quick_crashes());
  }

  Execution execute(const Job& job, const std::string& function, const formats::TemporaryFolder& folder) const {
    std::vector<std::string> words{runtime_, "--device=local-sync", "--function=" + function,
                                   "--module=" + (folder.path() / "test.vmfb").string()};
    for (size_t i = 0; i < job.inputs.size(); ++i) {
      const std::filesystem::path file = folder.path() / fmt::format("input_{}.bin", i);
      formats::write_file(file, job.inputs[i].bytes());
      tosa::TensorType stored = job.inputs[i].type();
      if (stored.dtype == tosa::DType::kInt48) stored.dtype = tosa::DType::kInt64;  // IREE widens int48 to int64.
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
      sign_extend_int48(folder.path() / fmt::format("output_{}.bin", i));
    }
    return {read_outputs(folder.path(), job.graph, "bin", kIreeRuntime), std::string(kIreeRuntime)};
  }

  ExternalTool tool_;
  std::filesystem::path runtime_;
  generators::Support support_{.percent_probes = 30, .lacks = tosa::part::kShape};
};

}  // namespace

TargetPtr make_iree(TargetKeys& keys) {
  ExternalTool compiler = take_tool(keys, {"iree-compile"}, kIreeInstaller, std::chrono::seconds(120));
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
  return smoke_tested(target_of<IreeBackend>(std::move(compiler), std::move(runtime.program)));
}

}  // namespace tosafuzz::targets
