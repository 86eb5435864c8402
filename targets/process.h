#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <map>
#include "formats/bytes.h"

// Other programs, started without a shell.
namespace tosafuzz::targets {

using Deadline = std::chrono::steady_clock::time_point;

/// A running program. Its standard input is a socket that carries messages both ways, each a length of 8 bytes and then
/// the bytes. It dies with this object, and with the process that started it.
class Process {
 public:
  /// The first argument is the program's path. It has this process's environment, with these changes.
  explicit Process(const std::vector<std::string>& arguments,
                   const std::map<std::string, std::string>& environment = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// False in a process that was forked from the one that started the program.
  bool is_ours() const;

  /// Sends a message and waits for one. Gives nothing if the program ends or the deadline passes first.
  std::optional<Bytes> ask(ByteView message, Deadline deadline);
  /// The status as waitpid() gives it. At the deadline it kills the program and gives nothing.
  std::optional<int> wait(Deadline deadline);
  /// The end of what it has printed since the last message was sent.
  std::string printed() const;

 private:
  bool transfer(uint8_t* data, size_t size, bool sending, Deadline deadline) const;
  void kill();

  pid_t parent_;
  pid_t pid_ = -1;
  int socket_ = -1;
  int log_ = -1;
};

/// "died of SIGSEGV", "exited with status 3"
std::string describe_ending(int status);

/// The executable file that a shell would run for this name or path, as an absolute path.
std::optional<std::filesystem::path> find_program(const std::string& name);

}  // namespace tosafuzz::targets
