// The iree target: iree-compile compiles the graph for the host, and iree-run-module runs it.
#include <fmt/format.h>

#include <algorithm>

#include "targets/fork_server/fork_server.h"
#include "targets/makers.h"
#include "targets/mlir/diagnostics.h"
#include "targets/mlir/harness.h"
#include "tosa/mlir/text.h"
#include "tosa/verifier.h"

namespace tosafuzz::targets {
namespace {

constexpr std::string_view kIreeCompiler = "IREE compiler";
constexpr std::string_view kIreeRuntime = "IREE runtime";
constexpr std::string_view kIreeInstaller = "pip install iree-base-compiler iree-base-runtime";
constexpr const char* kIreeModule = "test.vmfb";
constexpr tosa::Parts kLackingInIree = tosa::part::kShape | tosa::part::kBlockScaled | tosa::part::kDraft;

using Words = std::vector<std::string>;

/// A point at which the compiler can stop. A reducer's trials need go no further than the one that reports an error.
struct Phase {
  std::string_view stage;
  std::string_view name;

  Words with(Words flags) const {
    flags.push_back(fmt::format("--compile-to={}", name));
    return flags;
  }
};
constexpr std::array kEarlyPhases{Phase{"IREE importer", "input"}, Phase{"IREE optimiser", "stream"}};

struct CompiledFunction {
  Bytes file;
  std::string name;
};

std::vector<Option> iree_options() {
  return {{"opt", {"O0", "O1", "O2", "O3"}, {"O0", "O0", "O2", "O3"}, ""},
          {"layout", {"plain", "tiled"}, {"plain", "plain", "plain", "tiled"}, ""},
          {"cpu", {"host", "generic"}, {"host", "host", "host", "generic"}, ""}};
}

Words iree_flags(const Options& options) {
  Words flags{"--iree-input-type=tosa", "--iree-hal-target-device=local",
              "--iree-hal-local-target-device-backends=llvm-cpu",
              fmt::format("--iree-llvmcpu-target-cpu={}", value_of(options, "cpu") == "generic" ? "generic" : "host")};
  if (const std::string_view level = value_of(options, "opt"); !level.empty() && level != "O0") {
    flags.push_back(fmt::format("--iree-opt-level={}", level));
  }
  if (value_of(options, "layout") == "tiled") flags.emplace_back("--iree-opt-data-tiling");
  return flags;
}

Words iree_command(std::string program, const Words& flags) {
  Words words{std::move(program), kServedInput};
  words.insert(words.end(), flags.begin(), flags.end());
  words.insert(words.end(), {"--mlir-disable-threading", "-o", kIreeModule});
  return words;
}

/// Throws kUnsupported.
std::string iree_text(const tosa::Graph& graph) {
  const auto is_int4 = [&](tosa::ValueId id) { return graph.type(id).dtype == tosa::DType::kInt4; };
  if (std::ranges::any_of(graph.inputs, is_int4) || std::ranges::any_of(graph.outputs, is_int4)) {
    unsupported("an int4 input or output, which IREE packs in a way of its own");
  }
  if ((tosa::parts_needed(graph) & kLackingInIree) != 0) {
    unsupported("the operators of the TOSA 1.1 draft, which IREE cannot lower");
  }
  return tosa::print_mlir(graph);
}

/// A compiled module. Each invocation starts the runtime, which takes a few milliseconds.
class IreeModule final : public Instance {
 public:
  IreeModule(CompiledFunction function, mlir::Ends ends, std::filesystem::path runtime, std::chrono::seconds timeout)
      : function_(std::move(function)), ends_(std::move(ends)), runtime_(std::move(runtime)), timeout_(timeout) {}

  Execution run(std::span<const tosa::Tensor> inputs) const {
    return in_scratch_folder([&](const formats::TemporaryFolder& folder) {
      const auto file = [&](std::string_view stem, size_t i) {
        return folder.path() / fmt::format("{}_{}.bin", stem, i);
      };
      formats::write_file(folder.path() / kIreeModule, function_.file);
      Words words{runtime_, "--device=local-sync", "--function=" + function_.name,
                  "--module=" + (folder.path() / kIreeModule).string()};
      for (size_t i = 0; i < inputs.size(); ++i) {
        formats::write_file(file("input", i), inputs[i].bytes());
        tosa::TensorType stored = inputs[i].type();
        if (stored.dtype == tosa::DType::kInt48) stored.dtype = tosa::DType::kInt64;  // IREE widens int48 to int64.
        const std::string type = tosa::mlir_type(stored, "");
        words.push_back(fmt::format("--input={}=@{}", type.substr(1, type.size() - 2), file("input", i).string()));
      }
      for (size_t i = 0; i < ends_.outputs.size(); ++i) words.push_back("--output=@" + file("output", i).string());
      const Exit exit = run_to_exit(words, {kIreeRuntime, timeout_, folder, mlir::first_error});
      if (exit.code != 0) {
        mlir::throw_for_errors("IREE", kIreeRuntime, "the compiled module cannot be run", exit.printed);
      }
      Execution execution{.stage = std::string(kIreeRuntime)};
      for (const tosa::TensorType& type : ends_.outputs) {
        execution.outputs.push_back(read_output(file("output", execution.outputs.size()), type));
      }
      return execution;
    });
  }

  Execution invoke(std::span<const tosa::Tensor> inputs, const Probe& /*probe*/) override {
    Result<Execution> next = attempt([&] { return run(inputs); });
    return next ? std::move(*next) : Execution{.error = next.error()};
  }

 private:
  /// The top 16 bits of an int48 output are unspecified.
  static tosa::Tensor read_output(const std::filesystem::path& file, const tosa::TensorType& type) {
    if (type.dtype != tosa::DType::kInt48) return targets::read_output(file, type, kIreeRuntime);
    return mlir::tensor_in_memory(type,
                                  targets::read_output(file, {tosa::DType::kInt64, type.shape}, kIreeRuntime).bytes());
  }

  CompiledFunction function_;
  mlir::Ends ends_;
  std::filesystem::path runtime_;
  std::chrono::seconds timeout_;
};

class IreeBackend final : public Backend {
 public:
  IreeBackend(ExternalTool compiler, std::filesystem::path runtime)
      : Backend("iree", compiler.pairs, iree_options()), tool_(std::move(compiler)), runtime_(std::move(runtime)) {}

  Info info(const Options& chosen) const override {
    return {.version = tool_.version,
            .support = &support_,
            .own_command = iree_command("iree-compile", iree_flags(chosen)),
            .is_slow = true,
            .trial_cost = 8};
  }

  Execution run(const Job& job) const override {
    const std::string text = iree_text(job.graph);
    const std::chrono::seconds timeout = tool_.timeout_for(job.short_timeout);
    const Words flags = iree_flags(*job.options);
    for (const Phase& phase : kEarlyPhases) {
      if (job.last_stage != phase.stage) continue;
      const Exit exit = compile(text, {phase.stage, timeout}, phase.with(flags)).first;
      if (exit.code != 0) mlir::throw_for_errors("IREE", phase.stage, "IREE gives up", exit.printed);
      return {.is_partial = true};
    }
    // A reducer tries one graph on several inputs.
    const auto known = job.short_timeout ? compiled_.find({flags, text}) : compiled_.end();
    const auto module = std::make_shared<IreeModule>(
        known != compiled_.end() ? known->second : compile_alone(job, text), mlir::Ends(job.graph), runtime_, timeout);
    Execution execution = module->run(job.inputs);
    if (job.graph.variables.empty()) execution.instance = module;
    return execution;
  }

  /// Of the 190 ms that a graph of one operator takes, 155 are the same for any module. One error fails them all.
  bool wants_batch(const Job& job) const override {
    const Result<std::string> text = attempt([&] { return iree_text(job.graph); });
    return text && job.last_stage.empty() && job.graph.variables.empty() &&
           !compiled_.contains({iree_flags(*job.options), *text});
  }

  void compile_batch(const Job& job, std::span<const std::string> modules) const override {
    const auto name_of = [&](const std::string& module) { return fmt::format("main{}", &module - modules.data()); };
    std::string text;
    for (const std::string& module : modules) {
      text += std::string(module).replace(module.find("@main") + 1, 4, name_of(module));
    }
    const Words flags = iree_flags(*job.options);
    auto [exit, file] = compile(text, {kIreeCompiler, tool_.timeout_for(job.short_timeout)}, flags);
    if (exit.code != 0) return;
    for (const std::string& module : modules) remember(flags, module, {file, name_of(module)});
  }

  /// The compiler can name the pass that reports an error or crashes. Nothing can run its intermediate programs.
  Blame blame(const Job& job) const override {
    return in_scratch_folder([&](const formats::TemporaryFolder& folder) -> Blame {
      const std::string text = iree_text(job.graph);
      const Words flags = iree_flags(*job.options);
      formats::write_file(folder.path() / kServedInput, as_bytes(text));
      Words words = logged_to(folder.path() / "log", iree_command(tool_.program, flags));
      const auto printed_with = [&](const char* flag) {
        words.emplace_back(flag);
        const RunOptions run{kIreeCompiler, tool_.timeout_for(/*short_timeout=*/true), folder, mlir::first_error};
        const Result<Exit> exit = attempt([&] { return run_to_exit(words, run, mlir::quick_crashes()); });
        if (exit && exit->code == 0) return std::string();
        return std::string(as_text(formats::read_file(folder.path() / "log")));
      };
      const std::string printed = printed_with("--mlir-print-ir-after-failure");
      if (printed.empty()) return {};
      Blame blame{mlir::dumped_pass(printed, /*is_last=*/false),
                  fmt::format("// RUN: iree-compile %s {} -o %t\n\n{}", fmt::join(flags, " "), text),
                  mlir::backtrace_in(printed)};
      if (!blame.backtrace.empty()) blame.step = mlir::dumped_pass(printed_with("--mlir-print-ir-before-all"), true);
      return blame;
    });
  }

  /// IREE's programs are small, and its code is in a library beside them.
  std::vector<std::filesystem::path> files() const override {
    return with_libraries({tool_.program, runtime_}, tool_.program.parent_path(), "libIREECompiler");
  }

 private:
  struct Run {
    std::string_view stage;
    std::chrono::seconds timeout;
  };

  void remember(const Words& flags, const std::string& text, const CompiledFunction& function) const {
    constexpr size_t kMostFunctions = 64;
    if (compiled_.size() >= kMostFunctions) compiled_.clear();
    compiled_[{flags, text}] = function;
  }

  CompiledFunction compile_alone(const Job& job, const std::string& text) const {
    const std::chrono::seconds timeout = tool_.timeout_for(job.short_timeout);
    const Words flags = iree_flags(*job.options);
    auto [exit, file] = compile(text, {kIreeCompiler, timeout}, flags);
    if (exit.code != 0) {
      const auto* early = std::ranges::find_if(kEarlyPhases, [&](const Phase& phase) {
        return job.last_stage.empty() && compile(text, {phase.stage, timeout}, phase.with(flags)).first.code != 0;
      });
      mlir::throw_for_errors("IREE", early != kEarlyPhases.end() ? early->stage : kIreeCompiler, "IREE gives up",
                             exit.printed);
    }
    CompiledFunction function{std::move(file), "main"};
    if (job.short_timeout) remember(flags, text, function);
    return function;
  }

  /// Returns how the compiler ended, and the file that it wrote.
  std::pair<Exit, Bytes> compile(const std::string& text, const Run& run, Words flags) const {
    flags.emplace_back("--mlir-print-op-on-diagnostic=false");
    ForkServer& server =
        servers_.try_emplace(flags, iree_command(tool_.program, flags), mlir::quick_crashes()).first->second;
    return in_scratch_folder([&](const formats::TemporaryFolder& folder) {
      formats::write_file(folder.path() / kServedInput, as_bytes(text));
      Exit exit = server.run({run.stage, run.timeout, folder, mlir::first_error});
      Bytes file = exit.code == 0 ? formats::read_file(folder.path() / kIreeModule) : Bytes();
      return std::pair(std::move(exit), std::move(file));
    });
  }

  ExternalTool tool_;
  std::filesystem::path runtime_;
  generators::Support support_{.scope = tosa::part::kProfiles | tosa::part::kExtensions,
                               .percent_outside = 2,
                               .percent_probes = 30,
                               .lacks = kLackingInIree,
                               .dynamic_products = false};
  mutable std::map<Words, ForkServer> servers_;                                 // By the compiler's flags.
  mutable std::map<std::pair<Words, std::string>, CompiledFunction> compiled_;  // By those and the text, for trials.
};

}  // namespace

TargetPtr make_iree(TargetKeys& keys) {
  Options options = take_options(iree_options(), keys);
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
  return smoke_tested(std::make_shared<Target>(
      std::make_shared<IreeBackend>(std::move(compiler), std::move(runtime.program)), std::move(options)));
}

}  // namespace tosafuzz::targets
