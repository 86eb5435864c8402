#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "targets/evidence/collector.h"
#include "targets/process.h"
#include "targets/vela/settings.h"

namespace tosafuzz::targets::vela {

struct Build {
  Bytes model;
  /// Vela's own estimate for one inference, if it gave one.
  std::optional<int64_t> cycles;
  /// The peak memory of the forked process that ran Vela's command, or 0.
  int64_t peak_bytes = 0;
};

/// Drives an installed Vela. It calls regor.compile in a persistent Python process if that matches what the command
/// gives, and otherwise runs main() in a fork of one. A wrapper is started anew each time, which is 100 times slower.
class Driver {
 public:
  /// Calls prepare(settings), unless `command_only` asks to start `program` for every model. Throws kBadInput.
  Driver(std::filesystem::path program, const Settings& settings, bool command_only,
         std::optional<SourceScope> instrumented = {});

  /// Learns the arguments of regor.compile for every completion of `settings`. Unprepared settings use Vela's command.
  void prepare(const Settings& settings);
  /// Does the same for each of drawn_flags().
  void prepare_drawn_flags();

  const Release& release() const { return release_; }
  /// The folder of Vela's Python package or, for a wrapper, the program.
  const std::filesystem::path& code() const { return code_.empty() ? program_ : code_; }

  /// Compiles a .tosa or .tflite file. Throws kUnsupported for an orderly refusal, or kCrash, kTimeout or kInternal.
  Build compile(const frontends::SourceFormat& format, ByteView model, const Settings& settings,
                std::chrono::milliseconds timeout, CodeTrace* trace = nullptr);
  /// Returns the optimised graph as Vela's command prints it, or an empty string.
  std::string dump(const frontends::SourceFormat& format, ByteView model, const Settings& settings,
                   std::chrono::milliseconds timeout);

 private:
  using Words = std::vector<std::string>;

  /// Learns the release, the calls for the command lines and, unless `config` is empty, the sections of that file.
  void probe(const std::vector<Words>& command_lines, std::string_view config);
  /// Returns the accelerator, system and options for regor.compile, or an empty list if they are not known.
  Words call_for(const Settings& settings) const;
  Build compile_untraced(const frontends::SourceFormat& format, ByteView model, const Settings& settings,
                         std::chrono::milliseconds timeout);
  Build ask_server(ByteView model, const Words& call, std::chrono::milliseconds timeout);
  Build run_command(const std::filesystem::path& network, const Settings& settings, std::chrono::milliseconds timeout);
  /// Throws kTimeout or kCrash for a process that gave no answer.
  [[noreturn]] void throw_for_no_answer(std::optional<int> status, const Process& process,
                                        std::chrono::milliseconds timeout);
  /// Runs Vela's command, and returns its waitpid() status and what it printed.
  std::pair<int, std::string> run_main(const Words& arguments, std::chrono::milliseconds timeout);

  std::filesystem::path program_;
  bool command_only_;
  bool is_instrumented_;
  EvidenceCollector evidence_;
  std::string printed_;  // By the run that failed last.
  std::filesystem::path python_;
  std::string packages_;
  std::filesystem::path code_;
  Release release_;
  std::map<Words, Words> calls_;  // The arguments of regor.compile, by call_key().
  std::unique_ptr<Process> server_;
  int64_t served_ = 0;
  std::unique_ptr<Process> forker_;
  int64_t forked_peak_bytes_ = 0;  // Of its last child.
};

}  // namespace tosafuzz::targets::vela
