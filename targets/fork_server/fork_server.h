#pragma once

#include <memory>

#include "targets/external_tool.h"
#include "targets/fork_server/protocol.h"

namespace tosafuzz::targets {

/// Runs one command many times, each time in another folder and on the file kServedInput there. The program starts
/// once, and each run is a fork of it from the moment at which it opens that file, so no run can affect another. A
/// program that cannot be served, such as a script, is started anew for each run.
class ForkServer {
 public:
  ForkServer(std::vector<std::string> words, std::map<std::string, std::string> environment)
      : words_(std::move(words)), environment_(std::move(environment)) {}

  std::unique_ptr<Process> start(const formats::TemporaryFolder& folder);
  /// Throws as run_to_exit() does.
  Exit run(const RunOptions& run);

 private:
  std::unique_ptr<Process> new_server() const;

  std::vector<std::string> words_;
  std::map<std::string, std::string> environment_;
  std::unique_ptr<Process> server_;
  bool can_be_served_ = true;
};

}  // namespace tosafuzz::targets
