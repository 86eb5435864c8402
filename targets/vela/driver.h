#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "targets/process.h"
#include "targets/vela/settings.h"

namespace tosafuzz::targets::vela {

struct Build {
  Bytes model;
  /// Vela's own estimate for one inference, if it gave one.
  std::optional<int64_t> cycles;
};

/// An installed Vela. It compiles with regor.compile in a Python process that stays up, where that gives what the
/// command would give. Otherwise such a process forks and runs the command's main(). Only a wrapper is started anew
/// each time, which takes a hundred times as long.
class Driver {
 public:
  /// Prepares for `settings`. Throws kBadInput.
  Driver(std::filesystem::path program, const Settings& settings, bool command_only);

  /// Learns the call for every completion of `settings`. Any other options go to the command.
  void prepare(const Settings& settings);

  const Release& release() const { return release_; }

  /// From a .tosa or .tflite file to a compiled one.
  /// Throws kUnsupported for an orderly refusal, or kCrash, kTimeout or kInternal.
  Build compile(const frontends::SourceFormat& format, ByteView model, const Settings& settings,
                std::chrono::milliseconds timeout);

 private:
  using Words = std::vector<std::string>;

  void probe(const std::vector<Words>& command_lines);
  /// The accelerator, system and options for regor.compile, or nothing if they are not known.
  Words call_for(const Settings& settings) const;
  Build ask_server(ByteView model, const Words& call, std::chrono::milliseconds timeout);
  Build run_command(const std::filesystem::path& network, const Settings& settings, std::chrono::milliseconds timeout);
  /// Gives the status as waitpid() does, and what was printed.
  std::pair<int, std::string> run_main(const Words& arguments, std::chrono::milliseconds timeout);

  std::filesystem::path program_;
  bool command_only_;
  std::filesystem::path python_;
  std::string packages_;
  Release release_;
  std::map<Words, Words> calls_;  // By the command line without the goal and the arena.
  std::unique_ptr<Process> server_;
  int64_t served_ = 0;
  std::unique_ptr<Process> forker_;
};

}  // namespace tosafuzz::targets::vela
