#include "targets/mlir/tools.h"

#include <fmt/format.h>

#include <ranges>

#include "targets/mlir/diagnostics.h"
#include "targets/mlir/harness.h"
#include "targets/workers.h"
#include "tosa/mlir_text.h"
#include "tosa/verifier.h"

namespace tosafuzz::targets::mlir {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kOptimiser = "MLIR optimiser";
constexpr std::string_view kRunner = "MLIR runner";
constexpr std::string_view kSeparator = "// -----\n";
constexpr std::string_view kResultFile = "result.mlir";

/// Returns a graph's validation passes. The dynamic extension turns off some checks, so it is enabled only if needed.
std::string validation_for(const tosa::Graph& graph) {
  const tosa::Parts needed = tosa::parts_needed(graph);
  if ((needed & kLacking) != 0) unsupported("FP8 and shape operators, which MLIR cannot lower for a processor");
  return validation(needed | ~(kLacking | tosa::part::kDynamic), !tosa::verify(graph));
}

/// Returns the body of a printed module, without its first and last lines.
std::string_view inside_module(std::string_view text) {
  const size_t start = text.find("{\n", text.find("module"));
  const size_t end = text.rfind('}');
  return start < end && end != std::string_view::npos ? text.substr(start + 2, end - start - 2) : "";
}

std::string version_of(const fs::path& program) {
  const formats::TemporaryFolder folder;
  const auto exit = attempt(
      [&] { return run_to_exit({program, "--version"}, {kOptimiser, std::chrono::seconds(60), folder, first_error}); });
  if (!exit) fail(ErrorKind::kBadInput, "{}: {}", program.string(), exit.error().message());
  constexpr std::string_view kMark = "LLVM version ";
  const size_t at = exit->printed.find(kMark);
  if (at == std::string::npos) fail(ErrorKind::kBadInput, "{} does not say which LLVM it is of", program.string());
  const std::string rest = exit->printed.substr(at + kMark.size());
  return rest.substr(0, rest.find_first_of(" \n"));
}

}  // namespace

Module::Module(const std::vector<std::string>& command, std::vector<std::vector<tosa::TensorType>> outputs)
    : process_(command, quick_crashes()), outputs_(std::move(outputs)) {}

std::vector<tosa::Tensor> Module::run(size_t index, std::span<const tosa::Tensor> inputs, std::chrono::seconds timeout,
                                      const formats::TemporaryFolder& folder) {
  if (has_ended_) fail({ErrorKind::kCrash, kRunner}, "the {} has ended", kRunner);
  allow_more_time(timeout);
  const Deadline deadline = std::chrono::steady_clock::now() + timeout;
  if (const std::optional<Bytes> answer = process_.ask(request_for(index, inputs), deadline)) {
    if (auto outputs = outputs_in(*answer, outputs_[index])) return std::move(*outputs);
  }
  has_ended_ = true;
  const Exit exit = wait_for_exit(process_, deadline, {kRunner, timeout, folder, first_error});
  throw_for_errors("MLIR", kRunner, "the lowered graph cannot be run", exit.printed);
}

Tools::Tools(ExternalTool opt) : opt_(std::move(opt)) {
  constexpr int kOldest = 22;
  opt_.version = version_of(opt_.program);
  if (std::strtol(opt_.version.c_str(), nullptr, 10) < kOldest) {
    fail(ErrorKind::kBadInput,
         "{} is of LLVM {}, but its TOSA dialect must be that of {} or later; 'apt install mlir-22-tools' installs it",
         opt_.program.string(), opt_.version, kOldest);
  }
  std::error_code error;
  const fs::path programs = fs::canonical(opt_.program, error).parent_path();
  const std::optional<fs::path> runner = find_program(programs / "mlir-runner");
  if (!runner) fail(ErrorKind::kBadInput, "there is no mlir-runner in {}", programs.string());
  runner_ = *runner;
  for (const fs::directory_entry& entry : fs::directory_iterator(programs.parent_path() / "lib", error)) {
    if (entry.path().filename().string().starts_with("libmlir_c_runner_utils.so")) libraries_ = entry.path();
  }
  if (libraries_.empty()) {
    fail(ErrorKind::kBadInput, "there is no libmlir_c_runner_utils.so in {}",
         (programs.parent_path() / "lib").string());
  }
}

Exit Tools::optimise(std::string_view text, const std::vector<std::string>& options, const RunOptions& run) const {
  const fs::path file = run.folder.path() / "test.mlir";
  formats::write_file(file, as_bytes(text));
  // A shell redirects the output, because with -o an error in one part of a split file would lose the other parts.
  std::vector<std::string> words{"/bin/sh", "-c", R"(exec "$@" >"$0")", run.folder.path() / kResultFile};
  words.insert(words.end(), {opt_.program, file, "--mlir-disable-threading", "--mlir-print-op-on-diagnostic=false",
                             "--mlir-print-local-scope"});
  words.insert(words.end(), options.begin(), options.end());
  return run_to_exit(words, run, quick_crashes());
}

std::shared_ptr<Module> Tools::start(std::span<const tosa::Graph* const> graphs, const RunOptions& run) const {
  // Strip the module wrapper: it carries a TOSA attribute for the validator, and the runner lacks that dialect.
  const fs::path file = run.folder.path() / kResultFile;
  formats::write_file(file, as_bytes(inside_module(as_text(formats::read_file(file)))));
  std::vector<std::vector<tosa::TensorType>> outputs(graphs.size());
  for (size_t i = 0; i < graphs.size(); ++i) {
    if (graphs[i] == nullptr) continue;
    for (const tosa::ValueId id : graphs[i]->outputs) outputs[i].push_back(graphs[i]->type(id));
  }
  return std::make_shared<Module>(std::vector<std::string>{runner_, file, "-e", "entry", "--entry-point-result=void",
                                                           "--shared-libs=" + libraries_},
                                  std::move(outputs));
}

std::shared_ptr<Module> Tools::compile(const tosa::Graph& graph, const PassPipeline& pipeline,
                                       std::chrono::seconds timeout, const formats::TemporaryFolder& folder) const {
  const RunOptions run{kOptimiser, timeout, folder, first_error};
  const std::array graphs{&graph};
  const std::string alone = tosa::print_mlir(graph, function_name(0));
  const std::vector<std::string> steps{validation_for(graph), rewriting(pipeline), lowering(pipeline), finishing()};
  const auto apply = [&](const std::string& text, int count) {
    return optimise(text, {"--pass-pipeline=" + pipeline_of({steps.begin(), steps.begin() + count})}, run);
  };
  const Exit whole = apply(alone + print_server(graphs), 4);
  if (whole.code == 0) return start(graphs, run);

  // mlir-opt's errors do not name their pass, so find the failing step by running a prefix of the steps.
  if (!first_error(whole.printed).starts_with("failed to legalize")) {
    if (apply(alone, 1).code != 0) {
      fail({ErrorKind::kInternal, "MLIR validator"}, "MLIR calls the graph invalid: {}", first_error(whole.printed));
    }
    if (!steps[1].empty() && apply(alone, 2).code != 0) {
      fail({ErrorKind::kInternal, "MLIR passes"}, "the passes make the graph illegal: {}", first_error(whole.printed));
    }
  }
  throw_for_errors("MLIR", "MLIR lowering", "lowering fails", whole.printed);
}

std::shared_ptr<Module> Tools::compile(std::span<const tosa::Graph*> graphs, std::span<const PassPipeline> pipelines,
                                       const formats::TemporaryFolder& folder) const {
  const RunOptions run{kOptimiser, opt_.timeout_for(/*short_timeout=*/true), folder, first_error};
  // Each graph is a part of one file, and carries its own passes as a crash reproducer does.
  std::string parts;
  for (size_t i = 0; i < graphs.size(); ++i) {
    const Result<std::string> part = attempt([&] {
      return fmt::format(
          "{}{{-# external_resources: {{ mlir_reproducer: {{ pipeline: \"{}\", "
          "disable_threading: true, verify_each: true }} }} #-}}\n",
          tosa::print_mlir(*graphs[i], function_name(i)),
          pipeline_of({validation_for(*graphs[i]), rewriting(pipelines[i]), lowering(pipelines[i])}));
    });
    parts += fmt::format("{}{}", i == 0 ? "" : kSeparator, part.value_or(""));
  }
  optimise(parts, {"--run-reproducer", "--split-input-file"}, run);

  const Bytes printed = formats::read_file(folder.path() / kResultFile);
  std::string joined;
  for (const auto part : std::views::split(as_text(printed), kSeparator)) {
    joined += inside_module(std::string_view(part));
  }
  for (size_t i = 0; i < graphs.size(); ++i) {
    if (!joined.contains(fmt::format("func.func @{}(", function_name(i)))) graphs[i] = nullptr;
  }
  const Exit exit = optimise(joined + print_server(graphs), {"--pass-pipeline=" + pipeline_of({finishing()})}, run);
  if (exit.code != 0) throw_for_errors("MLIR", "MLIR lowering", "lowering fails", exit.printed);
  return start(graphs, run);
}

}  // namespace tosafuzz::targets::mlir
