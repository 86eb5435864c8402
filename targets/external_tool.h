#pragma once

#include <chrono>
#include <filesystem>

#include "formats/file.h"
#include "targets/process.h"
#include "targets/target.h"

// Helpers for the targets that run an external tool.
namespace tosafuzz::targets {

/// An installed program, and how a target string chose it.
struct ExternalTool {
  std::filesystem::path program;
  std::string version;
  std::chrono::seconds timeout;
  /// The pairs "path=..." and "timeout=...", if the target string had them.
  std::vector<std::string> pairs;

  std::chrono::seconds timeout_for(bool short_timeout) const;
};

/// Takes the keys `path` and `timeout`, and finds the program: `path`, or else the first of `names` on the PATH. Throws
/// kBadInput if another key is left, or if there is no program; the message then suggests the command `installer`.
ExternalTool take_tool(TargetKeys& keys, const std::vector<std::string>& names, std::string_view installer,
                       std::chrono::seconds timeout = std::chrono::seconds(60));

/// Where a Python distribution keeps a program.
struct WheelProgram {
  std::string_view distribution;  // Such as "tosa_tools".
  std::string_view package;       // The package that pip's launcher script imports from.
  std::string_view file;          // The program's path, relative to site-packages.
};

/// Bypasses pip's launcher script, which starts many times more slowly than the program behind it. If `tool` is that
/// script or that program, points it at the program and sets its version. Any other wrapper is kept.
void skip_pip_script(ExternalTool& tool, const WheelProgram& wheel);

/// Returns `files`, followed by the shared libraries in `folder` whose names start with `prefix`.
std::vector<std::filesystem::path> with_libraries(std::vector<std::filesystem::path> files,
                                                  const std::filesystem::path& folder, std::string_view prefix);

/// A program that exited by itself.
struct Exit {
  int code = 0;
  std::string printed;
};

struct RunOptions {
  std::string_view who;  // The program's name in messages, and the stage of its failures.
  std::chrono::seconds timeout;
  /// The run's scratch folder, which run_to_exit() also makes the program's TMPDIR.
  const formats::TemporaryFolder& folder;
  /// Extracts the line that says what went wrong from the program's output.
  std::string (*complaint)(std::string_view printed);
  /// If this is set, it receives what the program printed, also if the program died.
  std::string* printed = nullptr;
};

/// Runs the command `words` until it exits. Throws kTimeout or kCrash, or kUnsupported if it cannot start.
Exit run_to_exit(const std::vector<std::string>& words, const RunOptions& run,
                 std::map<std::string, std::string> environment = {});
/// Returns a command that runs `words` and sends their standard error to a file, for output that is too long for a
/// log. They run in that file's folder.
std::vector<std::string> logged_to(const std::filesystem::path& file, std::vector<std::string> words);
/// Waits for a running program to exit. Throws kTimeout or kCrash, or kUnsupported if it could not start.
Exit wait_for_exit(Process& process, Deadline deadline, const RunOptions& run);
/// Converts a waitpid() status to an Exit. Throws kCrash for a signal, or kUnsupported if the program could not start.
Exit checked_exit(int status, std::string printed, const RunOptions& run);

/// Calls `body` with a new temporary folder. A full disk is not the target's fault, so an error in writing tosafuzz's
/// files, or any error that leaves the disk full, goes to report_machine_trouble() and is thrown as kUnsupported.
void with_scratch_folder(const std::function<void(const formats::TemporaryFolder&)>& body);

/// Calls with_scratch_folder(), and returns what `body` returns.
template <class Body, class Value = std::invoke_result_t<Body, const formats::TemporaryFolder&>>
Value in_scratch_folder(const Body& body) {
  Value value;
  with_scratch_folder([&](const formats::TemporaryFolder& folder) { value = body(folder); });
  return value;
}

/// Reads one output of the program that `stage` names. Throws kLostIo.
tosa::Tensor read_output(const std::filesystem::path& file, const tosa::TensorType& type, std::string_view stage);
/// Reads the graph's outputs from the files output_0.EXTENSION, output_1.EXTENSION and so on. Throws kLostIo.
std::vector<tosa::Tensor> read_outputs(const std::filesystem::path& folder, const tosa::Graph& graph,
                                       std::string_view extension, std::string_view stage);

/// Throws kBadInput unless `target` can run one ADD. A release with other flags would otherwise fail on every case.
TargetPtr smoke_tested(TargetPtr target);

/// Returns the lines of `text` that are not blank.
std::vector<std::string_view> lines_of(std::string_view text);

}  // namespace tosafuzz::targets
