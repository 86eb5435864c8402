#include "npu_sim/simulator.h"

#include <algorithm>

#include "formats/noise.h"
#include "npu_sim/isa/payload.h"
#include "npu_sim/u55/engine.h"

namespace tosafuzz::npu_sim {
namespace {

/// The scratch region is the start of the runtime's arena, which also holds every tensor that has an offset.
int64_t arena_size(const CompiledModel& model) {
  int64_t size = model.scratch_size;
  for (const auto* tensors : {&model.inputs, &model.outputs, &model.variables}) {
    for (const ArenaTensor& tensor : *tensors) {
      if (tensor.offset >= 0) size = std::max(size, tensor.offset + tensor.bytes());
    }
  }
  return size;
}

Memory initial_memory(const CompiledModel& model, std::span<const ByteView> inputs, uint64_t seed) {
  if (inputs.size() != model.inputs.size()) {
    fail(ErrorKind::kBadInput, "the model has {} inputs, but {} are given", model.inputs.size(), inputs.size());
  }
  const auto noise = [&](int index, int64_t size) {
    return Region::of_noise(region_name(index), size, formats::derive_seed(seed, index));
  };
  Memory memory = empty_memory();
  memory[kConstantRegion] = Region(region_name(kConstantRegion), model.constants, /*writable=*/false);
  memory[kFastScratchRegion] = noise(kFastScratchRegion, model.fast_scratch_size);
  Region& arena = memory[kScratchRegion] = noise(kScratchRegion, arena_size(model));

  for (const ArenaTensor& variable : model.variables) {
    if (variable.offset < 0) continue;
    const std::span<uint8_t> bytes = arena.write(variable.offset, variable.bytes());
    for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = variable.zero_point >> 8 * (i % variable.type.size);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ArenaTensor& input = model.inputs[i];
    if (std::ssize(inputs[i]) != input.bytes()) {
      fail(ErrorKind::kBadInput, "input {} takes {} bytes, but {} are given", i, input.bytes(), inputs[i].size());
    }
    if (input.offset >= 0) std::ranges::copy(inputs[i], arena.write(input.offset, input.bytes()).begin());
  }
  return memory;
}

}  // namespace

Result<void> run_commands(const Npu& npu, ByteView commands, Memory& memory, const Options& options) {
  return attempt([&] {
    if (npu.product == Product::kU85) not_modelled("the Ethos-U85");
    u55::run(npu, decode_commands(commands), memory, options);
  });
}

Result<std::vector<Bytes>> run_model(const CompiledModel& model, std::span<const ByteView> inputs,
                                     const Options& options, const Npu* npu) {
  return attempt([&] {
    const Payload payload = parse_payload(model.payload);
    if (payload.separate_io_regions) unsupported("models with separate input and output regions");
    Memory memory = initial_memory(model, inputs, options.noise_seed);
    value_or_throw(run_commands(npu_of(payload, npu), payload.commands, memory, options));

    std::vector<Bytes> outputs;
    for (const ArenaTensor& output : model.outputs) {
      if (output.offset < 0) unsupported("a model output that has no place in the arena");
      const ByteView bytes = memory[kScratchRegion].read(output.offset, output.bytes());
      outputs.emplace_back(bytes.begin(), bytes.end());
    }
    return outputs;
  });
}

}  // namespace tosafuzz::npu_sim
