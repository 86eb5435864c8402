#pragma once

#include "npu_sim/containers/container.h"
#include "tosa/tensor_file.h"

// Functions that return the bytes of one input of an executable. They throw kBadInput for values that do not fit it.
namespace tosafuzz::targets {

Bytes read_input(const npu_sim::Executable& executable, size_t index, const std::filesystem::path& file);
Bytes convert_input(const npu_sim::Executable& executable, size_t index, formats::Array array);
/// Draws the same values as the `run` command does, with this seed, for this input of the model's source.
Bytes draw_input(const npu_sim::Executable& executable, size_t index, uint64_t seed);

}  // namespace tosafuzz::targets
