#pragma once

#include <chrono>
#include <filesystem>

#include "formats/file.h"
#include "targets/process.h"
#include "targets/target.h"

// What the targets that are other people's programs have in common.
namespace tosafuzz::targets {

/// An installed program, and how a target string chose it.
struct ExternalTool {
  std::filesystem::path program;
  std::string version;
  std::chrono::seconds timeout;
  /// "path=..." and "timeout=...", where they were given.
  std::vector<std::string> pairs;

  std::chrono::seconds timeout_for(bool short_timeout) const;
};

/// Takes the keys `path` and `timeout`. Without a path it is the first of `names` on the PATH; if there is none, the
/// error says to install it with `installer`. Throws kBadInput.
ExternalTool take_tool(TargetKeys& keys, const std::vector<std::string>& names, std::string_view installer,
                       std::chrono::seconds timeout = std::chrono::seconds(60));

/// Where a Python distribution keeps a program.
struct WheelProgram {
  std::string_view distribution;  // "tosa_tools"
  std::string_view package;       // What its script imports from.
  std::string_view file;          // Below site-packages.
};

/// What pip puts on the PATH is a script, which takes many times as long to start as the program behind it. If the tool
/// is that script or that program, this makes it the program and sets its version. Any other wrapper stays.
void skip_pip_script(ExternalTool& tool, const WheelProgram& wheel);

/// A program that exited by itself.
struct Exit {
  int code = 0;
  std::string printed;
};

struct RunOptions {
  std::string_view who;  // For messages, and the stage of a failure.
  std::chrono::seconds timeout;
  /// Also for the program's own temporary files.
  const formats::TemporaryFolder& folder;
  /// The line of the program's output that says what went wrong.
  std::string (*complaint)(std::string_view printed);
};

/// Throws kTimeout or kCrash, or kUnsupported if it cannot start.
Exit run_to_exit(const std::vector<std::string>& words, const RunOptions& run,
                 std::map<std::string, std::string> environment = {});
/// The same for a program that is running.
Exit wait_for_exit(Process& process, Deadline deadline, const RunOptions& run);
/// The same for a status as waitpid() gives it.
Exit checked_exit(int status, std::string printed, const RunOptions& run);

/// Calls `body` with a new temporary folder. A full disk must accuse no target. So an error in writing tosafuzz's own
/// files, or any error that leaves the disk full, goes to report_machine_trouble() and is thrown as kUnsupported.
void with_scratch_folder(const std::function<void(const formats::TemporaryFolder&)>& body);

/// Calls with_scratch_folder(), and returns what `body` returns.
template <class Body, class Value = std::invoke_result_t<Body, const formats::TemporaryFolder&>>
Value in_scratch_folder(const Body& body) {
  Value value;
  with_scratch_folder([&](const formats::TemporaryFolder& folder) { value = body(folder); });
  return value;
}

/// Reads output_0 and so on, with this extension. Throws kLostIo.
std::vector<tosa::Tensor> read_outputs(const std::filesystem::path& folder, const tosa::Graph& graph,
                                       std::string_view extension, std::string_view stage);

/// Throws kBadInput if the target gives up on the plainest graph, as a release does whose options are others than we
/// know. Every case would accuse it.
TargetPtr tried_out(TargetPtr target);

/// Those that are not blank.
std::vector<std::string_view> lines_of(std::string_view text);

}  // namespace tosafuzz::targets
