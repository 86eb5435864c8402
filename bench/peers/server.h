#pragma once

#include <memory>

#include "bench/round.h"
#include "targets/process.h"

namespace tosafuzz::bench {

/// A peer in a process of its own, which stays warm and times itself. See messages.h.
class Server {
 public:
  /// Nothing starts until it is needed. `round` is then told the peer's version.
  static Server arm(Round& round);
  static Server litert(Round& round);

  /// Has the peer do a piece of work once, and gives the results. Throws kMissing if it is not installed.
  std::vector<Bytes> prepare(std::string_view command, const std::vector<ByteView>& arguments);
  /// For the work that was prepared last.
  Contender contender();

 private:
  Server(Round& round, std::string name, std::vector<std::string> command, std::string remedy)
      : round_(round), name_(std::move(name)), command_(std::move(command)), remedy_(std::move(remedy)) {}

  void start();
  std::vector<Bytes> ask(std::string_view command, const std::vector<ByteView>& arguments);

  Round& round_;
  std::string name_;
  std::vector<std::string> command_;
  std::string remedy_;
  std::unique_ptr<targets::Process> process_;
};

}  // namespace tosafuzz::bench
