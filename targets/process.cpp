#include "targets/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <ctime>
#include <ranges>
#include <system_error>
#include <thread>
#include <utility>

#include "formats/error.h"

namespace tosafuzz::targets {
namespace {

using Clock = std::chrono::steady_clock;

/// Of a line, and of each end of the log.
constexpr off_t kKeptBytes = 4096;

/// Those that have not been waited for, each with the process that started it.
std::map<pid_t, pid_t>& running_programs() {
  static auto& programs = *new std::map<pid_t, pid_t>;  // A Process may outlast any static object.
  return programs;
}

[[noreturn]] void become(char* const* arguments, int socket, int output, int log, pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(0);
  for (const int signal : {SIGINT, SIGTERM}) static_cast<void>(std::signal(signal, SIG_DFL));
  if (dup2(socket, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0) {
    execv(arguments[0], arguments);
  }
  std::perror(arguments[0]);
  _exit(127);
}

}  // namespace

Process::Process(const std::vector<std::string>& arguments, const std::map<std::string, std::string>& environment,
                 Output output)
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
    become(pointers.data(), ends[1], output == Output::kToSocket ? ends[1] : log_, log_, parent_);
  }
  const int problem = errno;
  close(ends[1]);
  socket_ = ends[0];
  if (pid_ > 0) {
    running_programs()[pid_] = parent_;
    return;
  }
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

/// What it printed as it started is kept, since that may say why it never answers.
bool Process::clear_log() { return !std::exchange(was_asked_, true) || ftruncate(log_, 0) == 0; }

bool Process::send_line(std::string line, Deadline deadline) {
  line += '\n';
  return clear_log() && transfer(reinterpret_cast<uint8_t*>(line.data()), line.size(), true, deadline);
}

std::optional<std::string> Process::receive_line(Deadline deadline) {
  std::string line;
  for (uint8_t next = 0; Clock::now() < deadline && transfer(&next, 1, false, deadline);) {
    if (next == '\n') return line;
    if (line.size() < kKeptBytes) line += static_cast<char>(next);
  }
  return std::nullopt;
}

std::optional<Bytes> Process::ask(ByteView message, Deadline deadline) {
  if (!clear_log()) return std::nullopt;
  Bytes bytes;
  append_le(bytes, message.size(), 8);
  bytes.insert(bytes.end(), message.begin(), message.end());
  if (!transfer(bytes.data(), bytes.size(), true, deadline) || !transfer(bytes.data(), 8, false, deadline)) return {};
  const auto size = load<uint64_t>(bytes.data());
  if (size > INT32_MAX) return std::nullopt;
  bytes.resize(size);
  return transfer(bytes.data(), size, false, deadline) ? std::optional(std::move(bytes)) : std::nullopt;
}

std::optional<int> Process::wait(Deadline deadline) {
  shutdown(socket_, SHUT_WR);
  int status = 0;
  std::chrono::microseconds pause(200);
  while (waitpid(pid_, &status, WNOHANG) != pid_) {
    if (Clock::now() >= deadline) {
      kill();
      return std::nullopt;
    }
    std::this_thread::sleep_for(pause);
    pause = std::min(pause + pause / 8, std::chrono::microseconds(2000));
  }
  running_programs().erase(std::exchange(pid_, -1));
  return status;
}

void Process::kill() {
  if (pid_ < 0) return;
  ::kill(pid_, SIGKILL);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
  running_programs().erase(std::exchange(pid_, -1));
}

std::string Process::printed() const {
  const auto read = [&](off_t start, off_t length) {
    std::string text(length, '\0');
    text.resize(std::max<ssize_t>(pread(log_, text.data(), text.size(), start), 0));
    return text;
  };
  const off_t size = std::max<off_t>(lseek(log_, 0, SEEK_END), 0);
  return size <= 2 * kKeptBytes ? read(0, size) : read(0, kKeptBytes) + "\n" + read(size - kKeptBytes, kKeptBytes);
}

double seconds_on(clockid_t clock) {
  timespec time{};
  static_cast<void>(clock_gettime(clock, &time));
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

CpuTime cpu_time() {
  rusage ended{};
  getrusage(RUSAGE_CHILDREN, &ended);
  CpuTime time{seconds_on(CLOCK_PROCESS_CPUTIME_ID)};
  for (const timeval& part : {ended.ru_utime, ended.ru_stime}) {
    time.others += static_cast<double>(part.tv_sec) + 1e-6 * static_cast<double>(part.tv_usec);
  }
  for (const auto& [program, parent] : running_programs()) {
    clockid_t clock{};
    if (parent == getpid() && clock_getcpuclockid(program, &clock) == 0) time.others += seconds_on(clock);
  }
  return time;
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
