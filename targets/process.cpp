#include "targets/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <ranges>
#include <system_error>
#include <thread>

#include "formats/error.h"
#include "formats/limits.h"

namespace tosafuzz::targets {
namespace {

using Clock = std::chrono::steady_clock;

[[noreturn]] void become(char* const* arguments, int socket, int log, pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(0);
  for (const int signal : {SIGINT, SIGTERM}) static_cast<void>(std::signal(signal, SIG_DFL));
  if (dup2(socket, STDIN_FILENO) >= 0 && dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0) {
    execv(arguments[0], arguments);
  }
  std::perror(arguments[0]);
  _exit(127);
}

}  // namespace

Process::Process(const std::vector<std::string>& arguments, const std::map<std::string, std::string>& environment)
    : parent_(getpid()) {
  std::vector<std::string> words = arguments;
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  std::array<int, 2> ends{-1, -1};
  log_ = memfd_create("log", MFD_CLOEXEC);
  if (log_ >= 0 && fcntl(log_, F_SETFL, O_APPEND) == 0 &&
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0) {
    pid_ = fork();
  }
  if (pid_ == 0) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
    for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
    become(pointers.data(), ends[1], log_, parent_);
  }
  const int problem = errno;
  close(ends[1]);
  socket_ = ends[0];
  if (pid_ > 0) return;
  close(socket_);
  close(log_);
  fail(ErrorKind::kBadInput, "cannot start {}: {}", arguments.front(), std::generic_category().message(problem));
}

Process::~Process() {
  if (is_ours()) kill();
  close(socket_);
  close(log_);
}

bool Process::is_ours() const { return getpid() == parent_; }

bool Process::transfer(uint8_t* data, size_t size, bool sending, Deadline deadline) const {
  while (size > 0) {
    const int64_t patience = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    pollfd wanted{socket_, static_cast<int16_t>(sending ? POLLOUT : POLLIN), 0};
    if (poll(&wanted, 1, static_cast<int>(std::clamp<int64_t>(patience, 0, 60000))) <= 0) {
      if (patience <= 0) return false;
      continue;
    }
    const ssize_t done =
        sending ? send(socket_, data, size, MSG_NOSIGNAL | MSG_DONTWAIT) : recv(socket_, data, size, MSG_DONTWAIT);
    if (done < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (done <= 0) return false;
    data += done;
    size -= done;
  }
  return true;
}

std::optional<Bytes> Process::ask(ByteView message, Deadline deadline) {
  if (ftruncate(log_, 0) != 0) return std::nullopt;
  Bytes bytes;
  append_le(bytes, message.size(), 8);
  bytes.insert(bytes.end(), message.begin(), message.end());
  if (!transfer(bytes.data(), bytes.size(), true, deadline) || !transfer(bytes.data(), 8, false, deadline)) return {};
  const auto size = load<uint64_t>(bytes.data());
  if (size > formats::kMaxFileBytes) return std::nullopt;
  bytes.resize(size);
  return transfer(bytes.data(), size, false, deadline) ? std::optional(std::move(bytes)) : std::nullopt;
}

std::optional<int> Process::wait(Deadline deadline) {
  shutdown(socket_, SHUT_WR);
  int status = 0;
  while (waitpid(pid_, &status, WNOHANG) != pid_) {
    if (Clock::now() >= deadline) {
      kill();
      return std::nullopt;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  pid_ = -1;
  return status;
}

void Process::kill() {
  if (pid_ < 0) return;
  ::kill(pid_, SIGKILL);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
  pid_ = -1;
}

std::string Process::printed() const {
  std::string text(4096, '\0');
  const off_t size = lseek(log_, 0, SEEK_END);
  const ssize_t got = pread(log_, text.data(), text.size(), std::max<off_t>(size - std::ssize(text), 0));
  text.resize(std::max<ssize_t>(got, 0));
  return text;
}

std::string describe_ending(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  const char* name = sigabbrev_np(WTERMSIG(status));
  return fmt::format("died of SIG{}", name != nullptr ? name : std::to_string(WTERMSIG(status)));
}

std::optional<std::filesystem::path> find_program(const std::string& name) {
  const char* variable = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe): there is one thread.
  const std::string_view folders = name.contains('/') || variable == nullptr ? "." : variable;
  for (const auto folder : std::views::split(folders, ':')) {
    std::error_code error;
    const auto path = std::filesystem::absolute(std::filesystem::path(std::string_view(folder)) / name, error);
    if (std::filesystem::is_regular_file(path, error) && access(path.c_str(), X_OK) == 0) {
      return path.lexically_normal();
    }
  }
  return std::nullopt;
}

}  // namespace tosafuzz::targets
