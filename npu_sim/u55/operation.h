#pragma once

#include <optional>
#include <string>

#include "npu_sim/u55/feature_map.h"

// A kernel operation, decoded from the registers as they stand.
namespace tosafuzz::npu_sim::u55 {

struct WindowAxis {
  int64_t kernel = 1;  // Before dilation.
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;
  int64_t pad_after = 0;
  int64_t input = 1;  // After upscaling. No register holds it: it follows from the rest and the OFM's size.
};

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

  // For CONV, DEPTHWISE and POOL.
  WindowAxis rows;
  WindowAxis columns;
  Upscale upscale = Upscale::kNone;

  // For a binary ELEMENTWISE. A broadcast axis of `ifm2` has size 1.
  std::optional<FeatureMap> ifm2;
  std::optional<int32_t> scalar;
  bool swap_operands = false;

  bool is_padded() const { return rows.pad_before + rows.pad_after + columns.pad_before + columns.pad_after > 0; }
  /// Throws unless the rounding mode is a modelled one. An operation that does not round never asks.
  Rounding checked_rounding() const;
  /// Throws unless the global scale is selected.
  Scale required_global_scale() const;
};

Operation decode_operation(const Machine& machine, const Command& command);

Scale decode_scale(const Registers& registers, Code code);
Rounding check_rounding(Rounding rounding);

/// The operands and settings, for the trace.
std::string describe(const Operation& operation);

}  // namespace tosafuzz::npu_sim::u55
