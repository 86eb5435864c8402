#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

// Work in forked processes, under caps on time and memory, so that a crash or a hang costs one task. Whatever a worker
// starts ends with it, and its temporary folders go too. The caller must have no other threads: a worker
// whose target has started some ends, as if it had crashed, rather than start workers of its own.
namespace tosafuzz::targets {

struct WorkerLimits {
  std::chrono::milliseconds time_per_task = std::chrono::seconds(60);
  /// Address space, beyond what the caller has. It is not enforced under AddressSanitizer, which reserves terabytes.
  int64_t memory = int64_t{4} << 30;
  /// After this many tasks a worker is replaced, in case the target leaks.
  int64_t tasks_per_worker = 5000;
};

struct Reply {
  enum class Status : uint8_t { kAnswered, kCrashed, kTimedOut };
  Status status = Status::kAnswered;
  std::string text;  // The answer, or what happened.
};

struct Tasks {
  /// Whether to start this task. It is asked for 0, 1, 2 and so on, and not again once it says no.
  std::function<bool(uint64_t task)> wanted;
  /// Runs in a worker.
  std::function<std::string(uint64_t task)> work;
  /// Runs in the caller, in order of task, whichever finishes first.
  std::function<void(uint64_t task, const Reply& reply)> done;
  /// How many tasks must be done before this one starts. Its worker sees what `done` made of them.
  std::function<uint64_t(uint64_t task)> needs = [](uint64_t) { return 0; };
  /// Runs in a worker, with the tasks that it will do next, so that it can do some of their work together.
  std::function<void(std::span<const uint64_t> tasks)> batch = [](std::span<const uint64_t>) {};
  /// Once this is true, the workers are ended, and no further reply is handed over.
  std::function<bool()> abandoned = [] { return false; };
};

void run_in_workers(const Tasks& tasks, int jobs, const WorkerLimits& limits);

Reply run_in_fresh_worker(const std::function<std::string()>& work, const WorkerLimits& limits);

/// In place of fork(), for a host that must know of each.
void start_workers_with(int (*fork)());

// For the task that is running. Outside a worker they do nothing.

/// Starts its time afresh, and adds `extra` for a step that has a limit of its own.
void allow_more_time(std::chrono::milliseconds extra);
/// For a step whose own workers have limits.
inline constexpr std::chrono::hours kAnyTime{24 * 365};
/// Has the worker replaced after this task.
void retire_worker();

/// Says that this machine, and no target, has failed. In the process that started the first worker, run_in_workers()
/// then throws kBadInput with this message, before it hands over any reply that the trouble could have spoilt.
void report_machine_trouble(std::string_view message);

/// The number of processors that this process may use.
int available_processors();

}  // namespace tosafuzz::targets
