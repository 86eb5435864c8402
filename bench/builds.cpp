#include "bench/builds.h"

#include <algorithm>

#include "formats/archive.h"
#include "formats/paths.h"
#include "profiling/profile.h"
#include "targets/process.h"
#include "triage/judge.h"

namespace tosafuzz::bench {
namespace {

struct Figures {
  double seconds = 0;
  int64_t bytes = 0;
  targets::Costs costs;

  void serialize(auto& archive) { archive(seconds, bytes, costs); }
};

/// A compiler that stays running has started by the end of this.
void warm_up(const targets::Target& target) {
  frontends::LayerBuilder builder;
  const frontends::TensorId x = builder.input({"x", frontends::kInt8, {1, 1, 1, 1}, {{1}, {0}}});
  builder.output(builder.addition(x, x));
  std::ignore =
      target.run(triage::case_of(builder.network(),
                                 {tosa::Tensor::of({tosa::DType::kInt8, {1, 1, 1, 1}}, std::vector<int64_t>{0})})
                     .job());
}

Figures measure(const targets::Target& target, const triage::TestCase& test, int samples) {
  warm_up(target);
  const int64_t own_bytes = targets::peak_memory().own;
  Figures figures;
  std::vector<double> seconds;
  for (int sample = 0; sample < samples; ++sample) {
    targets::allow_more_time({});
    const targets::CpuTime start = targets::cpu_time();
    targets::Job job = test.job();
    job.wants_cycles = sample == 0;
    job.on_compiled = [&] {
      const targets::CpuTime now = targets::cpu_time();
      const targets::PeakMemory peak = targets::peak_memory();
      seconds.push_back(now.own - start.own + now.others - start.others);
      if (sample == 0) figures.bytes = peak.others > 0 ? peak.others : peak.own - own_bytes;
    };
    const targets::Execution execution = profiling::run_on_simulator(target, job);
    if (sample > 0) continue;
    triage::TestCase judged = test;
    if (const triage::Outcome outcome = judge_widely(judged, execution, {}); outcome.failed()) {
      fail(ErrorKind::kInternal, "{}: {}", name_of(outcome.kind), outcome.detail);
    }
    figures = {0, std::max(figures.bytes, execution.compiler_bytes), execution.costs};
  }
  figures.seconds = reports::median_of(seconds);
  return figures;
}

/// The target string without the NPU, and without the keys that only choose the program.
std::string options_of(const targets::Target& target) {
  std::vector<std::string> pairs;
  const std::string portable = targets::without_folders(target.name());
  for (const auto& [key, value] : targets::split_pairs(targets::pairs_in(portable))) {
    if (key != "npu" && std::ranges::count(target.backend().options, key, &targets::Option::key) > 0) {
      pairs.push_back(targets::pair_text(key, value));
    }
  }
  return targets::target_string(target.backend().name, pairs);
}

}  // namespace

void add_build(reports::BenchRun& run, const Compiler& compiler, const std::string& model, const triage::TestCase& test,
               int samples) {
  const targets::Target& target = *compiler.target;
  reports::ModelBuild build{target.version(), model, target.npu() != nullptr ? std::string(target.npu()->name) : "any",
                            compiler.build, options_of(target)};
  const Result<Figures> figures =
      attempt([&] { return profiling::in_worker<Figures>([&] { return measure(target, test, samples); }); });
  if (!figures) {
    if (figures.error().label().ends_with(targets::kCannotStart)) {
      fail(ErrorKind::kBadInput, "{}", figures.error().message());
    }
    run.skipped[fmt::format("{}/{}", build.name(), build.build)] =
        formats::without_local_paths(figures.error().message());
    return;
  }
  build.compile_seconds = figures->seconds;
  build.compile_bytes = figures->bytes;
  build.operators = test.operator_count();
  build.costs = figures->costs;
  run.builds.push_back(std::move(build));
}

}  // namespace tosafuzz::bench
