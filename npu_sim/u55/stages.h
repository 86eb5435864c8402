#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "npu_sim/byte_filter.h"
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
WeightsPtr load_weights(Machine& machine, const Operation& op);
/// One for each OFM channel.
std::vector<ScaleRecord> load_scale_records(Machine& machine, const Operation& op);

// windows.cpp and elementwise.cpp. These open the operands, and give the scaled results before the output stage. What
// they return refers to the machine and the operation.
/// Returns null if it has stored the finished OFM itself.
Compute convolution(Machine& machine, const Operation& op, const Bands& bands);
Compute pool(Machine& machine, const Operation& op, const Bands& bands);
Compute elementwise(Machine& machine, const Operation& op, const Bands& bands);

// output_stage.cpp: zero point, clamp, and table or built-in function.
void apply_output_stage(Machine& machine, const Operation& op, std::span<int64_t> values);

/// The output stage of an int8 OFM without its factors, if it only adds the zero point and clamps.
std::optional<ByteOutput> clamping_stage(Machine& machine, const Operation& op);

// sigmoid.cpp. An argument of 3 * 4096 stands for 1.0; the result has 15 fraction bits.
int64_t builtin_tanh(int64_t value);
int64_t builtin_sigmoid(int64_t value);

// dma.cpp
void run_transfer(Machine& machine);

}  // namespace tosafuzz::npu_sim::u55
