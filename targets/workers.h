#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

// Runs tasks in forked workers with time and memory limits, so that a crash or a hang costs only one task. A worker's
// child processes and temporary folders end with it. The caller must be single-threaded: a worker whose target has
// started threads ends, as if it had crashed, when it tries to start workers of its own.
namespace tosafuzz::targets {

struct WorkerLimits {
  std::chrono::milliseconds time_per_task = std::chrono::seconds(60);
  /// Bytes of address space beyond the caller's. Not enforced under AddressSanitizer, which reserves terabytes.
  int64_t memory = int64_t{4} << 30;
  /// After this many tasks a worker is replaced, in case the target leaks.
  int64_t tasks_per_worker = 5000;
};

/// A real network can take minutes on the plain paths.
inline constexpr WorkerLimits kLimitsForModels{.time_per_task = std::chrono::minutes(10), .memory = int64_t{16} << 30};

struct Reply {
  enum class Status : uint8_t { kAnswered, kCrashed, kTimedOut };
  Status status = Status::kAnswered;
  std::string text;  // The answer, or a description of the crash or timeout.
};

struct Tasks {
  /// Returns whether to start this task. It is called for 0, 1, 2 and so on, until it first returns false.
  std::function<bool(uint64_t task)> wanted;
  /// Does the task in a worker, and returns its answer.
  std::function<std::string(uint64_t task)> work;
  /// Receives each reply in the caller, in task order, whatever order the tasks finish in.
  std::function<void(uint64_t task, const Reply& reply)> done;
  /// Returns how many tasks must be done before this one starts. Its worker sees the state that `done` left for them.
  std::function<uint64_t(uint64_t task)> needs = [](uint64_t) { return 0; };
  /// Once this returns true, the workers are killed and `done` is not called again.
  std::function<bool()> abandoned = [] { return false; };
};

void run_in_workers(const Tasks& tasks, int jobs, const WorkerLimits& limits);

Reply run_in_fresh_worker(const std::function<std::string()>& work, const WorkerLimits& limits);

/// Runs `work` in the calling worker, or else in a fresh one.
Reply run_in_any_worker(const std::function<std::string()>& work, const WorkerLimits& limits);

/// Replaces fork() for starting workers, for a host such as Python that must know of every fork.
void start_workers_with(int (*fork)());

/// Restarts the current task's timeout, and adds `extra` for a step with its own limit. Does nothing outside a worker.
void allow_more_time(std::chrono::milliseconds extra);
/// The `extra` for allow_more_time() before a step that runs workers of its own, which have their own limits.
inline constexpr std::chrono::hours kAnyTime{24 * 365};
/// Lifts the calling worker's limit on address space, which no program under AddressSanitizer can start within.
void lift_memory_limit();
/// Has the calling worker replaced after its current task. Does nothing outside a worker.
void retire_worker();

/// Reports a failure of the host, such as a full disk, that is no target's fault. In the top-level process,
/// run_in_workers() then throws kBadInput with this message, before it delivers any reply that may be affected.
void report_machine_trouble(std::string_view message);

/// Returns the number of processors that this process may use.
int available_processors();

}  // namespace tosafuzz::targets
