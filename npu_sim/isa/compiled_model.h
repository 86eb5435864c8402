#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/tflite.h"

namespace tosafuzz::npu_sim {

// The regions of a compiled model. The last two have these roles only with Vela's --separate-io-regions.
inline constexpr int kConstantRegion = 0;
inline constexpr int kScratchRegion = 1;
inline constexpr int kFastScratchRegion = 2;
inline constexpr int kInputRegion = 3;
inline constexpr int kOutputRegion = 4;

/// A dense tensor in one of the regions.
struct ArenaTensor {
  std::string name;
  formats::NumberType type{};
  Shape shape;
  int64_t offset = 0;  // Negative if it has no place, as for an input that nothing reads.
  int64_t zero_point = 0;
  int region = kScratchRegion;
  Bytes constant;  // For an output that the compiler worked out itself.
  Quantization quantization;

  int64_t bytes() const { return element_count(shape) * type.size; }
};

/// A command stream with its constants and tensors: a whole model, or one NPU operator of a model.
struct CompiledModel {
  Bytes payload;  // Empty if nothing is left to compute.
  Bytes constants;
  int64_t scratch_size = 0;
  int64_t fast_scratch_size = 0;
  std::vector<ArenaTensor> inputs;
  std::vector<ArenaTensor> outputs;

  // The rest is not written to a file.

  /// State. An int8 variable starts at its zero point and any other at 0, as in LiteRT and TensorFlow Lite Micro.
  std::vector<ArenaTensor> variables;
  /// For each region that is a part of the arena, the offset at which it starts. The arena is region 1's memory, and
  /// tensors there have their offsets in it.
  std::map<int, int64_t> arena_bases;
  bool separate_io_regions = false;
  /// Whether the runtime gives each run a new scratch region, and copies the inputs and outputs, as ExecuTorch does.
  bool has_own_scratch = false;
  /// Why TensorFlow Lite Micro, or the driver that it calls, would refuse the operator. Empty if they would take it.
  std::string refusal;
};

}  // namespace tosafuzz::npu_sim
