#include "targets/workers.h"

#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fcntl.h>
#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <deque>
#include <fstream>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "formats/bytes.h"
#include "formats/error.h"
#include "formats/file.h"
#include "targets/process.h"

namespace tosafuzz::targets {
namespace {

using Clock = std::chrono::steady_clock;

/// The number of tasks sent ahead to each worker, so that it never waits for the caller to be scheduled.
constexpr size_t kQueueDepth = 8;
/// A worker whose tasks average less than this gets a deeper queue, and the caller sleeps for kNap before it collects
/// answers. Waking for each answer would cost a twentieth of a built-in campaign's time.
constexpr std::chrono::milliseconds kQuickTask{4};
constexpr size_t kQuickQueueDepth = 32;
constexpr std::chrono::milliseconds kNap{4};
/// How many tasks the workers may run ahead of a slow task, whose reply holds up all later replies.
constexpr uint64_t kMaxLead = 1 << 16;

[[noreturn]] void system_failure(std::string_view action) {
  fail(ErrorKind::kBadInput, "cannot {}: {}", action, std::generic_category().message(errno));
}

/// Sends all the bytes. An error is ignored: it means that the other process is gone, which the next read reports.
void send_all(int socket, const void* data, size_t size) {
  for (const char* next = static_cast<const char*>(data); size > 0;) {
    const ssize_t sent = send(socket, next, size, MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    if (sent < 0) return;
    next += sent;
    size -= sent;
  }
}

/// A worker's message starts with this byte and an 8-byte number: the answer's length, or milliseconds for kMoreTime.
enum class Message : uint8_t { kAnswer, kLastAnswer, kMoreTime };
constexpr size_t kHeaderBytes = 9;

struct WorkerSide {
  int socket = -1;
  bool retiring = false;

  void send(Message kind, uint64_t number, std::string_view text = {}) const {
    Bytes message{static_cast<uint8_t>(kind)};
    append_le(message, number, 8);
    message.insert(message.end(), text.begin(), text.end());
    send_all(socket, message.data(), message.size());
  }
};
WorkerSide this_worker;

/// The message of report_machine_trouble(), in memory that is shared with all workers, including nested ones.
struct Trouble {
  std::atomic<bool> is_claimed;
  std::array<char, 1024> message;
};
Trouble* shared_trouble = nullptr;
int running_pools = 0;

void check_for_trouble() {
  if (this_worker.socket >= 0 || !shared_trouble->is_claimed) return;
  fail(formats::kCannotWrite, "{}", shared_trouble->message.data());
}

std::set<pid_t>& own_workers() {
  static auto& workers = *new std::set<pid_t>;
  return workers;
}

/// Kills the children that `is_doomed` selects, then theirs, and is async-signal-safe. This catches processes that left
/// their worker's group, as with setsid(), since the nearest subreaper adopts them once their parent is dead.
template <class Test>
void kill_children(const Test& is_doomed) {
  for (bool found = true; found;) {
    found = false;
    std::array<char, 16384> list{};
    const int file = open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC);
    const ssize_t size = read(file, list.data(), list.size());
    close(file);
    pid_t child = 0;
    for (const char c : std::span(list).first(std::max<ssize_t>(size, 0))) {
      if (c != ' ') {
        child = 10 * child + (c - '0');
      } else if (const pid_t each = std::exchange(child, 0); is_doomed(each) && kill(each, SIGKILL) == 0) {
        waitpid(each, nullptr, 0);
        found = true;
      }
    }
  }
}

void end_own_group(int /*signal*/) {
  kill_children([](pid_t) { return true; });
  kill(0, SIGKILL);
}

std::set<pid_t> children() {
  std::ifstream list("/proc/thread-self/children");
  return {std::istream_iterator<pid_t>(list), {}};
}

int (*fork_worker)() = fork;

bool has_other_threads() {
  std::error_code error;
  return std::distance(std::filesystem::directory_iterator("/proc/self/task", error), {}) > 1;
}

void lower_limit(int resource, rlim_t value) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0) return;
  limit.rlim_cur = std::min(limit.rlim_cur, value);
  setrlimit(resource, &limit);
}

/// Returns this process's virtual size in bytes, which is gigabytes in a Python process that has loaded a framework.
[[maybe_unused]] int64_t address_space_in_use() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

/// A worker's main loop, which receives task numbers and sends messages back. It is noexcept so that an exception ends
/// the process, and never unwinds into the caller's frames that fork() copied.
[[noreturn]] void serve(int socket, pid_t parent, const Tasks& tasks,
                        [[maybe_unused]] const WorkerLimits& limits) noexcept {
  if (setpgid(0, 0) != 0) _exit(1);
  static_cast<void>(std::signal(SIGHUP, end_own_group));
  prctl(PR_SET_PDEATHSIG, SIGHUP);
  if (getppid() != parent) _exit(0);
  this_worker = {socket};
  own_workers().clear();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // Ignore these signals: some tools send them to every process of a job, and only the caller should react.
  // Unlike SIG_IGN, a handler is not inherited by the programs that a target starts.
  for (const int signal : {SIGINT, SIGTERM}) static_cast<void>(std::signal(signal, [](int) {}));
  lower_limit(RLIMIT_CORE, 0);
  lower_limit(RLIMIT_FSIZE, limits.memory);  // Temporary files may be held in memory.
#ifndef TOSAFUZZ_SANITIZE
  lower_limit(RLIMIT_AS, address_space_in_use() + limits.memory);
#endif
  // Each task number is sent whole, so recv() never returns part of one.
  std::array<uint64_t, kQueueDepth> numbers{};
  while (!this_worker.retiring) {
    const ssize_t size = recv(socket, numbers.data(), sizeof numbers, 0);
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) break;
    const std::span<const uint64_t> waiting(numbers.data(), size / sizeof(uint64_t));
    for (const uint64_t task : waiting) {
      const std::string answer = tasks.work(task);
      this_worker.send(this_worker.retiring ? Message::kLastAnswer : Message::kAnswer, answer.size(), answer);
      if (this_worker.retiring) break;
    }
  }
  end_own_group(0);
  _exit(0);
}

/// The caller's side of one worker process.
class Worker {
 public:
  Worker(const Tasks& tasks, const WorkerLimits& limits) : limits_(limits) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) system_failure("connect to a worker");
    static_cast<void>(std::fflush(nullptr));  // Or a worker that calls exit() would repeat our buffered output.
    const pid_t parent = getpid();
    pid_ = fork_worker();
    if (pid_ == 0) {
      close(ends[0]);
      formats::confine_temporary_folders(temporary_);
      serve(ends[1], parent, tasks, limits);
    }
    close(ends[1]);
    socket_ = ends[0];
    if (pid_ < 0) {
      close(socket_);
      system_failure("start a worker");
    }
    own_workers().insert(pid_);
    setpgid(pid_, pid_);  // The worker makes this call too, since either process may run first.
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    end();
    close(socket_);
    std::error_code ignored;
    if (!temporary_.empty()) std::filesystem::remove_all(temporary_, ignored);
  }

  int socket() const { return socket_; }
  const std::deque<uint64_t>& queue() const { return queue_; }
  Clock::time_point deadline() const { return deadline_; }
  bool has_room() const { return queue_.size() < depth_ && given_ < limits_.tasks_per_worker; }
  bool is_spent() const { return pid_ < 0 || (queue_.empty() && !has_room()); }

  void give(uint64_t task) {
    if (queue_.empty()) deadline_ = Clock::now() + limits_.time_per_task;
    queue_.push_back(task);
    ++given_;
    unsent_.push_back(task);
  }

  void send_tasks() {
    send_all(socket_, unsent_.data(), unsent_.size() * sizeof(uint64_t));
    unsent_.clear();
  }

  /// Reads the worker's messages into `replies`. Call it when the socket is readable.
  void receive(std::map<uint64_t, Reply>& replies) {
    std::array<char, 16384> buffer{};
    const ssize_t size = recv(socket_, buffer.data(), buffer.size(), 0);
    if (size < 0 && errno == EINTR) return;
    if (size <= 0) {
      const int status = end();
      return finish_task(replies, {Reply::Status::kCrashed, "the worker " + describe_ending(status)});
    }
    received_.append(buffer.data(), size);
    while (!queue_.empty() && received_.size() >= kHeaderBytes) {
      const auto kind = static_cast<Message>(received_.front());
      const auto number = load<uint64_t>(&as_bytes(received_)[1]);
      const size_t length = kind == Message::kMoreTime ? 0 : number;
      if (received_.size() - kHeaderBytes < length) break;
      if (kind == Message::kMoreTime) {
        deadline_ = Clock::now() + limits_.time_per_task + std::chrono::milliseconds(number);
      } else {
        finish_task(replies, {Reply::Status::kAnswered, received_.substr(kHeaderBytes, length)});
      }
      received_.erase(0, kHeaderBytes + length);
      if (kind == Message::kLastAnswer) end();
    }
  }

  void time_out(std::map<uint64_t, Reply>& replies) {
    end();
    finish_task(replies,
                {Reply::Status::kTimedOut, fmt::format("no result after {} ms", limits_.time_per_task.count())});
  }

 private:
  /// Kills the worker and everything that it started. Returns its waitpid() status, or 0 if it was already ended.
  int end() {
    int status = 0;
    if (pid_ < 0) return status;
    kill(-pid_, SIGKILL);
    // As the subreaper, this process inherits the whole group and reaps it, since process 1 may never reap zombies.
    for (pid_t ended = 0; ended >= 0 || errno == EINTR;) {
      int each = 0;
      ended = waitpid(-pid_, &each, 0);
      if (ended == pid_) status = each;
    }
    own_workers().erase(std::exchange(pid_, -1));
    kill_children([&](pid_t child) {
      return !own_workers().contains(child) && getpgid(child) != getpgrp() && !earlier_children_.contains(child);
    });
    return status;
  }

  void finish_task(std::map<uint64_t, Reply>& replies, Reply reply) {
    replies.emplace(queue_.front(), std::move(reply));
    queue_.pop_front();
    const Clock::time_point now = Clock::now();
    deadline_ = now + limits_.time_per_task;
    const int64_t answered = given_ - std::ssize(queue_);
    depth_ = std::cmp_greater_equal(answered, kQueueDepth) && now - start_ < answered * kQuickTask ? kQuickQueueDepth
                                                                                                   : kQueueDepth;
  }

  const WorkerLimits& limits_;
  std::filesystem::path temporary_ = formats::unused_temporary_path();
  /// The caller's children from before this worker started, which end() spares whatever their process group.
  std::set<pid_t> earlier_children_ = children();
  pid_t pid_ = -1;
  int socket_ = -1;
  std::deque<uint64_t> queue_;  // The unanswered tasks. The worker is running the first.
  std::vector<uint64_t> unsent_;
  size_t depth_ = kQueueDepth;
  int64_t given_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point deadline_;
  std::string received_;
};

class Pool {
 public:
  Pool(const Tasks& tasks, int jobs, const WorkerLimits& limits)
      : tasks_(tasks), limits_(limits), workers_(jobs), done_at_fork_(jobs) {
    ++running_pools;
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { --running_pools; }

  void run() {
    for (hand_out(); next_done_ < next_new_ && !tasks_.abandoned(); hand_out()) {
      wait();
      for (auto first = replies_.begin(); first != replies_.end() && first->first == next_done_;
           first = replies_.erase(first)) {
        if (tasks_.abandoned()) return;
        check_for_trouble();
        tasks_.done(next_done_++, first->second);
      }
    }
  }

 private:
  /// Returns the next task to hand out, if one is ready. The task is not consumed until take_task().
  std::optional<uint64_t> next_task() {
    if (!orphans_.empty()) return orphans_.front();
    if (exhausted_ || next_new_ - next_done_ >= kMaxLead || tasks_.needs(next_new_) > next_done_) return std::nullopt;
    if (next_wanted_ == next_new_) exhausted_ = !tasks_.wanted(next_wanted_++);
    return exhausted_ ? std::nullopt : std::optional(next_new_);
  }

  void take_task() {
    if (orphans_.empty()) {
      ++next_new_;
    } else {
      orphans_.pop_front();
    }
  }

  void hand_out() {
    fill_queues();
    for (const std::unique_ptr<Worker>& worker : workers_) {
      if (worker) worker->send_tasks();
    }
  }

  /// Gives one task at a time to each worker in turn, so that even a few tasks are spread over all the workers.
  void fill_queues() {
    for (std::unique_ptr<Worker>& worker : workers_) {
      if (!worker || !worker->is_spent()) continue;
      orphans_.insert(orphans_.end(), worker->queue().begin(), worker->queue().end());
      worker.reset();
    }
    for (size_t round = 0; round < kQuickQueueDepth; ++round) {
      for (size_t i = 0; i < workers_.size(); ++i) {
        std::unique_ptr<Worker>& worker = workers_[i];
        if (worker && !worker->has_room()) continue;
        const std::optional<uint64_t> task = next_task();
        if (!task) return;
        if (worker && done_at_fork_[i] < tasks_.needs(*task)) {
          if (!worker->queue().empty()) continue;
          worker.reset();
        }
        if (!worker) {
          worker = std::make_unique<Worker>(tasks_, limits_);
          done_at_fork_[i] = next_done_;
        }
        worker->give(*task);
        take_task();
      }
    }
  }

  void wait() {
    const auto has_plenty = [](const auto& worker) { return worker && worker->queue().size() > kQuickQueueDepth / 2; };
    if (std::ranges::all_of(workers_, has_plenty)) std::this_thread::sleep_for(kNap);

    std::vector<Worker*> busy;
    std::vector<pollfd> sockets;
    Clock::time_point until = Clock::now() + std::chrono::seconds(1);
    for (const std::unique_ptr<Worker>& worker : workers_) {
      if (!worker || worker->queue().empty()) continue;
      busy.push_back(worker.get());
      sockets.push_back({worker->socket(), POLLIN, 0});
      until = std::min(until, worker->deadline());
    }
    const int64_t timeout = std::chrono::ceil<std::chrono::milliseconds>(until - Clock::now()).count();
    if (poll(sockets.data(), sockets.size(), static_cast<int>(std::max<int64_t>(timeout, 0))) < 0) {
      if (errno == EINTR) return;
      system_failure("wait for the workers");
    }
    for (size_t i = 0; i < busy.size(); ++i) {
      if (sockets[i].revents != 0) {
        busy[i]->receive(replies_);
      } else if (Clock::now() >= busy[i]->deadline()) {
        busy[i]->time_out(replies_);
      }
    }
  }

  const Tasks& tasks_;
  const WorkerLimits& limits_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<uint64_t> done_at_fork_;
  std::deque<uint64_t> orphans_;  // Tasks to hand out again, as their worker ended before it reached them.
  std::map<uint64_t, Reply> replies_;
  uint64_t next_new_ = 0;
  uint64_t next_wanted_ = 0;  // The first task that `wanted` has not been asked about.
  uint64_t next_done_ = 0;
  bool exhausted_ = false;
};

}  // namespace

void run_in_workers(const Tasks& tasks, int jobs, const WorkerLimits& limits) {
  // A fork would wait for ever on the threads that it lacks, so crash instead. Callers then isolate each target run.
  if (this_worker.socket >= 0 && has_other_threads()) end_own_group(0);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (shared_trouble == nullptr) {
    void* memory = mmap(nullptr, sizeof(Trouble), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) system_failure("share memory with the workers");
    shared_trouble = new (memory) Trouble{};
  }
  // A pool started from another pool's `done` must not clear the trouble that the outer pool's workers reported.
  if (this_worker.socket < 0 && running_pools == 0) shared_trouble->is_claimed = false;
  Pool(tasks, jobs, limits).run();
}

Reply run_in_fresh_worker(const std::function<std::string()>& work, const WorkerLimits& limits) {
  Reply result;
  run_in_workers({.wanted = [](uint64_t task) { return task == 0; },
                  .work = [&](uint64_t) { return work(); },
                  .done = [&](uint64_t, const Reply& reply) { result = reply; }},
                 1, limits);
  return result;
}

Reply run_in_any_worker(const std::function<std::string()>& work, const WorkerLimits& limits) {
  if (this_worker.socket < 0) return run_in_fresh_worker(work, limits);
  Reply reply{Reply::Status::kAnswered, work()};
  allow_more_time(kAnyTime);
  return reply;
}

void start_workers_with(int (*fork)()) { fork_worker = fork; }

void allow_more_time(std::chrono::milliseconds extra) {
  if (this_worker.socket >= 0) this_worker.send(Message::kMoreTime, extra.count());
}

void report_machine_trouble(std::string_view message) {
  if (shared_trouble == nullptr || shared_trouble->is_claimed) return;
  auto& text = shared_trouble->message;
  text.at(message.copy(text.data(), text.size() - 1)) = '\0';
  shared_trouble->is_claimed = true;
}

void lift_memory_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_AS, &limit);
}

void retire_worker() { this_worker.retiring = true; }

int available_processors() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
}

}  // namespace tosafuzz::targets
