#include "triage/repeats.h"

#include <algorithm>

#include "formats/archive.h"

namespace tosafuzz::triage {
namespace {

/// This many runs miss a failure that comes in 2% of them once in 400 times.
constexpr int64_t kMeasuringRuns = 300;
constexpr int64_t kMeasuredFailures = 5;
/// The runs that decide whether a steady failure has gone, or has come back.
constexpr int64_t kDecidingRuns = 8;
/// A flaky failure is fixed after this many times the runs that one failure took. Chance gives that once in 1,000
/// times, even if the failure is only half as frequent as it was measured to be.
constexpr int64_t kCleanStretches = 14;
constexpr int64_t kMostCleanRuns = 5000;

/// A failure needs earlier calls if this many series, of at most kMostSeries, first fail after the same number of
/// calls. That finds it 29 times in 30 even if a random failure ends every third series sooner.
constexpr int kMatchingSeries = 5;
constexpr int kMostSeries = 12;

/// Looks for a number of calls after which the case always fails, and returns a series that failed there. A failure
/// that comes at random may end any series sooner, `first` too, so the number is the latest that any series reaches.
std::optional<Series> after_earlier_calls(const targets::Target& target, const TestCase& test,
                                          const targets::WorkerLimits& limits, const Series& first) {
  if (first.repeats.failures == 0) return std::nullopt;
  Series latest = first;
  int matches = 1;
  for (int tried = 1; matches < kMatchingSeries; ++tried) {
    if (tried == kMostSeries || (tried == kMostSeries / 2 && matches == 1)) return std::nullopt;
    // Calls in another worker move a failure that merely recurs at intervals, but not one that needs earlier calls.
    run_series(target, test, limits, {.most_runs = matches});
    Series again = run_series(target, test, limits, {std::max(kMeasuringRuns, latest.runs_before + 1), 1});
    if (again.repeats.failures == 0) return std::nullopt;
    if (again.runs_before == latest.runs_before) ++matches;
    if (again.runs_before > latest.runs_before) {
      latest = std::move(again);
      matches = 1;
    }
  }
  latest.repeats.earlier_calls = latest.runs_before;
  return latest.runs_before > 0 ? std::optional(std::move(latest)) : std::nullopt;
}

/// Runs a series that leaves out any failure that needs earlier calls.
Series random_failures(const targets::Target& target, const TestCase& test, const targets::WorkerLimits& limits,
                       SeriesPlan plan) {
  Series series = run_series(target, test, limits, plan);
  const std::optional<Series> stateful = after_earlier_calls(target, test, limits, series);
  if (!stateful || series.runs_before < stateful->runs_before) return series;
  plan.runs_per_worker = stateful->runs_before;
  return run_series(target, test, limits, plan);
}

Outcome failure_of(Series series) {
  series.failure.repeats = series.repeats;
  return std::move(series.failure);
}

}  // namespace

Series run_series(const targets::Target& target, const TestCase& test, targets::WorkerLimits limits,
                  const SeriesPlan& plan) {
  limits.tasks_per_worker = std::min(limits.tasks_per_worker, plan.runs_per_worker);
  const auto end = std::chrono::steady_clock::now() + plan.time;
  Series series;
  Repeats& repeats = series.repeats;
  const auto is_over = [&] {
    return repeats.failures >= plan.most_failures || repeats.runs - repeats.failures >= plan.most_passes ||
           (repeats.runs > 0 && std::chrono::steady_clock::now() > end);
  };
  const auto work = [&](uint64_t /*run*/) {
    const Outcome outcome = judge(target, test, kernels::Path::kVector, Depth::kLocation);
    return outcome.failed() ? formats::pack(outcome) : std::string();
  };
  const auto done = [&](uint64_t /*run*/, const targets::Reply& reply) {
    if (is_over()) return;
    const bool has_answered = reply.status == targets::Reply::Status::kAnswered;
    if ((!has_answered || !reply.text.empty()) && repeats.failures++ == 0) {
      series.failure = has_answered ? formats::unpack<Outcome>(reply.text) : outcome_of_death(reply);
      series.runs_before = repeats.runs;
    }
    ++repeats.runs;
  };
  run_in_workers({.wanted = [&](uint64_t run) { return std::cmp_less(run, plan.most_runs); },
                  .work = work,
                  .done = done,
                  .abandoned = is_over},
                 1, limits);
  return series;
}

Series measure_flakiness(const targets::Target& target, const TestCase& test, const targets::WorkerLimits& limits,
                         bool at_random) {
  SeriesPlan plan{kMeasuringRuns, kMeasuredFailures};
  Series series = run_series(target, test, limits, plan);
  std::optional<Series> stateful = after_earlier_calls(target, test, limits, series);
  if (!stateful) return series;
  if (!at_random) return std::move(*stateful);
  plan.runs_per_worker = stateful->runs_before;
  Series apart = run_series(target, test, limits, plan);
  return apart.repeats.failures > 0 ? std::move(apart) : std::move(*stateful);
}

Outcome retry(const targets::Target& target, const TestCase& test, const Repeats& repeats, bool believed_fixed,
              const targets::WorkerLimits& limits) {
  if (repeats.is_flaky() && repeats.failures == 0) {
    return {Kind::kSkipped, {}, "a failure that never repeated cannot be shown to be fixed"};
  }
  Outcome once = judge_in_worker(target, test, kernels::Path::kVector, limits);
  if (once.kind == Kind::kSkipped) return once;
  if (repeats.is_flaky() && once.failed() && 2 * repeats.failures <= repeats.runs &&
      !run_series(target, test, limits, {.most_runs = kDecidingRuns, .most_passes = 1}).repeats.is_flaky()) {
    return {Kind::kSkipped, {}, "the case now fails every time, which hides its flaky failure"};
  }
  if (repeats.earlier_calls > 0) {
    for (int tried = 0; tried < 3; ++tried) {
      const Series series = run_series(target, test, limits, {2 * repeats.earlier_calls + kDecidingRuns, 1});
      if (series.repeats.failures == 0) break;
      if (auto stateful = after_earlier_calls(target, test, limits, series)) return failure_of(std::move(*stateful));
    }
    return once.failed() ? judge_in_worker(target, test, kernels::Path::kVector, limits) : once;
  }
  if (repeats.is_flaky()) {
    if (once.failed()) return once;
    const int64_t runs = std::min(divide_up(repeats.runs, repeats.failures), kMostCleanRuns) *
                         (believed_fixed ? kCleanStretches / 4 : kCleanStretches);
    Series series =
        random_failures(target, test, limits, {std::min(runs, kMostCleanRuns), 1, INT64_MAX, std::chrono::minutes(20)});
    return series.repeats.failures > 0 ? failure_of(std::move(series)) : once;
  }
  // A single stray failure may belong to another, flaky fault.
  if (believed_fixed && !once.failed()) return once;
  if (!believed_fixed && once.failed() && judge_in_worker(target, test, kernels::Path::kVector, limits).failed()) {
    return once;
  }
  const int64_t needed = believed_fixed ? kDecidingRuns / 2 : 2;
  Series series = run_series(target, test, limits,
                             {.most_runs = kDecidingRuns,
                              .most_failures = needed,
                              .most_passes = kDecidingRuns - needed + 1,
                              .time = std::chrono::minutes(20)});
  if (series.repeats.failures >= needed) return failure_of(std::move(series));
  return once.failed() ? Outcome{Kind::kAgreed, once.stage} : once;
}

}  // namespace tosafuzz::triage
