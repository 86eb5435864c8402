#pragma once

#include <string>
#include <vector>

#include "formats/array.h"

namespace tosafuzz::npu_sim {

// The regions of a compiled model.
inline constexpr int kConstantRegion = 0;
inline constexpr int kScratchRegion = 1;
inline constexpr int kFastScratchRegion = 2;

/// A dense tensor in the scratch region.
struct ArenaTensor {
  std::string name;
  formats::NumberType type{};
  Shape shape;
  int64_t offset = 0;  // Negative for an input that nothing reads.
  int64_t zero_point = 0;

  int64_t bytes() const { return element_count(shape) * type.size; }
};

/// A model that runs wholly on the NPU.
struct CompiledModel {
  Bytes payload;
  Bytes constants;
  int64_t scratch_size = 0;
  int64_t fast_scratch_size = 0;
  std::vector<ArenaTensor> inputs;
  std::vector<ArenaTensor> outputs;
  std::vector<ArenaTensor> variables;  // State, which starts at its zero point. Not written to a file.
};

/// Reads a TFLite file whose one operator is the custom operator "ethos-u".
CompiledModel read_compiled_tflite(ByteView file);

/// Writes one, laid out as Vela does.
Bytes write_compiled_tflite(const CompiledModel& model);

}  // namespace tosafuzz::npu_sim
