#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/bytes.h"

// Other programs, started without a shell.
namespace tosafuzz::targets {

using Deadline = std::chrono::steady_clock::time_point;

/// A running program. Its standard input is a socket that carries messages both ways, each a length of 8 bytes and then
/// the bytes. It dies with this object, and with the process that started it.
class Process {
 public:
  /// Where its standard output goes. Standard error always goes to the log.
  enum class Output : uint8_t { kToLog, kToSocket };

  /// The first argument is the program's path. It has this process's environment, with these changes.
  explicit Process(const std::vector<std::string>& arguments,
                   const std::map<std::string, std::string>& environment = {}, Output output = Output::kToLog);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// False in a process that was forked from the one that started the program.
  bool is_ours() const;

  /// Sends a message and waits for one. Gives nothing if the program ends or the deadline passes first.
  std::optional<Bytes> ask(ByteView message, Deadline deadline);
  /// For a program that takes lines, and prints its answers to the socket. They fail as ask() does.
  bool send_line(std::string line, Deadline deadline);
  std::optional<std::string> receive_line(Deadline deadline);
  /// The status as waitpid() gives it. At the deadline it kills the program and gives nothing.
  std::optional<int> wait(Deadline deadline);
  /// What it has printed since the last message was sent; if that is long, its first and last lines.
  std::string printed() const;

 private:
  bool transfer(uint8_t* data, size_t size, bool sending, Deadline deadline) const;
  /// Waits until the socket has one of these events, the log has something, or the time has passed. Returns whether
  /// the socket has.
  bool await(int16_t events, std::chrono::microseconds timeout) const;
  /// Takes what the program has printed out of the pipe, and keeps the two ends of it.
  void read_log() const;
  void clear_log();
  void kill();

  pid_t parent_;
  pid_t pid_ = -1;
  int socket_ = -1;
  mutable int log_ = -1;  // It is closed once nothing can write to it.
  mutable std::string printed_;
  bool was_asked_ = false;
};

double seconds_on(clockid_t clock);

/// Processor time in seconds, user and system.
struct CpuTime {
  double own = 0;
  /// Of the processes that this one has started, whether they have ended or are programs that still run.
  double others = 0;
};
/// Since this process began, or was forked.
CpuTime cpu_time();

/// "died of SIGSEGV", "exited with status 3"
std::string describe_ending(int status);

/// The executable file that a shell would run for this name or path, as an absolute path.
std::optional<std::filesystem::path> find_program(const std::string& name);

}  // namespace tosafuzz::targets
