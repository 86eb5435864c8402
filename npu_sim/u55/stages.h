#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "npu_sim/isa/u55_weights.h"
#include "npu_sim/u55/operation.h"

// The steps of an operation. Values are row-major over the OFM.
namespace tosafuzz::npu_sim::u55 {

// parameters.cpp. Both read memory as it is when the operation runs, since DMA refills the same addresses.

/// weights[OFM depth][height][width][IFM depth, or 1 for DEPTHWISE]
std::vector<int16_t> load_weights(const Machine& machine, const Operation& op);
/// One for each OFM channel.
std::vector<ScaleRecord> load_scale_records(const Machine& machine, const Operation& op);

// windows.cpp and elementwise.cpp: the scaled results, before the output stage.
std::vector<int64_t> convolve(const Machine& machine, const Operation& op);
std::vector<int64_t> pool(const Machine& machine, const Operation& op);
std::vector<int64_t> elementwise(const Machine& machine, const Operation& op);

// output_stage.cpp: zero point, clamp, and table or built-in function.
void apply_output_stage(const Machine& machine, const Operation& op, std::span<int64_t> values);

// sigmoid.cpp. An argument of 3 * 4096 stands for 1.0; the result has 15 fraction bits.
int64_t builtin_tanh(int64_t value);
int64_t builtin_sigmoid(int64_t value);

// dma.cpp
void run_dma(Machine& machine);
std::string describe_dma(const Machine& machine);

}  // namespace tosafuzz::npu_sim::u55
