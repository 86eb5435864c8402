#pragma once

#include <optional>
#include <string>

#include "npu_sim/isa/u85_commands.h"
#include "npu_sim/isa/u85_weights.h"
#include "npu_sim/placement.h"
#include "npu_sim/window.h"

// A kernel operation, decoded from the registers as they stand.
namespace tosafuzz::npu_sim::u85 {

/// One of the three maps. Only one in memory has addresses; the region of a chained one is its buffer.
struct Operand : FeatureMap {
  Storage storage = Storage::kMemory;
  int64_t scalar = 0;  // For an input without storage, less the zero point.

  bool in_memory() const { return storage == Storage::kMemory; }
  bool is_chained() const { return storage == Storage::kChained; }
};

struct Scale {
  int64_t multiplier = 1;
  int shift = 0;
  int double_round_shift = 0;
  Rounding rounding = Rounding::kNatural;

  bool is_unit() const { return multiplier == int64_t{1} << shift; }
};

/// Output o lies at (o * step + offset) / parts of the input.
struct ResizeAxis {
  int64_t parts = 1;
  int64_t step = 1;
  int64_t offset = 0;
};

struct Operation {
  Code code{};
  PoolMode pool{};                // For kPool.
  ElementwiseMode elementwise{};  // For kElementwise.
  ResizeMode resize{};            // For kResize.
  bool weights_from_ifm2 = false;

  Extent extent;  // Of the result, before it is transposed.
  Extent block;
  Extent micro_block;
  std::optional<Operand> ifm;
  std::optional<Operand> ifm2;
  std::optional<Operand> ofm;  // Absent if the result stays in the accumulators.
  Placement placement;

  // For CONV, DEPTHWISE and POOL.
  Window window;
  int accumulator_bits = 32;
  AccumulatorStart start = AccumulatorStart::kReset;

  // For RESIZE.
  ResizeAxis rows;
  ResizeAxis columns;

  bool is(PoolMode mode) const { return code == Code::kPool && pool == mode; }
  bool is(ElementwiseMode mode) const { return code == Code::kElementwise && elementwise == mode; }
  bool is_argmax() const { return is(PoolMode::kArgmaxX) || is(PoolMode::kArgmaxY); }
  bool accumulates() const { return code != Code::kElementwise && code != Code::kResize; }
  bool sums_depth() const { return code == Code::kConv || is(PoolMode::kReduceSum); }
  bool has_weight_stream() const { return code == Code::kDepthwise || (code == Code::kConv && !weights_from_ifm2); }
};

Operation decode_operation(Machine& machine);

/// OFM_SCALE, IFM_SCALE or IFM2_SCALE.
Scale decode_scale(const Registers& registers, Code code);

/// For an operation that sums over depth, or a DEPTHWISE.
WeightLayout weight_layout(const Machine& machine, const Operation& op);

/// The operands and settings, for the trace.
std::string describe(const Registers& registers, const Operation& op);

}  // namespace tosafuzz::npu_sim::u85
