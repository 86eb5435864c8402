#include "npu_sim/containers/container.h"

#include <fmt/format.h>

#include <array>

#include "formats/error.h"

namespace tosafuzz::npu_sim {

Executable executable_of(CompiledModel model) {
  Executable executable{.inputs = model.inputs, .outputs = model.outputs};
  frontends::Network& host = executable.host;
  const auto declare = [&](std::span<const ArenaTensor> tensors, std::vector<frontends::TensorId>& ids) {
    for (const ArenaTensor& tensor : tensors) {
      ids.push_back(static_cast<frontends::TensorId>(host.tensors.size()));
      host.tensors.push_back({tensor.name, tensor.type, tensor.shape});
    }
  };
  declare(model.inputs, host.inputs);
  declare(model.outputs, host.outputs);
  executable.places.resize(host.tensors.size());
  executable.steps.emplace_back(NpuStep{0, host.inputs, host.outputs});
  executable.npu_models.push_back(std::move(model));
  return executable;
}

std::span<const Container* const> all_containers() {
  static constexpr std::array kContainers{&kTfliteContainer, &kNpzContainer};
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
