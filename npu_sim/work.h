#pragma once

#include <optional>

#include "npu_sim/blocks.h"

// What a command gives the hardware to do, without any of its values. The timing model needs nothing else.
namespace tosafuzz::npu_sim {

struct Work : Transfers {
  const Npu* npu = nullptr;
  Command command;
  bool is_taken = false;  // For a BRANCH.

  // The rest describes a kernel operation.
  Blocks blocks;
  /// The input that Blocks has no reader for: the IFM of a RESIZE, or weights from IFM2.
  std::optional<FeatureMap> other_input;
  Extent micro_block;
  bool is_part_kernel_first = false;
  bool has_fast_weights = false;
  bool has_sparse_weights = false;
  int input_bytes = 1;
  int output_bytes = 0;  // 0 if the result stays in the accumulators.
  bool is_binary = false;
  bool has_wide_accumulators = false;
  bool has_table = false;  // TANH and SIGMOID count too.
  bool has_wide_operand_scale = false;
};

}  // namespace tosafuzz::npu_sim
