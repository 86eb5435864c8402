#include "targets/external_tool.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <ranges>

#include "targets/workers.h"
#include "tosa/tensor_file.h"
#include "tosa/text.h"

namespace tosafuzz::targets {
namespace {

namespace fs = std::filesystem;

/// If fewer bytes than this can be written after a program fails, the failure is blamed on a full disk.
constexpr size_t kLeastRoom = 256 << 10;
constexpr uintmax_t kLongestScript = 4096;

[[noreturn]] void blame_machine(const std::string& message) {
  report_machine_trouble(message);
  fail({ErrorKind::kUnsupported, "temporary files cannot be written"}, "{}", message);
}

std::vector<fs::path> package_folders_near(const fs::path& program) {
  std::error_code error;
  const fs::path real = fs::canonical(program, error);
  std::vector<fs::path> folders;
  for (fs::path folder = real.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    folders.push_back(folder);
  }
  for (const fs::directory_entry& python : fs::directory_iterator(real.parent_path().parent_path() / "lib", error)) {
    folders.insert(folders.end(), {python.path() / "site-packages", python.path() / "dist-packages"});
  }
  return folders;
}

}  // namespace

std::chrono::seconds ExternalTool::timeout_for(bool short_timeout) const {
  return short_timeout ? std::max(timeout / 4, std::chrono::seconds(1)) : timeout;
}

ExternalTool take_tool(TargetKeys& keys, const std::vector<std::string>& names, std::string_view installer,
                       std::chrono::seconds timeout) {
  const std::optional<std::string> path = keys.take("path");
  const std::optional<int64_t> seconds =
      keys.take("timeout").transform([](const std::string& text) { return number_for("timeout", text, 1, 86400); });
  keys.check_all_taken();
  std::optional<fs::path> program;
  for (const std::string& name : path ? std::vector{*path} : names) program = program ? program : find_program(name);
  if (!program) {
    if (path) {
      fail(ErrorKind::kBadInput, "path: {} is not a program that can be run{}", *path,
           installer.empty() ? "" : fmt::format("; '{}' installs one", installer));
    }
    if (names.empty()) fail(ErrorKind::kBadInput, "give the program to run as path=FILE");
    fail(ErrorKind::kBadInput, "{} is not on the PATH; install it with '{}', or give path=", names.front(), installer);
  }
  ExternalTool tool{*program, {}, seconds ? std::chrono::seconds(*seconds) : timeout};
  if (path) tool.pairs.push_back(pair_text("path", program->string()));
  if (seconds) tool.pairs.push_back(fmt::format("timeout={}", *seconds));
  return tool;
}

void skip_pip_script(ExternalTool& tool, const WheelProgram& wheel) {
  std::error_code error;
  const bool is_script = fs::file_size(tool.program, error) < kLongestScript &&
                         as_text(formats::read_file(tool.program)).contains(fmt::format("from {}", wheel.package));
  for (const fs::path& packages : package_folders_near(tool.program)) {
    const std::optional<fs::path> real = find_program(packages / wheel.file);
    if (!real || !(is_script || fs::equivalent(*real, tool.program, error))) continue;
    tool.program = *real;
    for (const fs::directory_entry& entry : fs::directory_iterator(packages, error)) {
      const std::string stem = entry.path().stem();
      if (stem.starts_with(fmt::format("{}-", wheel.distribution))) tool.version = stem.substr(stem.find('-') + 1);
    }
    return;
  }
}

std::vector<fs::path> with_libraries(std::vector<fs::path> files, const fs::path& folder, std::string_view prefix) {
  const int64_t given = std::ssize(files);
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix) && name.contains(".so")) files.push_back(entry.path());
  }
  std::sort(files.begin() + given, files.end());
  return files;
}

Exit run_to_exit(const std::vector<std::string>& words, const RunOptions& run,
                 std::map<std::string, std::string> environment) {
  allow_more_time(run.timeout);
  environment["TMPDIR"] = run.folder.path();
  Process process(words, environment);
  return wait_for_exit(process, std::chrono::steady_clock::now() + run.timeout, run);
}

std::vector<std::string> logged_to(const fs::path& file, std::vector<std::string> words) {
  words.insert(words.begin(), {"/bin/sh", "-c", R"(cd "${0%/*}" && exec "$@" 2>"$0")", file});
  return words;
}

Exit wait_for_exit(Process& process, Deadline deadline, const RunOptions& run) {
  const std::optional<int> status = process.wait(deadline);
  if (!status) {
    retire_worker();  // This also kills any processes that the program has started.
    fail({ErrorKind::kTimeout, run.who}, "the {} did not finish in {} s", run.who, run.timeout.count());
  }
  return checked_exit(*status, process.printed(), run);
}

Exit checked_exit(int status, std::string printed, const RunOptions& run) {
  if (run.printed != nullptr) *run.printed = printed;
  const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
  const auto ending = [&] {
    const std::string complaint = run.complaint(printed);
    return fmt::format("the {} {}{}{}", run.who, describe_ending(status), complaint.empty() ? "" : ": ", complaint);
  };
  if (died_of_signal(status)) fail({ErrorKind::kCrash, run.who}, "{}", ending());
  if (code == 126 || code == 127) {
    fail({ErrorKind::kUnsupported, fmt::format("the {} {}", run.who, kCannotStart)}, "{}", ending());
  }
  return {code, std::move(printed)};
}

void with_scratch_folder(const std::function<void(const formats::TemporaryFolder&)>& body) {
  std::optional<formats::TemporaryFolder> folder;
  try {
    body(folder.emplace());
  } catch (const Error& error) {
    if (!folder || error.label() == formats::kCannotWrite.label) blame_machine(error.message());
    // Test for free space by writing a file, since nothing else reveals an exhausted quota.
    const Result<void> room = attempt([&] { formats::write_file(folder->path() / "room", Bytes(kLeastRoom)); });
    if (!room) blame_machine(room.error().message());
    throw;
  }
}

tosa::Tensor read_output(const fs::path& file, const tosa::TensorType& type, std::string_view stage) {
  Result<tosa::Tensor> output = attempt([&] { return tosa::read_tensor(file, type); });
  if (output) return std::move(*output);
  const std::string& message = output.error().message();
  const size_t start = message.find(file.filename());
  fail({ErrorKind::kLostIo, stage}, "{}", message.substr(start == std::string::npos ? 0 : start));
}

std::vector<tosa::Tensor> read_outputs(const fs::path& folder, const tosa::Graph& graph, std::string_view extension,
                                       std::string_view stage) {
  std::vector<tosa::Tensor> outputs(graph.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] = read_output(folder / fmt::format("output_{}.{}", i, extension), graph.type(graph.outputs[i]), stage);
  }
  return outputs;
}

TargetPtr smoke_tested(TargetPtr target) {
  if (!target->info().reads(frontends::kTosa)) return target;
  const tosa::Graph graph = tosa::parse_graph("input %x: i32[2] %y: i32[2] = ADD(%x, %x) output(%y)");
  const std::array inputs{tosa::Tensor::filled(graph.type(graph.inputs.front()), 1)};
  const Result<Execution> result = target->run({graph, inputs});
  if (!result && result.error().kind() != ErrorKind::kTimeout) {
    fail(ErrorKind::kBadInput, "this installation cannot run a single ADD: {}", result.error().message());
  }
  return target;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (const auto part : std::views::split(text, '\n')) {
    const std::string_view line(part);
    if (line.find_first_not_of(" \t\r") != std::string_view::npos) lines.push_back(line);
  }
  return lines;
}

}  // namespace tosafuzz::targets
