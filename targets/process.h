#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/bytes.h"

// Runs other programs as child processes, without a shell.
namespace tosafuzz::targets {

using Deadline = std::chrono::steady_clock::time_point;

/// A running program. Its standard input is a socket that carries messages both ways, each an 8-byte little-endian
/// length and then the bytes. The program is killed when this object is destroyed or the parent process dies.
class Process {
 public:
  /// Where the program's standard output goes. Standard error always goes to the log, which printed() returns.
  enum class Output : uint8_t { kToLog, kToSocket };

  /// Starts the program whose path is the first argument. `environment` overrides the variables that it inherits.
  /// It works in `folder`, if that is set.
  explicit Process(const std::vector<std::string>& arguments,
                   const std::map<std::string, std::string>& environment = {}, Output output = Output::kToLog,
                   const std::filesystem::path& folder = {});
  /// Has a fork server start a run in `folder`. See fork_server/protocol.h.
  Process(Process& server, const std::filesystem::path& folder);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Returns whether this process started the program. It is false in a forked copy of the process that did.
  bool is_ours() const;

  /// Sends a message and returns the answer, or nothing if the program ends or the deadline passes first.
  std::optional<Bytes> ask(ByteView message, Deadline deadline);
  /// Receives 8 bytes, unless the program ends or the deadline passes first.
  std::optional<int64_t> receive_number(Deadline deadline);
  /// Exchange lines with a program that uses kToSocket. Both fail if the program ends or the deadline passes.
  bool send_line(std::string line, Deadline deadline);
  std::optional<std::string> receive_line(Deadline deadline);
  /// Waits for the program to end and returns its waitpid() status. At the deadline, kills it and returns nothing.
  std::optional<int> wait(Deadline deadline);
  /// Returns what the program has printed since the last request. Long output is cut to its start and its end.
  std::string printed() const;

 private:
  /// `launch` gets the program's ends of the socket and the log, and returns its id, or -1. Throws kBadInput.
  void start(const std::string& name, const std::function<pid_t(int socket, int log)>& launch);
  bool transfer(uint8_t* data, size_t size, bool sending, Deadline deadline) const;
  /// Waits for `events` on the socket, output in the log, or the timeout. Returns whether the socket is ready.
  bool await(int16_t events, std::chrono::microseconds timeout) const;
  /// Moves the program's output from the pipe into `printed_`, keeping only the start and the end of long output.
  void read_log() const;
  void clear_log();
  void kill();

  pid_t parent_;
  pid_t pid_ = -1;
  int socket_ = -1;
  mutable int log_ = -1;  // The read end of the log's pipe. It is closed at end of file.
  mutable std::string printed_;
  bool was_asked_ = false;
};

double seconds_on(clockid_t clock);

/// Processor time in seconds, user and system.
struct CpuTime {
  double own = 0;
  /// The time of the child processes: those that have ended, and programs that still run, with their ended children.
  double others = 0;
};
/// Returns the processor time used since this process began or was forked.
CpuTime cpu_time();

/// The most resident memory that any one process has had, in bytes.
struct PeakMemory {
  int64_t own = 0;
  /// Of the child processes. One that has ended counts with at least what this process had when it started that one.
  int64_t others = 0;
};
PeakMemory peak_memory();

/// Describes a waitpid() status, as in "died of SIGSEGV" or "exited with status 3".
std::string describe_ending(int status);
/// Whether a wait status shows a death by signal, also one that a shell reports as 128 plus the signal's number.
bool died_of_signal(int status);

/// Returns the absolute path of the executable file that a shell would run for this name or path.
std::optional<std::filesystem::path> find_program(const std::string& name);

}  // namespace tosafuzz::targets
