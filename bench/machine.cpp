#include "bench/machine.h"

#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "formats/file.h"
#include "kernels/instruction_sets.h"
#include "results/timing.h"
#include "targets/external_tool.h"
#include "targets/workers.h"

namespace tosafuzz::bench {

std::optional<std::string> field_in(const char* file, std::string_view key) {
  const Bytes text = attempt([&] { return formats::read_file(file); }).value_or(Bytes());
  for (const std::string_view line : targets::lines_of(as_text(text))) {
    const size_t start = line.find_first_not_of(" \t:", key.size());
    if (line.starts_with(key) && start != std::string_view::npos) return std::string(line.substr(start));
  }
  return std::nullopt;
}

reports::BenchRun run_on_this_machine() {
  utsname system{};
  uname(&system);
  return {.started = results::utc_text(std::time(nullptr)),
          .machine = {{"cpu", field_in("/proc/cpuinfo", "model name").value_or(system.machine)},
                      {"cores", std::to_string(targets::available_processors())},
                      {"instruction_set", kernels::instruction_set()},
                      {"system", fmt::format("{} {} {}", system.sysname, system.release, system.machine)}},
          .versions = {{"tosafuzz", TOSAFUZZ_VERSION}, {"compiler", TOSAFUZZ_COMPILER}}};
}

int64_t peak_memory_of(std::vector<std::string> command) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  // A child's peak starts at what it takes over from this process.
  static_cast<void>(malloc_trim(0));
  const int64_t inherited_kib = std::stoll(field_in("/proc/self/status", "RssAnon").value_or("0"));
  const pid_t pid = fork();
  if (pid == 0) {
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    execv(arguments[0], arguments.data());
    _exit(127);
  }
  int status = 0;
  rusage usage{};
  if (pid < 0 || wait4(pid, &status, 0, &usage) != pid) fail(ErrorKind::kBadInput, "cannot start {}", command[0]);
  if (status != 0) fail(ErrorKind::kInternal, "{} {}", command[0], targets::describe_ending(status));
  if (usage.ru_maxrss < inherited_kib * 9 / 8) {
    fail(ErrorKind::kInternal, "the memory of {} is hidden by this process's {} KiB", command[0], inherited_kib);
  }
  return usage.ru_maxrss * 1024;
}

double cpu_seconds_of(std::vector<std::string> command) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  std::string one_thread = "OMP_NUM_THREADS=1";
  const std::array<char*, 2> environment{one_thread.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  // After fork(), the child would be charged for letting go of this process's memory.
  pid_t pid = 0;
  const int error = posix_spawn(&pid, arguments[0], &actions, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  rusage usage{};
  if (error != 0 || wait4(pid, &status, 0, &usage) != pid) fail(ErrorKind::kBadInput, "cannot start {}", command[0]);
  if (status != 0) fail(ErrorKind::kInternal, "{} {}", command[0], targets::describe_ending(status));
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

void take_processors_in_turn(int times, const std::function<void()>& work) {
  cpu_set_t allowed;
  const bool can_move = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  const Result<void> done = attempt([&] {
    for (int turn = 0, processor = 0; turn < times; ++turn) {
      if (can_move) {
        do {
          processor = (processor + 1) % CPU_SETSIZE;
        } while (!CPU_ISSET(processor, &allowed));
        cpu_set_t one{};
        CPU_SET(processor, &one);
        sched_setaffinity(0, sizeof one, &one);
      }
      work();
    }
  });
  if (can_move) sched_setaffinity(0, sizeof allowed, &allowed);
  value_or_throw(done);
}

}  // namespace tosafuzz::bench
