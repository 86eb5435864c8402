#include "targets/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstring>
#include <ctime>
#include <fstream>
#include <ranges>
#include <sstream>
#include <system_error>
#include <utility>

#include "formats/error.h"

namespace tosafuzz::targets {
namespace {

using Clock = std::chrono::steady_clock;

/// The most bytes that are kept of a received line, and of each end of the log.
constexpr size_t kKeptBytes = 4096;

/// Maps the pid of each program that has not been waited for to the pid of the process that started it.
std::map<pid_t, pid_t>& running_programs() {
  static auto& programs = *new std::map<pid_t, pid_t>;  // Leaked, since a Process may outlive any static object.
  return programs;
}

[[noreturn]] void exec_child(char* const* arguments, int socket, int output, int log, pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(0);
  for (const int signal : {SIGINT, SIGTERM}) static_cast<void>(std::signal(signal, SIG_DFL));
  if (dup2(socket, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0) {
    execv(arguments[0], arguments);
  }
  std::perror(arguments[0]);
  _exit(127);
}

/// The time of the processes that a running program has started and waited for, such as the forks of a compiler.
double seconds_of_children(pid_t program) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", program)), line);
  // The name is the second field, and may hold anything. The 16th and 17th have the times.
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string skipped;
  for (int field = 3; field < 16; ++field) fields >> skipped;
  double user = 0;
  double system = 0;
  fields >> user >> system;
  return (user + system) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace

Process::Process(const std::vector<std::string>& arguments, const std::map<std::string, std::string>& environment,
                 Output output, const std::filesystem::path& folder)
    : parent_(getpid()) {
  std::vector<std::string> words = arguments;
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  start(arguments.front(), [&](int socket, int log) {
    if (const pid_t child = fork(); child != 0) return child;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
    for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
    if (!folder.empty() && chdir(folder.c_str()) != 0) _exit(127);
    exec_child(pointers.data(), socket, output == Output::kToSocket ? socket : log, log, parent_);
  });
}

Process::Process(Process& server, const std::filesystem::path& folder) : parent_(getpid()) {
  start("a fork of the compiler", [&](int socket, int log) -> pid_t {
    std::string path = folder;
    path.resize(PATH_MAX);
    const std::array descriptors{socket, log};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptors)> control{};
    iovec text{path.data(), path.size()};
    const msghdr message{
        .msg_iov = &text, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(sizeof descriptors);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), descriptors.data(), sizeof descriptors);
    if (sendmsg(server.socket_, &message, MSG_NOSIGNAL) != PATH_MAX) return -1;
    return static_cast<pid_t>(server.receive_number(Clock::now() + std::chrono::seconds(20)).value_or(-1));
  });
}

void Process::start(const std::string& name, const std::function<pid_t(int, int)>& launch) {
  std::array<int, 2> ends{-1, -1};
  std::array<int, 2> log{-1, -1};
  if (pipe2(log.data(), O_CLOEXEC) == 0 && fcntl(log[0], F_SETFL, O_NONBLOCK) == 0 &&
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0) {
    pid_ = launch(ends[1], log[1]);
  }
  const int problem = errno;
  close(ends[1]);
  close(log[1]);
  socket_ = ends[0];
  log_ = log[0];
  if (pid_ > 0) {
    running_programs()[pid_] = parent_;
    return;
  }
  close(socket_);
  close(log_);
  fail(ErrorKind::kBadInput, "cannot start {}: {}", name, std::generic_category().message(problem));
}

Process::~Process() {
  if (is_ours()) kill();
  close(socket_);
  close(log_);
}

bool Process::is_ours() const { return getpid() == parent_; }

bool Process::await(int16_t events, std::chrono::microseconds timeout) const {
  std::array<pollfd, 2> wanted{{{events != 0 ? socket_ : -1, events, 0}, {log_, POLLIN, 0}}};
  const timespec time{0, 1000 * std::clamp<int64_t>(timeout.count(), 0, 999999)};
  if (ppoll(wanted.data(), wanted.size(), &time, nullptr) <= 0) return false;
  if (wanted[1].revents != 0) read_log();
  return wanted[0].revents != 0;
}

void Process::read_log() const {
  // Read at most one pipe's capacity, so that a program that never stops printing cannot delay the deadline check.
  std::array<char, 1 << 16> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const ssize_t size = log_ < 0 ? -1 : read(log_, buffer.data(), buffer.size());
  if (size == 0) close(std::exchange(log_, -1));
  if (size <= 0) return;
  printed_.append(buffer.data(), size);
  if (printed_.size() > 2 * kKeptBytes + 1) printed_.replace(kKeptBytes, printed_.size() - 2 * kKeptBytes, "\n");
}

bool Process::transfer(uint8_t* data, size_t size, bool sending, Deadline deadline) const {
  while (size > 0) {
    const auto timeout = std::chrono::ceil<std::chrono::microseconds>(deadline - Clock::now());
    if (!await(sending ? POLLOUT : POLLIN, timeout)) {
      if (timeout.count() <= 0) return false;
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

/// Clears the log before each request but the first, since start-up output may explain why a program never answers.
void Process::clear_log() {
  if (!std::exchange(was_asked_, true)) return;
  read_log();
  printed_.clear();
}

bool Process::send_line(std::string line, Deadline deadline) {
  line += '\n';
  clear_log();
  return transfer(reinterpret_cast<uint8_t*>(line.data()), line.size(), true, deadline);
}

std::optional<std::string> Process::receive_line(Deadline deadline) {
  std::string line;
  for (uint8_t next = 0; Clock::now() < deadline && transfer(&next, 1, false, deadline);) {
    if (next == '\n') return line;
    if (line.size() < kKeptBytes) line += static_cast<char>(next);
  }
  return std::nullopt;
}

std::optional<int64_t> Process::receive_number(Deadline deadline) {
  std::array<uint8_t, 8> bytes{};
  return transfer(bytes.data(), bytes.size(), false, deadline) ? std::optional(load<int64_t>(bytes.data()))
                                                               : std::nullopt;
}

std::optional<Bytes> Process::ask(ByteView message, Deadline deadline) {
  clear_log();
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
    // The log closes as the program ends, and its status is then only moments away.
    const bool had_log = log_ >= 0;
    await(0, pause);
    if (had_log && log_ < 0) pause = std::chrono::microseconds(50);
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
  read_log();
  return printed_;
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
    if (parent != getpid() || clock_getcpuclockid(program, &clock) != 0) continue;
    time.others += seconds_on(clock) + seconds_of_children(program);
  }
  return time;
}

PeakMemory peak_memory() {
  const auto peak_of = [](pid_t process) {
    std::ifstream status(fmt::format("/proc/{}/status", process));
    std::string word;
    while (status >> word && word != "VmHWM:") {
    }
    int64_t kibibytes = 0;
    status >> kibibytes;
    return 1024 * kibibytes;
  };
  rusage ended{};
  getrusage(RUSAGE_CHILDREN, &ended);
  PeakMemory peak{peak_of(getpid()), 1024 * ended.ru_maxrss};  // NOLINT(*-union-access): the C library's own member.
  for (const auto& [program, parent] : running_programs()) {
    if (parent == getpid()) peak.others = std::max(peak.others, peak_of(program));
  }
  return peak;
}

std::string describe_ending(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  const char* name = sigabbrev_np(WTERMSIG(status));
  return fmt::format("died of SIG{}", name != nullptr ? name : std::to_string(WTERMSIG(status)));
}

bool died_of_signal(int status) {
  return WIFSIGNALED(status) || (WEXITSTATUS(status) > 128 && WEXITSTATUS(status) < 128 + NSIG);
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
