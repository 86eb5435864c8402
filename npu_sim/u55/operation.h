#pragma once

#include <optional>
#include <string>

#include "npu_sim/isa/u55_commands.h"
#include "npu_sim/window.h"

// A kernel operation, decoded from the registers as they stand.
namespace tosafuzz::npu_sim::u55 {

struct Scale {
  uint32_t scale = 1;
  int shift = 0;
  bool operator==(const Scale&) const = default;
};

struct Operation {
  Code code{};
  PoolMode pool{};                // For kPool.
  ElementwiseMode elementwise{};  // For kElementwise.
  FeatureMap ifm;
  FeatureMap ofm;
  std::optional<Scale> global_scale;  // OFM_SCALE, if OFM_PRECISION selects it.
  Rounding rounding{};

  Window window;
  Extent block;
  int64_t group_depth = 0;  // For CONV and REDUCE_SUM: how many input channels are worked on at a time.
  std::optional<int> table;

  // For a binary ELEMENTWISE. A broadcast axis of `ifm2` has size 1.
  std::optional<FeatureMap> ifm2;
  std::optional<int32_t> scalar;
  bool swap_operands = false;

  /// A scale for the results of an operation that ignores OFM_SCALE. Only the alternative of a condition sets it.
  std::optional<Scale> unexpected_scale;

  /// Throws unless the global scale is selected.
  Scale required_global_scale() const;
};

Operation decode_operation(Machine& machine);

Scale decode_scale(const Registers& registers, Code code);
int accumulator_bits(const Registers& registers);

/// The operands and settings, for the trace.
std::string describe(const Operation& operation);

}  // namespace tosafuzz::npu_sim::u55
