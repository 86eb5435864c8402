#include "api/internal.h"
#include "targets/runtime/inputs.h"
#include "targets/runtime/runtime.h"
#include "triage/outcome.h"

namespace tosafuzz {

Simulation api::invoke(targets::Runtime& runtime, const npu_sim::Executable& model, std::vector<Array> inputs,
                       uint64_t seed) {
  if (inputs.size() != model.inputs.size()) {
    fail(ErrorKind::kBadInput, "the model has {} inputs, but {} are given", model.inputs.size(), inputs.size());
  }
  std::vector<ByteView> views;
  for (size_t i = 0; i < inputs.size(); ++i) {
    with_context([&] { return fmt::format("input {}", i); },
                 [&] {
                   api::check_size(inputs[i]);
                   inputs[i].data = targets::convert_input(model, i, std::move(inputs[i]));
                 });
    views.emplace_back(inputs[i].data);
  }
  targets::Runtime::Run run = runtime.invoke(views, {.noise_seed = seed});
  if (run.error) throw Error(*run.error);

  Simulation simulation;
  for (size_t i = 0; i < run.outputs.size(); ++i) {
    simulation.outputs.push_back({model.outputs[i].type, model.outputs[i].shape, std::move(run.outputs[i])});
  }
  for (const triage::Violation& violation : triage::violations_of(run.evidence, {})) {
    simulation.hazards.push_back({violation.rule, violation.message, violation.assumptions.empty()});
  }
  return simulation;
}

Simulation simulate(ByteView compiled, std::vector<Array> inputs, uint64_t seed) {
  const npu_sim::Executable model = npu_sim::read_executable(compiled);
  targets::Runtime runtime(model);
  return api::invoke(runtime, model, std::move(inputs), seed);
}

}  // namespace tosafuzz
