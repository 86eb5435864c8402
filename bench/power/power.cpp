// The power benchmark: how many cases a campaign needs to catch each of many seeded faults.

#include <benchmark/benchmark.h>

#include "bench/power/perturbations.h"
#include "bench/power/site.h"
#include "compiler/ethosu/compiler.h"
#include "formats/file.h"
#include "fuzz/campaign.h"
#include "npu_sim/containers/tflite.h"
#include "oracle/oracle.h"
#include "targets/builtin.h"
#include "targets/runtime/simulated.h"

namespace tosafuzz::bench {
namespace {

using targets::Execution;
using targets::TargetPtr;

constexpr std::chrono::seconds kTimeout{60};

/// A graph after a wrong rewrite, on the oracle.
class RewrittenGraph final : public targets::Instance {
 public:
  RewrittenGraph(const Rewrite& rewrite, const targets::Job& job) : graph_(job.graph), path_(job.path) {
    apply_everywhere(rewrite, graph_);
  }

  /// Only a wrong value counts as catching the fault, so a graph that the rewrite has made unpredictable is skipped.
  Execution invoke(std::span<const tosa::Tensor> inputs, const targets::Probe& /*probe*/) override {
    Result<std::vector<tosa::Tensor>> outputs = oracle::run(graph_, inputs, path_);
    if (!outputs) return {.error = Error(ErrorKind::kUnsupported, outputs.error().message())};
    return {std::move(*outputs), "optimiser"};
  }

 private:
  tosa::Graph graph_;
  kernels::Path path_;
};

class Rewriting final : public targets::Backend {
 public:
  explicit Rewriting(const Rewrite& rewrite) : Backend("seeded"), rewrite_(rewrite) {}

  Execution run(const targets::Job& job) const override {
    return Execution{.instance = std::make_shared<RewrittenGraph>(rewrite_, job)}.rerun(job.inputs);
  }

 private:
  const Rewrite& rewrite_;
};

/// Our compiler, with a mistake in its streams.
class Perturbing final : public targets::Backend {
 public:
  Perturbing(const Perturbation& perturbation, TargetPtr sound)
      : Backend("seeded", {}, sound->backend().options), perturbation_(perturbation), sound_(std::move(sound)) {}

  targets::Info info(const targets::Options& chosen) const override { return sound_->backend().info(chosen); }

  Execution run(const targets::Job& job) const override {
    npu_sim::CompiledModel model =
        value_or_throw(compiler::compile(value_or_throw(compiler::optimise(job.graph)), *info(*job.options).npu));
    model.payload = perturb(perturbation_, model.payload);
    return targets::simulate(write_compiled_tflite(model), job, "compiler");
  }

 private:
  const Perturbation& perturbation_;
  TargetPtr sound_;
};

struct Score {
  int tried = 0;
  std::vector<double> cases;  // For each fault that was caught.
};

/// A campaign of one job, from seed 0 to its first finding.
void hunt(benchmark::State& state, const TargetPtr& target, bool uniform, Score* score) {
  const formats::TemporaryFolder out;
  for ([[maybe_unused]] auto iteration : state) {
    bool caught = false;
    const results::Summary summary =
        fuzz::run_campaign({.targets = {target},
                            .generator = {.uniform = uniform},
                            .time = kTimeout,
                            .out = out.path(),
                            .progress = [&](const results::Summary& now) { caught = now.failures() > 0; },
                            .interrupted = [&] { return caught; }});
    const auto cases = static_cast<double>(caught ? summary.findings.front().case_number + 1 : summary.cases);
    state.SetIterationTime(summary.seconds);
    state.counters["cases"] = cases;
    state.SetLabel(caught ? std::string(name_of(summary.findings.front().outcome.kind)) : "missed");
    ++score->tried;
    if (caught) score->cases.push_back(cases);
  }
}

int run(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  std::map<std::string, Score> scores;
  const auto add = [&](std::string_view fault, const TargetPtr& target) {
    for (const std::string generator : {"guided", "uniform"}) {
      benchmark::RegisterBenchmark(fmt::format("{}/{}", generator, fault).c_str(), hunt, target, generator == "uniform",
                                   &scores[generator])
          ->Iterations(1)
          ->UseManualTime()
          ->Unit(benchmark::kSecond);
    }
  };
  for (const Rewrite& each : wrong_rewrites()) add(each.name, targets::target_of<Rewriting>(each));
  for (const Perturbation& each : perturbations()) {
    add(each.name, targets::target_of<Perturbing>(each, targets::make_target("builtin")));
  }
  benchmark::RunSpecifiedBenchmarks();
  for (auto& [generator, score] : scores) {
    if (score.tried == 0) continue;
    std::ranges::sort(score.cases);
    fmt::print(stderr, "{}: caught {} of {}, after a median of {} cases\n", generator, score.cases.size(), score.tried,
               score.cases.empty() ? 0 : score.cases[score.cases.size() / 2]);
  }
  return 0;
}

}  // namespace
}  // namespace tosafuzz::bench

int main(int argc, char** argv) {
  try {
    return tosafuzz::bench::run(argc, argv);
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "tosafuzz_power: %s\n", error.what()));
    return 2;
  }
}
