#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "npu_sim/image.h"
#include "npu_sim/isa/u55_weights.h"
#include "npu_sim/u55/operation.h"
#include "npu_sim/u55/scaling.h"

// The steps of an operation. Values are row-major over the OFM.
namespace tosafuzz::npu_sim::u55 {

// conditions.cpp
/// Meets the conditions that the registers alone decide, and changes `op` for those whose alternative is taken.
void vary_operation(Machine& machine, Operation& op);
/// For shifts of up to `shift` bits. Throws unless the mode is a modelled one; an operation that does not round never
/// asks.
Rounder rounder_for(Machine& machine, Rounding mode, int shift, std::string_view field = "rounding");

// layout.cpp
void check_layout(Machine& machine, const Operation& op);

// parameters.cpp
/// weights[OFM depth][height][width][IFM depth, or 1 for DEPTHWISE]
std::vector<int16_t> load_weights(Machine& machine, const Operation& op);
/// One for each OFM channel.
std::vector<ScaleRecord> load_scale_records(Machine& machine, const Operation& op);

/// A convolution or pool that has read all of its operands. It refers to the machine and the operation.
struct Filter {
  using Apply = std::function<std::vector<int64_t>(const Image&)>;

  Image image;
  Apply apply;  // To the image, or to some rows of it.
};

// windows.cpp and elementwise.cpp: the scaled results, before the output stage.
Filter convolution(Machine& machine, const Operation& op);
Filter pool(Machine& machine, const Operation& op);
std::vector<int64_t> elementwise(Machine& machine, const Operation& op);

// output_stage.cpp: zero point, clamp, and table or built-in function.
void apply_output_stage(Machine& machine, const Operation& op, std::span<int64_t> values);

// sigmoid.cpp. An argument of 3 * 4096 stands for 1.0; the result has 15 fraction bits.
int64_t builtin_tanh(int64_t value);
int64_t builtin_sigmoid(int64_t value);

// dma.cpp
void run_transfer(Machine& machine);

}  // namespace tosafuzz::npu_sim::u55
