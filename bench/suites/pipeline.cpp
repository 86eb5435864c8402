// The steps of a case on the built-in target.

#include "bench/graphs.h"
#include "bench/models.h"
#include "bench/suites/suites.h"
#include "compiler/ethosu/compiler.h"
#include "compiler/optimiser/optimiser.h"
#include "fuzz/fuzz_case.h"
#include "npu_sim/simulator.h"
#include "oracle/oracle.h"

namespace tosafuzz::bench {
namespace {

constexpr int kSuiteCases = 20;
constexpr std::string_view kSuiteNpu = "ethos-u55-128";

/// The first of a campaign with seed 0.
std::vector<fuzz::FuzzCase> first_trials(const targets::Target& target) {
  std::vector<fuzz::FuzzCase> trials(kSuiteCases);
  for (int number = 0; number < kSuiteCases; ++number) trials[number] = fuzz::make_case(target, {}, number);
  return trials;
}

/// Its amount changes with the cases, so that the gate does not compare the times of different ones.
Amount operators_in(const std::vector<fuzz::FuzzCase>& trials) {
  size_t count = 0;
  for (const fuzz::FuzzCase& trial : trials) count += trial.test.graph.nodes.size();
  return {static_cast<double>(count), "operator"};
}

Workload generating() {
  const targets::TargetPtr target = targets::make_target("builtin");
  return {operators_in(first_trials(*target)), [target] { first_trials(*target); }};
}

Workload optimising() {
  const std::vector<fuzz::FuzzCase> trials = first_trials(*targets::make_target("builtin"));
  return {operators_in(trials), [trials] {
            for (const fuzz::FuzzCase& trial : trials) value_or_throw(compiler::optimise(trial.test.graph));
          }};
}

Workload judging() {
  const std::vector<fuzz::FuzzCase> trials = first_trials(*targets::make_target("builtin"));
  return {operators_in(trials), [trials] {
            for (const fuzz::FuzzCase& trial : trials) {
              if (judge(*trial.target, trial.test, kernels::Path::kVector).failed()) {
                fail(kWrongResult, "a case failed");
              }
            }
          }};
}

npu_sim::CompiledModel compiled_for_suite(const tosa::Graph& optimised) {
  return value_or_throw(compiler::compile(optimised, npu_sim::npu_named(kSuiteNpu)));
}

Workload compiling() {
  const tosa::Graph graph = value_or_throw(compiler::optimise(layered_example(25, 16, 16).graph));
  const npu_sim::CompiledModel model = compiled_for_suite(graph);
  return {{static_cast<double>(graph.nodes.size()), "operator"},
          [graph] { compiled_for_suite(graph); },
          {{"stream_bytes", std::ssize(model.payload)},
           {"constant_bytes", std::ssize(model.constants)},
           {"scratch_bytes", model.scratch_size}}};
}

Workload simulating(const Example& example) {
  const auto once = [inputs = example.inputs,
                     model = compiled_for_suite(value_or_throw(compiler::optimise(example.graph)))] {
    return run_model(model, bytes_of(inputs)).outputs;
  };
  expect_outputs("the simulator", once(), value_or_throw(oracle::run(example.graph, example.inputs)));
  return {macs_of(example.graph), once};
}

}  // namespace

void add_pipeline_benchmarks(std::vector<Benchmark>& list) {
  list.insert(list.end(), {{"pipeline/generate", generating},
                           {"pipeline/optimise", optimising},
                           {"pipeline/compile", compiling},
                           {"pipeline/simulate_large_layer", [] { return simulating(layered_example(1, 64, 64)); }},
                           {"pipeline/simulate_small_layers", [] { return simulating(layered_example(25, 4, 4)); }},
                           {"pipeline/judge", judging}});
}

}  // namespace tosafuzz::bench
