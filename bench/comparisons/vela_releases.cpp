// What each release of Vela makes of the real networks.

#include "bench/builds.h"
#include "bench/comparisons/comparisons.h"
#include "bench/models.h"
#include "bench/peers/vela.h"
#include "formats/file.h"
#include "fuzz/corpus.h"

namespace tosafuzz::bench {
namespace {

constexpr int kCompilations = 3;

/// The TFLite model that the case was converted from, or the case itself if there is none.
triage::TestCase source_of(const Plan& plan, const std::string& name) {
  const std::filesystem::path original = plan.data / "tflite" / name / "model.tflite";
  return formats::path_exists(original) ? fuzz::load_seed_model(original, frontends::kTflite)
                                        : fuzz::load_seed_model(read_model(plan, name).folder, frontends::kTosa);
}

}  // namespace

void compare_vela_releases(Round& round) {
  std::vector<std::string> models = model_names(round.plan);
  if (round.plan.quick) models.resize(1);
  std::map<std::string, Compiler> releases;
  for (const std::string& model : models) {
    for (const std::string_view npu : kBenchNpus) {
      for (const std::string& program : round.plan.velas) {
        round.measure(fmt::format("vela/{}/{}", model, npu), [&] {
          const triage::TestCase test = source_of(round.plan, model);
          if (!releases.contains(program)) {
            const targets::TargetPtr any =
                targets::make_target("vela:" + targets::pair_text("path", find_vela(program).string()));
            releases[program] = {any, build_of(*any).name};
          }
          const auto& [any, build] = releases[program];
          add_build(round.results, {any->with_options_of(fmt::format("vela:npu={}", npu)), build}, model, test,
                    round.plan.quick ? 1 : kCompilations);
        });
      }
    }
  }
}

}  // namespace tosafuzz::bench
