#pragma once

#include <functional>
#include <map>

#include "bench/round.h"

// The Google Benchmark suites: tosafuzz's hot parts, each by itself, on made-up data.
namespace tosafuzz::bench {

struct Workload {
  Amount amount;
  std::function<void()> once;
  /// Costs that are the same on every machine, such as the size of what it writes.
  std::map<std::string, int64_t> counts;
};

struct Benchmark {
  std::string name;
  /// Called only if the benchmark runs. It checks what it can of the result.
  std::function<Workload()> set_up;
};

// One file each.
void add_operator_benchmarks(std::vector<Benchmark>& list);
void add_file_benchmarks(std::vector<Benchmark>& list);
void add_pipeline_benchmarks(std::vector<Benchmark>& list);

/// Stores the quickest of several short repetitions of each that the plan wants.
void run_suites(Round& round);
/// As Google Benchmark's own options say.
void run_suites_alone();

}  // namespace tosafuzz::bench
