// The simulator on Vela's builds of MobileNet, beside LiteRT's reference kernels on the original.

#include "bench/comparisons/comparisons.h"
#include "bench/models.h"
#include "bench/peers/server.h"
#include "bench/peers/vela.h"
#include "targets/runtime/estimator.h"
#include "targets/runtime/runtime.h"

namespace tosafuzz::bench {
namespace {

constexpr const char* kBesideLiteRt = "times the time of LiteRT's reference kernels";

void simulate_mobilenet(Round& round, const std::string& name, std::string_view npu, Server& litert) {
  const Model model = read_model(round.plan, kMobileNet);
  const Bytes original = read_original(round.plan, kMobileNet);
  const std::vector<ByteView> inputs = bytes_of(model.inputs);
  std::vector<ByteView> arguments = inputs;
  arguments.insert(arguments.begin(), original);
  expect_outputs("LiteRT", litert.prepare("reference", arguments), model.expected);

  const Bytes compiled = round.kept(fmt::format("{}.tflite", npu), [&] {
    VelaCommand vela(round.plan.velas.front());
    round.results.versions["vela"] = vela.version();
    return vela.compile(original, npu).model;
  });
  const auto expect_right = [&](const targets::Runtime::Run& run) {
    if (run.error) throw Error(*run.error);
    if (!run.evidence.hazards.empty()) fail(kWrongResult, "a hazard: {}", run.evidence.hazards.front().message);
    expect_outputs("the simulator", run.outputs, model.expected);
  };
  // From the file's bytes each time, so that nothing that was decoded is used again.
  const auto simulate = [&](bool is_timed) {
    const npu_sim::Executable executable = npu_sim::read_executable(compiled);
    targets::Estimator estimator(executable, {});
    expect_right(targets::Runtime(executable).invoke(inputs, {.on_work = is_timed ? estimator.listener() : nullptr}));
  };
  const Contender untimed = in_this_process([&] { simulate(false); });
  const auto seconds = round.race(name, macs_of(model.graph), untimed, {{"litert", litert.contender()}});
  round.add_comparison(name, seconds[0] / seconds[1], kBesideLiteRt, {.at_most = 0.15});

  const npu_sim::Executable kept = npu_sim::read_executable(compiled);
  targets::Runtime runtime(kept);
  expect_right(runtime.invoke(inputs));
  const Contender again = in_this_process([&] {
    runtime.reset();
    expect_right(runtime.invoke(inputs));
  });
  const auto further = take_turns({again, litert.contender()}, round.plan.quick);
  round.add_timing(name + "/further", macs_of(model.graph), further[0]);
  round.add_comparison(name + "/further", further[0] / further[1], kBesideLiteRt, {.at_most = 0.08});

  const auto timed = take_turns({in_this_process([&] { simulate(true); }), untimed}, round.plan.quick);
  round.add_comparison(name + "/timed", timed[0] / timed[1], "times the time without the timing model",
                       {.at_most = 1.3});
}

}  // namespace

void compare_simulator(Round& round) {
  Server litert = Server::litert(round);
  for (const std::string_view npu : kBenchNpus) {
    const std::string name = fmt::format("simulator/mobilenet/{}", npu);
    round.measure(name, [&] { simulate_mobilenet(round, name, npu, litert); });
  }
}

}  // namespace tosafuzz::bench
