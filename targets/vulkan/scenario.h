#pragma once

#include <filesystem>
#include <span>

#include "tosa/graph.h"

namespace tosafuzz::targets::vulkan {

/// Fills in the template of a scenario that vgf_dump has written, and writes scenario.json and the inputs to `folder`.
/// Returns the file that each output will be in. Throws kLostIo, with this `stage`, if the graph has other ends.
std::vector<std::filesystem::path> write_scenario(std::string_view given, const tosa::Graph& graph,
                                                  std::span<const tosa::Tensor> inputs,
                                                  const std::filesystem::path& folder, std::string_view stage);

}  // namespace tosafuzz::targets::vulkan
