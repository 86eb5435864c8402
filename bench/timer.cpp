#include "bench/timer.h"

#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "targets/process.h"

namespace tosafuzz::bench {
namespace {

// In seconds.
constexpr double kShortestTurn = 0.002;
constexpr double kLongestTurn = 0.02;  // Unless doing the work once takes longer.
constexpr double kTimeForTurns = 0.3;
constexpr double kClockStep = 1e-9;

constexpr int kLeastTurns = 2;
constexpr int kMostTurns = 6;

}  // namespace

double own_cpu_seconds() { return targets::seconds_on(CLOCK_PROCESS_CPUTIME_ID); }
double wall_seconds() { return targets::seconds_on(CLOCK_MONOTONIC); }

double children_cpu_seconds() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

Contender in_this_process(std::function<void()> work) {
  return [work = std::move(work)](int64_t repeats) {
    const double start = own_cpu_seconds();
    for (int64_t i = 0; i < repeats; ++i) work();
    return own_cpu_seconds() - start;
  };
}

std::vector<double> take_turns(const std::vector<Contender>& contenders, bool quick) {
  std::vector<double> least(contenders.size(), INFINITY);
  double length = 0;  // So that the first turn does the work once.
  double spent = 0;
  const int most = quick ? kLeastTurns : kMostTurns;
  for (int turn = 0; turn < kLeastTurns || (turn < most && spent < kTimeForTurns); ++turn) {
    for (size_t i = 0; i < contenders.size(); ++i) {
      const double repeats = std::max(std::round(length / least[i]), 1.0);
      const double seconds = contenders[i](static_cast<int64_t>(repeats));
      least[i] = std::min(least[i], std::max(seconds / repeats, kClockStep));
      spent += seconds;
    }
    length = std::clamp(std::ranges::max(least), kShortestTurn, kLongestTurn);
  }
  return least;
}

}  // namespace tosafuzz::bench
