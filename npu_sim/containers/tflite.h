#pragma once

#include "npu_sim/containers/container.h"

// The TFLite container, in which each command stream is a custom operator "ethos-u".
namespace tosafuzz::npu_sim {

/// Whether Vela wrote this TFLite model, even if it put nothing on the NPU.
bool was_compiled(const formats::tflite::Model& model);

/// Also takes a model that was not compiled, whose steps are then all on the CPU.
Executable read_any_tflite(const formats::tflite::Model& model);

/// Writes a TFLite file that is laid out as Vela's are.
Bytes write_compiled_tflite(const CompiledModel& model);

}  // namespace tosafuzz::npu_sim
