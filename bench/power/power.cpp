// The power benchmark: how many cases a campaign needs to catch each of many seeded faults.

#include <benchmark/benchmark.h>

#include "bench/power/perturbations.h"
#include "bench/power/site.h"
#include "compiler/ethosu/compiler.h"
#include "formats/file.h"
#include "fuzz/campaign.h"
#include "fuzz/replay.h"
#include "npu_sim/containers/tflite.h"
#include "oracle/oracle.h"
#include "results/files.h"
#include "targets/builtin.h"
#include "targets/runtime/simulated.h"

namespace tosafuzz::bench {
namespace {

using targets::Execution;
using targets::TargetPtr;

constexpr std::chrono::seconds kTimeout{60};

/// A graph after wrong rewrites, on the oracle.
class RewrittenGraph final : public targets::Instance {
 public:
  RewrittenGraph(std::span<const Rewrite> rewrites, const targets::Job& job) : graph_(job.graph), path_(job.path) {
    for (const Rewrite& rewrite : rewrites) apply_everywhere(rewrite, graph_);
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
  explicit Rewriting(std::vector<Rewrite> rewrites) : Backend("seeded"), rewrites_(std::move(rewrites)) {}

  Execution run(const targets::Job& job) const override {
    return Execution{.instance = std::make_shared<RewrittenGraph>(rewrites_, job)}.rerun(job.inputs);
  }

 private:
  std::vector<Rewrite> rewrites_;
};

/// Our compiler, with mistakes in its streams.
class Perturbing final : public targets::Backend {
 public:
  Perturbing(std::vector<Perturbation> perturbations, TargetPtr sound)
      : Backend("seeded", {}, sound->backend().options),
        perturbations_(std::move(perturbations)),
        sound_(std::move(sound)) {}

  targets::Info info(const targets::Options& chosen) const override { return sound_->backend().info(chosen); }

  Execution run(const targets::Job& job) const override {
    npu_sim::CompiledModel model =
        value_or_throw(compiler::compile(value_or_throw(compiler::optimise(job.graph)), *info(*job.options).npu));
    for (const Perturbation& each : perturbations_) model.payload = perturb(each, model.payload);
    return targets::simulate(write_compiled_tflite(model), job, "compiler");
  }

 private:
  std::vector<Perturbation> perturbations_;
  TargetPtr sound_;
};

TargetPtr target_with(std::vector<Rewrite> rewrites) { return targets::target_of<Rewriting>(std::move(rewrites)); }

TargetPtr target_with(std::vector<Perturbation> perturbations) {
  return targets::target_of<Perturbing>(std::move(perturbations), targets::make_target("builtin"));
}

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

/// A compiler with several faults, and a folder that has findings of them all once it is needed.
class KnownFaults {
 public:
  KnownFaults(TargetPtr with_all, std::vector<TargetPtr> with_each)
      : target(std::move(with_all)), with_each_(std::move(with_each)) {}

  const std::filesystem::path& folder() {
    if (with_each_.empty()) return folder_.path();
    for (size_t i = 0; i < with_each_.size(); ++i) {
      int64_t failures = 0;
      fuzz::run_campaign({.targets = {with_each_[i]},
                          .time = kTimeout,
                          .jobs = targets::available_processors(),
                          .out = folder_.path() / std::to_string(i),
                          .progress = [&](const results::Summary& now) { failures = now.failures(); },
                          .interrupted = [&] { return failures > 0; }});
    }
    with_each_.clear();
    fuzz::run_campaign({.targets = {target},
                        .cases = kFirstNight,
                        .jobs = targets::available_processors(),
                        .out = folder_.path() / "night",
                        .known = {folder_.path()}});
    return folder_.path();
  }

  TargetPtr target;

 private:
  static constexpr int64_t kFirstNight = 20000;

  std::vector<TargetPtr> with_each_;
  formats::TemporaryFolder folder_;
};

/// A campaign on a compiler that has one fault besides the known ones. Only a new finding whose case passes without
/// that fault counts as catching it.
void hunt_among_known(benchmark::State& state, const TargetPtr& target, KnownFaults* known, Score* score) {
  const formats::TemporaryFolder out;
  fuzz::Campaign campaign{.targets = {target},
                          .generator = {.seed = 1},
                          .cases = 250,
                          .jobs = targets::available_processors(),
                          .out = out.path(),
                          .resume = true,
                          .known = {known->folder()}};
  const auto shows_it = [&](const triage::Finding& finding, std::string_view folder) {
    const auto outcome =
        fuzz::replay(out.path() / folder / finding.name, *known->target->with_options_of(finding.target));
    return outcome && outcome->kind == triage::Kind::kAgreed;
  };
  for ([[maybe_unused]] auto iteration : state) {
    results::Summary summary;
    bool caught = false;
    while (!caught && summary.seconds < 2 * kTimeout.count()) {
      campaign.cases = summary.cases + std::clamp<int64_t>(summary.cases, 250, 8000);
      summary = fuzz::run_campaign(campaign);
      caught = std::ranges::any_of(summary.findings,
                                   [&](const auto& each) { return shows_it(each, results::kFindingsFolder); });
    }
    const bool is_variant = std::ranges::any_of(
        summary.new_variants, [&](const auto& each) { return shows_it(each, results::kNewVariantsFolder); });
    state.SetIterationTime(summary.seconds);
    state.counters["cases"] = static_cast<double>(summary.cases);
    state.SetLabel(caught ? "new" : is_variant ? "only a variant" : "missed");
    ++score->tried;
    if (caught) score->cases.push_back(static_cast<double>(summary.cases));
  }
}

/// Takes every second fault as known, beginning with the `first`, and registers a hunt for each of the others.
template <class Fault>
std::unique_ptr<KnownFaults> add_hunts_among_known(std::span<const Fault> faults, size_t first, Score& score) {
  std::vector<Fault> half;
  std::vector<TargetPtr> with_each;
  for (size_t i = first; i < faults.size(); i += 2) {
    with_each.push_back(target_with(std::vector{half.emplace_back(faults[i])}));
  }
  auto known = std::make_unique<KnownFaults>(target_with(half), std::move(with_each));
  for (size_t i = 1 - first; i < faults.size(); i += 2) {
    std::vector<Fault> all = half;
    all.push_back(faults[i]);
    benchmark::RegisterBenchmark(fmt::format("known/{}", faults[i].name).c_str(), hunt_among_known,
                                 target_with(std::move(all)), known.get(), &score)
        ->Iterations(1)
        ->UseManualTime()
        ->Unit(benchmark::kSecond);
  }
  return known;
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
  for (const Rewrite& each : wrong_rewrites()) add(each.name, target_with(std::vector{each}));
  for (const Perturbation& each : perturbations()) add(each.name, target_with(std::vector{each}));
  const auto known_rewrites = add_hunts_among_known(wrong_rewrites(), 0, scores["known"]);
  const auto known_perturbations = add_hunts_among_known(perturbations(), wrong_rewrites().size() % 2, scores["known"]);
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
