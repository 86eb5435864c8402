#include "npu_sim/containers/container.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "formats/error.h"
#include "npu_sim/isa/codes.h"
#include "npu_sim/isa/commands.h"
#include "npu_sim/isa/payload.h"

namespace tosafuzz::npu_sim {

Executable executable_of(CompiledModel model) {
  Executable executable;
  executable.inputs = model.inputs;
  executable.outputs = model.outputs;
  frontends::Network& host = executable.host;
  const auto declare = [&](std::span<const ArenaTensor> tensors, std::vector<frontends::TensorId>& ids) {
    for (const ArenaTensor& tensor : tensors) {
      ids.push_back(static_cast<frontends::TensorId>(host.tensors.size()));
      host.tensors.push_back({tensor.name, tensor.type, tensor.shape, tensor.quantization});
    }
  };
  declare(model.inputs, host.inputs);
  declare(model.outputs, host.outputs);
  executable.places.resize(host.tensors.size());
  executable.steps.emplace_back(NpuStep{0, host.inputs, host.outputs});
  executable.npu_models.push_back(std::move(model));
  return executable;
}

std::vector<const frontends::Layer*> cpu_layers(const Executable& executable) {
  using enum frontends::LayerKind;
  std::vector<const frontends::Layer*> layers;
  const auto add = [&](const Body& body) {
    for (const frontends::Layer& layer : body.host.layers) {
      const bool keeps_state = layer.kind == kVarHandle || layer.kind == kReadVariable || layer.kind == kAssignVariable;
      if (!keeps_state && layer.subgraphs.empty()) layers.push_back(&layer);
    }
  };
  add(executable);
  std::ranges::for_each(executable.bodies, add);
  return layers;
}

bool names_region(ByteView payload, int region) {
  const auto names_it = [&](const Command& command) {
    return name_of(Code{command.code}, Product::kU85).ends_with("_REGION") &&
           field::kDmaInternal.get(command.parameter) == 0 &&
           std::cmp_equal(field::kRegionIndex.get(command.parameter), region);
  };
  return attempt([&] { return std::ranges::any_of(decode_commands(parse_payload(payload).commands), names_it); })
      .value_or(false);
}

std::span<const Container* const> all_containers() {
  static constexpr std::array kContainers{&kTfliteContainer, &kNpzContainer, &kPteContainer};
  return kContainers;
}

const Container* container_of(ByteView file) {
  for (const Container* container : all_containers()) {
    if (container->matches(file)) return container;
  }
  return nullptr;
}

Executable read_executable(ByteView file) {
  if (const Container* container = container_of(file)) return container->read(file);
  std::vector<std::string_view> extensions;
  for (const Container* container : all_containers()) extensions.push_back(container->extension);
  fail(ErrorKind::kBadInput, "this is no compiled {} file", fmt::to_string(fmt::join(extensions, " or ")));
}

}  // namespace tosafuzz::npu_sim
