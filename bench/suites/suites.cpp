#include "bench/suites/suites.h"

#include <benchmark/benchmark.h>

#include <cmath>
#include <memory>

namespace tosafuzz::bench {
namespace {

constexpr double kRepetitionSeconds = 0.002;
constexpr int kRepetitions = 8;

std::vector<Benchmark> all_benchmarks() {
  std::vector<Benchmark> list;
  add_operator_benchmarks(list);
  add_file_benchmarks(list);
  add_pipeline_benchmarks(list);
  return list;
}

void iterate(benchmark::State& state, const Workload& workload) {
  for ([[maybe_unused]] auto iteration : state) workload.once();
  state.counters[workload.amount.unit] = {workload.amount.value, benchmark::Counter::kIsIterationInvariantRate};
}

/// Prints nothing, and keeps the least CPU time of an iteration.
class Quickest : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      seconds = std::min(seconds, run.cpu_accumulated_time / static_cast<double>(run.iterations));
    }
  }

  double seconds = INFINITY;
};

void run_in_round(Round& round, const Benchmark& each) {
  const Workload workload = each.set_up();
  benchmark::RegisterBenchmark(each.name.c_str(), [&](benchmark::State& state) { iterate(state, workload); })
      ->MinTime(kRepetitionSeconds)
      ->Repetitions(round.plan.quick ? 1 : kRepetitions);
  Quickest quickest;
  benchmark::RunSpecifiedBenchmarks(&quickest);
  benchmark::ClearRegisteredBenchmarks();
  round.add_timing(each.name, workload.amount, quickest.seconds);
  for (const auto& [what, value] : workload.counts) round.add_count(fmt::format("{}/{}", each.name, what), value);
}

}  // namespace

void run_suites(Round& round) {
  for (const Benchmark& each : all_benchmarks()) round.measure(each.name, [&] { run_in_round(round, each); });
}

void run_suites_alone() {
  for (const Benchmark& each : all_benchmarks()) {
    // Google Benchmark calls it several times, as it finds out how many iterations to make.
    const auto workload = std::make_shared<Workload>();
    const auto body = [each, workload](benchmark::State& state) {
      if (!workload->once) *workload = with_context(each.name, each.set_up);
      iterate(state, *workload);
    };
    benchmark::RegisterBenchmark(each.name.c_str(), body)->Unit(benchmark::kMicrosecond);
  }
  benchmark::RunSpecifiedBenchmarks();
}

}  // namespace tosafuzz::bench
