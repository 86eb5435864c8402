#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "npu_sim/u85/operation.h"

// The steps of an operation. Values are row-major over its extent.
namespace tosafuzz::npu_sim::u85 {

// accumulators.cpp

/// What the last CONV, DEPTHWISE or POOL left behind.
struct Accumulators {
  Command command;
  Extent extent;
  Extent block;
  int bits = 32;
  std::vector<int64_t> values;  // Empty unless they were all in one block.
};

/// Runs a CONV, DEPTHWISE or POOL up to the output stage.
std::vector<int64_t> accumulate(Machine& machine, const Operation& op, std::optional<Accumulators>& accumulators);

// weights.cpp: weights[OFM depth][height][width][IFM depth, or 1 for DEPTHWISE]
std::vector<int16_t> load_weights(Machine& machine, const Operation& op);

// elementwise.cpp. The operands are less their zero points; `second` is empty for a unary operation.
std::vector<int64_t> elementwise(Machine& machine, const Operation& op, std::vector<int64_t> first,
                                 std::vector<int64_t> second);

// resize.cpp
std::vector<int64_t> resize(Machine& machine, const Operation& op);

// output_stage.cpp: scale, zero point, clamp and table.
void apply_output_stage(Machine& machine, const Operation& op, std::span<int64_t> values);

// conditions.cpp
/// Meets the conditions that the registers alone decide, and changes `op` for those whose alternative is taken.
void vary_operation(Machine& machine, Operation& op);
/// Meets the conditions of a scale's rounding, and returns the scale with the rounding that this run is to use.
Scale vary_rounding(Machine& machine, Scale scale, std::string_view field = "rounding");

// restrictions.cpp
void check_restrictions(Machine& machine, const Operation& op);

// dma.cpp
void run_transfer(Machine& machine);

}  // namespace tosafuzz::npu_sim::u85
