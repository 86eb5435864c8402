// What a data set costs as a whole command, beside its simulations alone.

#include <fstream>

#include "bench/comparisons/comparisons.h"
#include "bench/machine.h"
#include "bench/models.h"
#include "bench/peers/vela.h"
#include "formats/file.h"
#include "formats/npy.h"
#include "targets/runtime/runtime.h"
#include "tosa/invocations.h"

namespace tosafuzz::bench {
namespace {

/// Written one sample at a time, since a large process would hide the memory of the command that it starts.
void write_stack(const std::filesystem::path& file, const tosa::Tensor& sample, int64_t count) {
  formats::write_file(file, write_npy(info(sample.dtype()).storage, stack_type(sample.type(), count).shape, {}));
  std::ofstream stack(file, std::ios::binary | std::ios::app);
  for (int64_t k = 0; k < count; ++k) stack << as_text(sample.bytes());
}

void compare_data_set(Round& round, const std::string& name, const std::string& model_name) {
  const int64_t count = round.plan.quick ? 100 : 10000;
  const Model model = read_model(round.plan, model_name);
  const Bytes compiled =
      VelaCommand(round.plan.velas.front()).compile(read_original(round.plan, model_name), kBenchNpus[0]).model;
  const std::filesystem::path build = round.plan.scratch / "data-set.tflite";
  const std::filesystem::path stack = round.plan.scratch / "data-set.npy";
  formats::write_file(build, compiled);
  const auto peak_for = [&](int64_t samples) {
    write_stack(stack, model.inputs.front(), samples);
    return static_cast<double>(peak_memory_of(
        {own_folder() / "tosafuzz", "sim", build, "--input", stack, "--out", round.plan.scratch / "data-set"}));
  };

  const npu_sim::Executable executable = npu_sim::read_executable(compiled);
  targets::Runtime runtime(executable);
  const std::vector<ByteView> inputs = bytes_of(model.inputs);
  expect_outputs("the simulator", runtime.invoke(inputs).outputs, model.expected);
  const Contender alone = in_this_process([&] { runtime.invoke(inputs); });

  const double small_peak = peak_for(count / 10);
  // Half of the simulations come before the command and half after it, in case the machine's speed changes.
  double simulating = alone(count / 2);
  const double start = children_cpu_seconds();
  const double peak = peak_for(count);
  const double whole = children_cpu_seconds() - start;
  simulating += alone(count / 2);
  round.add_comparison(name + "/time", whole / simulating, "times the time of the simulations alone", {.at_most = 1.2});
  round.add_comparison(name + "/memory", peak / small_peak, "times the memory for ten times the samples",
                       {.at_most = 1.1});
}

}  // namespace

void compare_data_sets(Round& round) {
  for (const std::string model : {"mlperf_anomaly", "mlperf_kws"}) {
    const std::string name = "data-set/" + model;
    round.measure(name, [&] { compare_data_set(round, name, model); });
  }
}

}  // namespace tosafuzz::bench
