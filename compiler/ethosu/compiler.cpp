#include "compiler/ethosu/compiler.h"

#include "compiler/ethosu/program.h"
#include "compiler/ethosu/support.h"
#include "npu_sim/isa/payload.h"
#include "tosa/serializer/serializer.h"
#include "tosa/verifier.h"

namespace tosafuzz::compiler {

Result<npu_sim::CompiledModel> compile(const tosa::Graph& graph, const npu_sim::Npu& npu) {
  if (tosa::uses_draft_tensors(graph)) {
    return attempt([]() -> npu_sim::CompiledModel { unsupported("compiling the TOSA 1.1 draft"); });
  }
  if (Result<void> supported = check_support(graph); !supported) return std::unexpected(std::move(supported.error()));
  return attempt([&] {
    if (npu.product == npu_sim::Product::kU85) unsupported("compiling for the Ethos-U85");
    Program program = lower(graph);
    npu_sim::CompiledModel model{.scratch_size = allocate(program)};
    model.payload = write_payload(npu, emit(program, npu));
    model.constants = std::move(program.constants);

    const std::vector<std::string> names = tosa::stored_names(graph);
    const auto interface = [&](const std::vector<tosa::ValueId>& values, const std::vector<BufferId>& buffers) {
      std::vector<npu_sim::ArenaTensor> tensors;
      for (size_t i = 0; i < values.size(); ++i) {
        const tosa::TensorType& type = graph.type(values[i]);
        tensors.push_back(
            {names[values[i]], info(type.dtype).storage, type.shape, program.buffers[buffers[i]].address});
      }
      return tensors;
    };
    model.inputs = interface(graph.inputs, program.inputs);
    model.outputs = interface(graph.outputs, program.outputs);
    return model;
  });
}

}  // namespace tosafuzz::compiler
