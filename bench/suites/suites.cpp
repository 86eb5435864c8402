#include "bench/suites/suites.h"

#include <benchmark/benchmark.h>

#include <cmath>
#include <memory>

#include "bench/machine.h"

namespace tosafuzz::bench {
namespace {

// A neighbour on the same core slows it by half, for seconds on end. So a round goes through the suites several times,
// briefly and on different processors, and each benchmark keeps its least time.
constexpr int kPasses = 16;
constexpr double kPassSeconds = 0.001;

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

void run_once_more(const std::string& name, const Workload& workload, Quickest& quickest) {
  workload.once();  // The others have had the caches.
  auto* registered =
      benchmark::RegisterBenchmark(name.c_str(), [&](benchmark::State& state) { iterate(state, workload); });
  if (std::isinf(quickest.seconds)) {
    registered->MinTime(kPassSeconds);
  } else {
    registered->Iterations(std::max(std::llround(kPassSeconds / quickest.seconds), 1LL));
  }
  benchmark::RunSpecifiedBenchmarks(&quickest);
  benchmark::ClearRegisteredBenchmarks();
}

}  // namespace

void run_suites(Round& round) {
  struct Running {
    std::string name;
    Workload workload;
    Quickest quickest;
  };
  std::vector<Running> running;
  for (const Benchmark& each : all_benchmarks()) {
    round.measure(each.name, [&] { running.push_back({each.name, each.set_up()}); });
  }
  take_processors_in_turn(round.plan.quick ? 1 : kPasses, [&] {
    for (Running& each : running) {
      with_context(each.name, [&] { run_once_more(each.name, each.workload, each.quickest); });
    }
  });
  for (const auto& [name, workload, quickest] : running) {
    round.add_timing(name, workload.amount, quickest.seconds);
    for (const auto& [what, value] : workload.counts) round.add_count(fmt::format("{}/{}", name, what), value);
  }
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
