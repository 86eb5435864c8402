#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "npu_sim/byte_filter.h"
#include "npu_sim/u85/scaling.h"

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

/// Whether the result fits the accumulators, which then keep it for the next operation.
bool is_one_block(const Operation& op);

/// The operands of a CONV, DEPTHWISE or POOL, as far as it has them.
struct Accumulation {
  std::optional<ImageSource> source;
  WeightsPtr weights;
  std::optional<Input> start;
};
Accumulation open_accumulation(Machine& machine, const Operation& op, const Bands& bands);

/// Runs a band of it up to the output stage. `kept` is what the operation before has left.
std::vector<int64_t> accumulate(Machine& machine, const Operation& op, const Accumulation& operands, const Box& band,
                                const std::optional<Accumulators>& kept);

// weights.cpp
WeightsPtr load_weights(Machine& machine, const Operation& op);

// elementwise.cpp. The operands are less their zero points; `second` is empty for a unary operation.
std::vector<int64_t> elementwise(Machine& machine, const Operation& op, std::vector<int64_t> first,
                                 std::vector<int64_t> second);

// resize.cpp. The result refers to the operation.
Compute resize(Machine& machine, const Operation& op, const Bands& bands);

// output_stage.cpp

/// Scale, zero point, clamp and table. The scales are read once, when they are first needed.
class OutputStage {
 public:
  OutputStage(Machine& machine, const Operation& op) : machine_(machine), op_(op) {}

  void apply(std::span<int64_t> values);
  /// The stage of an int8 OFM, if it only scales, adds the zero point and clamps within that type.
  std::optional<ByteOutput> on_bytes();

  struct Channel {
    int64_t bias;
    Scaler scaler;
  };

 private:
  void load();
  void scale_and_add_zero_point(std::span<int64_t> values);

  Machine& machine_;
  const Operation& op_;
  std::vector<Channel> channels_;  // One for all channels, or one for each.
  std::vector<bulk::Factor> factors_;
  int32_t zero_point_ = 0;
};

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
