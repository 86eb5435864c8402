// What each release of Vela makes of the real networks.

#include "bench/comparisons/comparisons.h"
#include "bench/models.h"
#include "bench/peers/vela.h"
#include "targets/runtime/runtime.h"

namespace tosafuzz::bench {
namespace {

reports::VelaBuild build_with(VelaCommand& vela, const std::string& model, ByteView original, std::string_view npu) {
  const double start = children_cpu_seconds();
  const targets::vela::Build made = vela.compile(original, npu);
  reports::VelaBuild build{vela.version(), model, std::string(npu), children_cpu_seconds() - start};
  build.estimated_cycles = made.cycles;
  // The parts of one model share their constants and their arena.
  const npu_sim::Executable executable = npu_sim::read_executable(made.model);
  for (const npu_sim::CompiledModel& part : executable.npu_models) {
    build.stream_bytes += std::ssize(part.payload);
    build.constant_bytes = std::max(build.constant_bytes, std::ssize(part.constants));
    build.scratch_bytes = std::max(build.scratch_bytes, part.scratch_size);
  }
  return build;
}

}  // namespace

void compare_vela_releases(Round& round) {
  std::vector<std::string> models = model_names(round.plan);
  if (round.plan.quick) models.resize(1);
  std::map<std::string, VelaCommand> releases;
  for (const std::string& model : models) {
    for (const std::string_view npu : kBenchNpus) {
      const std::string name = fmt::format("vela/{}/{}", model, npu);
      for (const std::string& program : round.plan.velas) {
        round.measure(name, [&] {
          const Bytes original = read_original(round.plan, model);
          VelaCommand& vela = releases.try_emplace(program, program).first->second;
          // That a release gives up on a model is a result, and no fault of the run.
          if (const auto build = attempt([&] { return build_with(vela, model, original, npu); })) {
            round.results.vela.push_back(*build);
          } else {
            round.results.skipped[fmt::format("{}/{}", name, vela.version())] = build.error().message();
          }
        });
      }
    }
  }
}

}  // namespace tosafuzz::bench
