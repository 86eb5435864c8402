#include "targets/mlir/tools.h"

#include <fmt/format.h>

#include "targets/mlir/diagnostics.h"
#include "targets/mlir/schedules.h"
#include "targets/workers.h"

namespace tosafuzz::targets::mlir {
namespace {

namespace fs = std::filesystem;

constexpr const char* kResultFile = "result.mlir";

/// Returns the body of a printed module, without its first and last lines.
std::string_view inside_module(std::string_view text) {
  const size_t start = text.find("{\n", text.find("module"));
  const size_t end = text.rfind('}');
  return start < end && end != std::string_view::npos ? text.substr(start + 2, end - start - 2) : "";
}

/// Throws kUnsupported for an operation that is not of the LLVM dialect. No pass promises to lower all that it meets.
void check_lowered(std::string_view body) {
  for (std::string_view line : lines_of(body)) {
    line.remove_prefix(line.find_first_not_of(' '));
    if (line.starts_with('%')) line.remove_prefix(std::min(line.find(" = ") + 3, line.size()));
    if (line.starts_with('"')) line.remove_prefix(1);
    const std::string_view name = line.substr(0, line.find_first_of(" \"("));
    if (name.starts_with("llvm.") || name.starts_with('^') || !name.contains('.')) continue;
    fail({ErrorKind::kUnsupported, fmt::format("MLIR: cannot lower {}", name)}, "MLIR's passes do not lower {}", name);
  }
}

Optimised optimised_in(const formats::TemporaryFolder& folder, Exit exit) {
  if (exit.code != 0) return {std::nullopt, std::move(exit.printed)};
  return {std::string(as_text(formats::read_file(folder.path() / kResultFile)))};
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

std::vector<tosa::Tensor> Module::run(std::span<const tosa::Tensor> inputs, const formats::TemporaryFolder& folder) {
  if (!process_) fail({ErrorKind::kCrash, kRunner}, "the {} has ended", kRunner);
  allow_more_time(timeout_);
  const Deadline deadline = std::chrono::steady_clock::now() + timeout_;
  if (const std::optional<Bytes> answer = process_->ask(request_for(inputs), deadline)) {
    if (auto outputs = outputs_in(*answer, ends_.outputs)) return std::move(*outputs);
  }
  const Exit exit =
      wait_for_exit(*std::exchange(process_, nullptr), deadline, {kRunner, timeout_, folder, first_error});
  throw_for_errors("MLIR", kRunner, "the lowered graph cannot be run", exit.printed);
}

Execution Module::invoke(std::span<const tosa::Tensor> inputs, const Probe& /*probe*/) {
  auto outputs = attempt([&] { return in_scratch_folder([&](const auto& folder) { return run(inputs, folder); }); });
  return outputs ? Execution{std::move(*outputs), std::string(kRunner)} : Execution{.error = outputs.error()};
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
  opt_server_ = std::make_unique<ForkServer>(
      std::vector<std::string>{opt_.program, kServedInput, "-o", kResultFile, "--run-reproducer",
                               "--mlir-disable-threading", "--mlir-print-op-on-diagnostic=false",
                               "--mlir-print-local-scope"},
      quick_crashes());
  runner_server_ = std::make_unique<ForkServer>(runner_command(kServedInput, /*is_quick=*/true), quick_crashes());
}

std::vector<std::string> Tools::runner_command(std::string file, bool is_quick) const {
  std::vector<std::string> words{
      runner_, std::move(file), "-e", "entry", "--entry-point-result=void", "--shared-libs=" + libraries_};
  if (is_quick) words.insert(words.end(), kQuickCode.begin(), kQuickCode.end());
  return words;
}

Optimised Tools::optimise(std::string_view module, std::span<const Pass> pipeline, const RunOptions& run) const {
  // The command is the same for every run, so the file carries its passes, as a crash reproducer does.
  formats::write_file(run.folder.path() / kServedInput,
                      as_bytes(fmt::format("{}{}{{-# external_resources: {{ mlir_reproducer: {{ pipeline: \"{}\", "
                                           "disable_threading: true, verify_each: true }} }} #-}}\n",
                                           module, schedules_for(pipeline), spelling_of(pipeline))));
  return optimised_in(run.folder, opt_server_->run(run));
}

std::shared_ptr<Module> Tools::load(const tosa::Graph& graph, std::string_view lowered, const RunOptions& run) const {
  // The module around the functions has an attribute for TOSA's validator, and the runner lacks that dialect.
  const std::string_view body = inside_module(lowered);
  check_lowered(body);
  Ends ends(graph);
  formats::write_file(run.folder.path() / kServedInput, as_bytes(with_harness(std::string(body), ends)));
  return std::make_shared<Module>(runner_server_->start(run.folder), std::move(ends), run.timeout);
}

Optimised Tools::optimise_alone(std::string_view module, std::span<const Pass> pipeline, const RunOptions& run) const {
  const fs::path file = run.folder.path() / kServedInput;
  formats::write_file(file, as_bytes(fmt::format("{}{}", module, schedules_for(pipeline))));
  return optimised_in(
      run.folder, run_to_exit({opt_.program, file, "-o", run.folder.path() / kResultFile, "--mlir-disable-threading",
                               "--mlir-print-op-generic", "--pass-pipeline=" + spelling_of(pipeline)},
                              run, quick_crashes()));
}

Exit Tools::run_alone(std::string_view lowered, bool as_fuzzed, const RunOptions& run) const {
  const fs::path file = run.folder.path() / kServedInput;
  formats::write_file(file, as_bytes(lowered));
  std::map<std::string, std::string> environment = quick_crashes();
  if (as_fuzzed) environment["GLIBC_TUNABLES"] = kPoisonedHeap;
  return run_to_exit(runner_command(file, as_fuzzed), run, environment);
}

}  // namespace tosafuzz::targets::mlir
