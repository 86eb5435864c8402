#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "formats/error.h"

// Every way in which a graph can be invalid or unpredictable. A rule's label ties its check to its message and to its
// negative test.
namespace tosafuzz::tosa {

// X(enumerator, label, verdict)
#define TOSAFUZZ_RULES(X)                                 \
  X(kDataflow, "dataflow", kInvalid)                      \
  X(kFusion, "fusion", kInvalid)                          \
  X(kOperandCount, "operand-count", kInvalid)             \
  X(kOperandRank, "operand-rank", kInvalid)               \
  X(kOperandSize, "operand-size", kInvalid)               \
  X(kAttribute, "attribute", kInvalid)                    \
  X(kTypeRow, "type-row", kInvalid)                       \
  X(kInt4Range, "int4-range", kInvalid)                   \
  X(kOutputShape, "output-shape", kInvalid)               \
  X(kDimensionMismatch, "dimension-mismatch", kInvalid)   \
  X(kBroadcast, "broadcast", kInvalid)                    \
  X(kAxis, "axis", kInvalid)                              \
  X(kZeroPoint, "zero-point", kInvalid)                   \
  X(kKernel, "kernel", kInvalid)                          \
  X(kStride, "stride", kInvalid)                          \
  X(kDilation, "dilation", kInvalid)                      \
  X(kPadNegative, "pad-negative", kInvalid)               \
  X(kPadExceedsKernel, "pad-exceeds-kernel", kInvalid)    \
  X(kOutPad, "out-pad", kInvalid)                         \
  X(kInexactDivision, "inexact-division", kInvalid)       \
  X(kBiasSize, "bias-size", kInvalid)                     \
  X(kClampBounds, "clamp-bounds", kInvalid)               \
  X(kReshapeSize, "reshape-size", kInvalid)               \
  X(kSliceBounds, "slice-bounds", kInvalid)               \
  X(kPermutation, "permutation", kInvalid)                \
  X(kResizeSize, "resize-size", kInvalid)                 \
  X(kResizeScale, "resize-scale", kInvalid)               \
  X(kResizeOffset, "resize-offset", kInvalid)             \
  X(kResizeBorder, "resize-border", kInvalid)             \
  X(kRescaleUnsigned, "rescale-unsigned", kInvalid)       \
  X(kRescaleInt48, "rescale-int48", kInvalid)             \
  X(kRescaleRounding, "rescale-rounding", kInvalid)       \
  X(kRescalePerChannel, "rescale-per-channel", kInvalid)  \
  X(kFftSize, "fft-size", kInvalid)                       \
  X(kCondition, "condition", kInvalid)                    \
  X(kSubgraphInputs, "subgraph-inputs", kInvalid)         \
  X(kSubgraphOutputs, "subgraph-outputs", kInvalid)       \
  X(kNesting, "nesting", kInvalid)                        \
  X(kShapeAssertion, "shape-assertion", kInvalid)         \
  X(kLevelRank, "level-rank", kUnpredictable)             \
  X(kLevelSize, "level-size", kUnpredictable)             \
  X(kLevelKernel, "level-kernel", kUnpredictable)         \
  X(kLevelStride, "level-stride", kUnpredictable)         \
  X(kLevelScale, "level-scale", kUnpredictable)           \
  X(kLevelList, "level-list", kUnpredictable)             \
  X(kEmptyDimension, "empty-dimension", kUnpredictable)   \
  X(kTableSize, "table-size", kUnpredictable)             \
  X(kMulShift, "mul-shift", kUnpredictable)               \
  X(kScaleMultiplier, "scale-multiplier", kUnpredictable) \
  X(kScaleShift, "scale-shift", kUnpredictable)           \
  X(kScaleInput, "scale-input", kUnpredictable)           \
  X(kOverflow, "overflow", kUnpredictable)                \
  X(kShiftAmount, "shift-amount", kUnpredictable)         \
  X(kDivideByZero, "divide-by-zero", kUnpredictable)      \
  X(kTableSlope, "table-slope", kUnpredictable)           \
  X(kIndexRange, "index-range", kUnpredictable)           \
  X(kPowDomain, "pow-domain", kUnpredictable)             \
  X(kCastNan, "cast-nan", kUnpredictable)                 \
  X(kShapeDomain, "shape-domain", kUnpredictable)         \
  X(kVariable, "variable", kUnpredictable)                \
  X(kVariableUnset, "variable-unset", kUnpredictable)     \
  X(kScatterDuplicate, "scatter-duplicate", kUnpredictable)

enum class Rule : uint8_t {
#define TOSAFUZZ_RULE_ENUMERATOR(enumerator, label, verdict) enumerator,
  TOSAFUZZ_RULES(TOSAFUZZ_RULE_ENUMERATOR)
#undef TOSAFUZZ_RULE_ENUMERATOR
};

/// The verdict and label of each rule, indexed by Rule.
std::span<const Cause> all_rules();

/// Throws the rule's verdict.
template <class... Args>
[[noreturn]] void broken(Rule rule, fmt::format_string<const Args&...> format, const Args&... args) {
  throw_formatted(all_rules()[static_cast<size_t>(rule)], format, fmt::make_format_args(args...));
}

}  // namespace tosafuzz::tosa
