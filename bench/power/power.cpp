// The power benchmark: how many cases a campaign needs to catch each of many seeded faults.

#include <benchmark/benchmark.h>

#include "bench/power/perturbations.h"
#include "bench/power/site.h"
#include "compiler/ethosu/compiler.h"
#include "formats/file.h"
#include "fuzz/campaign.h"
#include "oracle/oracle.h"
#include "targets/builtin.h"
#include "targets/compiled.h"

namespace tosafuzz::bench {
namespace {

using targets::Execution;
using targets::TargetPtr;

constexpr std::chrono::seconds kTimeout{60};

/// The oracle, after a wrong rewrite. It takes every operator.
class RewritingTarget final : public targets::Target {
 public:
  explicit RewritingTarget(const Rewrite& rewrite) : rewrite_(rewrite) {}

  std::string name() const override { return "seeded"; }
  const generators::Support& support() const override { return everything_; }

  Result<Execution> run(const targets::Job& job) const override {
    tosa::Graph graph = job.graph;
    apply_everywhere(rewrite_, graph);
    return run_on(graph, job.inputs, job.path);
  }

 private:
  /// Only a wrong value counts as catching the fault, so a graph that it has made unpredictable is skipped.
  static Execution run_on(const tosa::Graph& graph, std::span<const tosa::Tensor> inputs, kernels::Path path) {
    Result<std::vector<tosa::Tensor>> outputs = oracle::run(graph, inputs, path);
    if (!outputs) return {.error = Error(ErrorKind::kUnsupported, outputs.error().message())};
    return {.outputs = std::move(*outputs), .stage = "optimiser", .run_on = [=](std::span<const tosa::Tensor> others) {
              return run_on(graph, others, path);
            }};
  }

  const Rewrite& rewrite_;
  generators::Support everything_;
};

/// Our compiler, with a mistake in its streams.
class PerturbingTarget final : public targets::Target {
 public:
  PerturbingTarget(const Perturbation& perturbation, TargetPtr sound)
      : perturbation_(perturbation), sound_(std::move(sound)) {}

  std::string name() const override { return "seeded"; }
  const generators::Support& support() const override { return sound_->support(); }
  const npu_sim::Npu* npu() const override { return sound_->npu(); }
  TargetPtr draw_options(generators::Choices& choices) const override { return around(sound_->draw_options(choices)); }
  TargetPtr on(const npu_sim::Npu& other) const override { return around(sound_->on(other)); }

  Result<Execution> run(const targets::Job& job) const override {
    return attempt([&] {
      npu_sim::CompiledModel model =
          value_or_throw(compiler::compile(value_or_throw(compiler::optimise(job.graph)), *npu()));
      model.payload = perturb(perturbation_, model.payload);
      return targets::simulate(write_compiled_tflite(model), job);
    });
  }

 private:
  TargetPtr around(const TargetPtr& sound) const {
    return sound ? std::make_shared<PerturbingTarget>(perturbation_, sound) : nullptr;
  }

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
    const fuzz::Summary summary =
        fuzz::run_campaign({.targets = {target},
                            .generator = {.uniform = uniform},
                            .time = kTimeout,
                            .out = out.path(),
                            .progress = [&](const fuzz::Summary& now) { caught = now.failures > 0; },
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
  for (const Rewrite& each : wrong_rewrites()) add(each.name, std::make_shared<RewritingTarget>(each));
  for (const Perturbation& each : perturbations()) {
    add(each.name, std::make_shared<PerturbingTarget>(each, targets::make_target("builtin")));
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
