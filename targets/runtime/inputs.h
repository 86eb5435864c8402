#pragma once

#include "npu_sim/containers/container.h"
#include "tosa/samples.h"

// The inputs of an executable. These throw kBadInput for values that do not fit one.
namespace tosafuzz::targets {

tosa::InputForm form_of_input(const npu_sim::Executable& executable, size_t index);
Bytes convert_input(const npu_sim::Executable& executable, size_t index, formats::Array array);
/// Draws the same values as the `run` command does, with this seed, for this input of the model's source.
tosa::Samples drawn_samples(const npu_sim::Executable& executable, size_t index, uint64_t seed);

}  // namespace tosafuzz::targets
