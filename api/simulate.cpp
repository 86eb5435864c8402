#include "api/internal.h"
#include "targets/program.h"
#include "triage/outcome.h"

namespace tosafuzz {

Simulation simulate(ByteView compiled, std::vector<Array> inputs, uint64_t seed) {
  if (!npu_sim::is_compiled_model(compiled)) fail(ErrorKind::kBadInput, "this is no compiled .tflite or .npz file");
  const targets::Program program(compiled);
  if (inputs.size() != program.inputs.size()) {
    fail(ErrorKind::kBadInput, "the model has {} inputs, but {} are given", program.inputs.size(), inputs.size());
  }
  std::vector<ByteView> views;
  for (size_t i = 0; i < inputs.size(); ++i) {
    with_context([&] { return fmt::format("input {}", i); },
                 [&] {
                   api::check_size(inputs[i]);
                   inputs[i].data = program.take_input(i, std::move(inputs[i]));
                 });
    views.emplace_back(inputs[i].data);
  }
  targets::Program::Run run = program.run(views, {.noise_seed = seed});
  if (run.error) throw Error(*run.error);

  Simulation simulation;
  for (size_t i = 0; i < run.outputs.size(); ++i) {
    simulation.outputs.push_back({program.outputs[i].type, program.outputs[i].shape, std::move(run.outputs[i])});
  }
  for (const triage::Violation& violation : triage::violations_of(run.evidence, {})) {
    simulation.hazards.push_back({violation.rule, violation.message, violation.assumptions.empty()});
  }
  return simulation;
}

}  // namespace tosafuzz
