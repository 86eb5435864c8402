#include "targets/workers.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "targets/process.h"
#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

using targets::Reply;

std::vector<Reply> run(uint64_t count, int jobs, const targets::WorkerLimits& limits,
                       const std::function<std::string(uint64_t)>& work) {
  std::vector<Reply> replies;
  run_in_workers({.wanted = [&](uint64_t task) { return task < count; },
                  .work = work,
                  .done =
                      [&](uint64_t task, const Reply& reply) {
                        EXPECT_EQ(task, replies.size());
                        replies.push_back(reply);
                      }},
                 jobs, limits);
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "a process was left behind";
  return replies;
}

TEST(Workers, ATaskSeesWhatWasMadeOfThoseThatItNeeds) {
  uint64_t done = 0;
  targets::run_in_workers(
      {.wanted = [](uint64_t task) { return task < 60; },
       .work = [&](uint64_t task) { return usleep(task % 7 == 0 ? 5000 : 0), std::to_string(done); },
       .done =
           [&](uint64_t task, const Reply& reply) {
             EXPECT_GE(std::stoull(reply.text), task / 10 * 8) << task;
             ++done;
           },
       .needs = [](uint64_t task) { return task / 10 * 8; }},
      3, {});
  EXPECT_EQ(done, 60);
}

TEST(Workers, RepliesComeWholeAndInOrder) {
  const auto work = [](uint64_t task) {
    if (task == 0) usleep(50000);
    return std::string(task * task * 40, static_cast<char>(task));
  };
  const std::vector<Reply> replies = run(100, 3, {}, work);
  ASSERT_EQ(replies.size(), 100);
  for (uint64_t task = 0; task < replies.size(); ++task) EXPECT_TRUE(replies[task].text == work(task)) << task;
}

TEST(Workers, ACrashAnExitOrAHangCostsOneTask) {
  const std::vector<Reply> replies = run(40, 2, {.time_per_task = std::chrono::seconds(2)}, [](uint64_t task) {
    if (task == 3) static_cast<void>(raise(SIGKILL));
    if (task == 4) _exit(7);
    if (task == 20) pause();
    return std::to_string(task);
  });
  ASSERT_EQ(replies.size(), 40);
  EXPECT_EQ(replies[3].text, "the worker died of SIGKILL");
  EXPECT_EQ(replies[4].text, "the worker exited with status 7");
  EXPECT_EQ(replies[4].status, Reply::Status::kCrashed);
  EXPECT_EQ(replies[20].status, Reply::Status::kTimedOut);
  for (size_t task = 0; task < replies.size(); ++task) {
    EXPECT_EQ(replies[task].text == std::to_string(task), task != 3 && task != 4 && task != 20) << task;
  }
}

TEST(Workers, AreRecycled) {
  std::set<std::string> processes;
  for (const Reply& reply : run(30, 1, {.tasks_per_worker = 10}, [](uint64_t) { return std::to_string(getpid()); })) {
    processes.insert(reply.text);
  }
  EXPECT_EQ(processes.size(), 3);
}

TEST(CpuTime, CountsAProgramWhileItRunsAndOnceItHasEnded) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(5);
  const double before = targets::cpu_time().others;
  targets::Process shell({"/bin/sh", "-c", "i=0; while [ $i -lt 5000 ]; do i=$((i + 1)); done; echo done; read -r i"},
                         {}, targets::Process::Output::kToSocket);
  ASSERT_EQ(shell.receive_line(deadline), "done");
  const double running = targets::cpu_time().others - before;
  EXPECT_GT(running, 0);
  ASSERT_TRUE(shell.wait(deadline));
  // The two ways of asking the system round differently.
  EXPECT_GT(targets::cpu_time().others - before, running / 2);
}

TEST(CpuTime, CountsWhatTheForksOfARunningProgramHaveUsed) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(5);
  const double before = targets::cpu_time().others;
  // The system ends the fork once it has used a second of processor time.
  targets::Process shell({"/bin/sh", "-c", "(ulimit -t 1; while :; do :; done); echo done; read -r i"}, {},
                         targets::Process::Output::kToSocket);
  ASSERT_EQ(shell.receive_line(deadline), "done");
  EXPECT_GT(targets::cpu_time().others - before, 0.5);
}

#ifndef TOSAFUZZ_SANITIZE
TEST(Workers, MemoryIsCapped) {
  const auto greedy = [] { return std::string(size_t{512} << 20, 'x').substr(0, 1); };
  EXPECT_EQ(targets::run_in_fresh_worker(greedy, {}).text, "x");
  EXPECT_EQ(targets::run_in_fresh_worker(greedy, {.memory = 256 << 20}).status, Reply::Status::kCrashed);
}
#endif

}  // namespace
}  // namespace tosafuzz::test
