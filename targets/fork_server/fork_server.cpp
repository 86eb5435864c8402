#include "targets/fork_server/fork_server.h"

#include <preload_library.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fstream>

#include "targets/workers.h"

namespace tosafuzz::targets {
namespace {

/// The programs that a script starts would be children of that script.
bool is_binary(const std::string& program) {
  std::string start(4, '\0');
  std::ifstream(program, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "\177ELF";
}

}  // namespace

std::unique_ptr<Process> ForkServer::new_server() const {
  if (!is_binary(words_.front())) return nullptr;
  const int library = memfd_create("tosafuzz_preload", MFD_CLOEXEC);
  const std::unique_ptr<const int, void (*)(const int*)> closer(&library, [](const int* file) { close(*file); });
  if (write(library, std::data(kPreloadLibrary), sizeof kPreloadLibrary) != sizeof kPreloadLibrary) return nullptr;
  std::map<std::string, std::string> environment = environment_;
  const char* preloaded = std::getenv("LD_PRELOAD");  // NOLINT(concurrency-mt-unsafe): there is one thread.
  environment["LD_PRELOAD"] =
      fmt::format("{} /proc/{}/fd/{}", preloaded != nullptr ? preloaded : "", getpid(), library);
  // Otherwise each run would look up the same functions in the libraries again.
  environment["LD_BIND_NOW"] = "1";
  // A program that ignores the library finds no input in this folder, and can write nothing there.
  auto server = std::make_unique<Process>(words_, environment, Process::Output::kToLog, "/proc");
  const Deadline deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  return server->receive_number(deadline) ? std::move(server) : nullptr;
}

std::unique_ptr<Process> ForkServer::start(const formats::TemporaryFolder& folder) {
  if (can_be_served_ && (!server_ || !server_->is_ours())) can_be_served_ = (server_ = new_server()) != nullptr;
  if (can_be_served_) {
    auto forked = attempt([&] { return std::make_unique<Process>(*server_, folder.path()); });
    if (forked) return std::move(*forked);
    server_ = nullptr;
  }
  std::map<std::string, std::string> environment = environment_;
  environment["TMPDIR"] = folder.path();
  return std::make_unique<Process>(words_, environment, Process::Output::kToLog, folder.path());
}

Exit ForkServer::run(const RunOptions& run) {
  allow_more_time(run.timeout);
  const std::unique_ptr<Process> process = start(run.folder);
  return wait_for_exit(*process, std::chrono::steady_clock::now() + run.timeout, run);
}

}  // namespace tosafuzz::targets
