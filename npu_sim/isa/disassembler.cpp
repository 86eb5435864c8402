#include "npu_sim/isa/disassembler.h"

#include <fmt/core.h>

#include "npu_sim/isa/u55_commands.h"
#include "npu_sim/isa/u85_commands.h"

namespace tosafuzz::npu_sim {
namespace {

using namespace field;  // NOLINT(google-build-using-namespace)
using Names = std::initializer_list<std::string_view>;

std::string_view name_at(uint32_t value, Names names) { return value < names.size() ? names.begin()[value] : ""; }

std::string name_or_number(std::string_view name, uint32_t value) {
  return name.empty() ? std::to_string(value) : std::string(name);
}

std::string one_of(uint32_t value, Names names) { return name_or_number(name_at(value, names), value); }

std::string_view flag(Field field, uint32_t word, std::string_view text) { return field.get(word) != 0 ? text : ""; }

/// " name=VALUE", unless the field is 0.
std::string setting(std::string_view name, Field field, uint32_t word, Names names) {
  return field.get(word) == 0 ? "" : fmt::format(" {}={}", name, one_of(field.get(word), names));
}

/// A parameter with what its bits mean.
std::string explained(uint32_t word, std::string_view meaning) { return fmt::format("{:#06x} ({})", word, meaning); }

std::string element_type(const MapRegisters& map, uint32_t word) {
  return fmt::format("{}int{} {}", kSigned.get(word) != 0 ? "" : "u", 8 << map.size_field.get(word),
                     one_of(kLayout.get(word), {"NHWC", "NHCWB16"}));
}

std::string broadcast_axes(uint32_t word) {
  return fmt::format("axes=[{}{}{}]", flag(kBroadcastHeight, word, "H"), flag(kBroadcastWidth, word, "W"),
                     flag(kBroadcastDepth, word, "C"));
}

/// The map's type decides whether such a value is signed, so give both readings.
std::string signless(uint32_t parameter) {
  return parameter < 0x8000 ? std::to_string(parameter)
                            : fmt::format("{:#x} ({})", parameter, sign_extend(parameter, 16));
}

std::string u55_rounding(uint32_t word) { return one_of(kRounding.get(word), {"DBL", "TRUNCATE", "NATURAL"}); }

std::string u55_activation(uint32_t word) {
  const uint32_t function = kFunction.get(word);
  const auto first_table = static_cast<uint32_t>(u55::Function::kTable0);
  return fmt::format("{} clip={}",
                     function >= first_table ? fmt::format("table{}", function - first_table)
                                             : one_of(function, {"none", "", "", "TANH", "SIGMOID"}),
                     one_of(kClip.get(word), {"OFM", "", "uint8", "int8", "", "int16"}));
}

/// Empty for a command that reads the same on every family.
std::string u55_operand(const Command& command) {
  const uint32_t word = command.parameter;
  switch (Code{command.code}) {
    case Code::kPool: return one_of(word, {"MAX", "AVERAGE", "REDUCE_SUM"});
    case Code::kElementwise:
      return one_of(word, {"MUL", "ADD", "SUB", "MIN", "MAX", "LRELU", "ABS", "CLZ", "SHR", "SHL"});
    case Code::kOfmScale:
    case Code::kOpaScale: return fmt::format("{} shift={}", command.data, word);
    case Code::kOpbScale: return std::to_string(command.data);
    case Code::kIfm2Scalar: return signless(word);
    case Code::kIfmPrecision:
      return explained(word, fmt::format("{} operand-scaling={} round={}", element_type(kIfm, word),
                                         kOperandScaling.get(word), u55_rounding(word)));
    case Code::kIfm2Precision: return explained(word, element_type(kIfm2, word));
    case Code::kOfmPrecision:
      return explained(word, fmt::format("{}{} round={}", element_type(kOfm, word),
                                         flag(kGlobalScale, word, " global-scale"), u55_rounding(word)));
    case Code::kIfm2Broadcast:
      return explained(word, fmt::format("{}{}{}", broadcast_axes(word), flag(kSwapOperands, word, " swapped"),
                                         flag(kUseScalar, word, " scalar")));
    case Code::kActivation: return explained(word, u55_activation(word));
    case Code::kDma0SrcRegion:
    case Code::kDma0DstRegion:
      return explained(word, fmt::format("{} {} {}D", kDmaInternal.get(word) != 0 ? "SHRAM of cores" : "region",
                                         kRegionIndex.get(word), 1 + kDmaExtraAxes.get(word)));
    default: return {};
  }
}

std::string u85_storage(uint32_t word) { return setting("storage", kStorage, word, {"", "3x1", "chained", "none"}); }

std::string u85_scale(const Command& command, Field rounding) {
  return fmt::format("{} shift={}{} round={}", kMultiplier.get(command.data), kShift.get(command.parameter),
                     setting("dbl", kDoubleRoundShift, command.parameter, {}),
                     one_of(rounding.get(command.parameter), {"DOUBLE_SYMMETRIC", "NATURAL", "DOUBLE_ASYMMETRIC",
                                                              "SYMMETRIC", "TRUNCATE_TO_ZERO", "TRUNCATE_TO_LOWER"}));
}

std::string u85_operand(const Command& command) {
  const Code code{command.code};
  const uint32_t word = command.parameter;
  switch (code) {
    case Code::kConv: return std::string(flag(kWeightsFromIfm2, word, "WEIGHTS_FROM_IFM2"));
    case Code::kPool:
    case Code::kElementwise:
    case Code::kResize: return name_or_number(u85::mode_name(code, word), word);
    case Code::kBranch: return fmt::format("{}to {:#06x}", flag(kConditional, word, "if true "), command.data);
    case Code::kOfmScale: return u85_scale(command, kOutputRounding);
    case Code::kIfmScale:
    case Code::kIfm2Scale: return u85_scale(command, kInputRounding);
    case Code::kOpScalar: return std::to_string(sign_extend(command.data, 32));
    case Code::kResizeXOffset:
    case Code::kResizeYOffset: return std::to_string(sign_extend(word, 12));
    case Code::kResizeXStep:
    case Code::kResizeYStep:
      return fmt::format("{} remainder={} block={} remainder={}", kStepQuotient.get(word),
                         kStepRemainder.get(command.data), kBlockStepQuotient.get(word),
                         kBlockStepRemainder.get(command.data));
    case Code::kIfmPrecision:
    case Code::kIfm2Precision: return explained(word, element_type(kIfm, word) + u85_storage(word));
    case Code::kOfmPrecision:
      return explained(
          word, fmt::format("{}{}{}{}{}", element_type(kOfm, word), flag(kGlobalScale, word, " global-scale"),
                            setting("reverse", kReverse, word, {"", "H", "W", "C"}),
                            setting("transpose", kTranspose, word, {"", "WHC", "HCW", "WCH", "", "", "CHW", "CWH"}),
                            u85_storage(word)));
    case Code::kIfmBroadcast:
    case Code::kIfm2Broadcast: return explained(word, kScalar.get(word) != 0 ? "scalar" : broadcast_axes(word));
    case Code::kAccFormat:
      return explained(word,
                       fmt::format("{}{}{} microblock={}", one_of(kAccumulatorWidth.get(word), {"int32", "int48"}),
                                   setting("start", kAccumulatorStart, word, {"", "keep", "IFM2"}),
                                   flag(kSuppressOutput, word, " no-output"),
                                   one_of(kMicroBlock.get(word), {"1x1", "1x2", "1x4", "2x2", "2x4", "4x4"})));
    case Code::kActivation:
      return explained(
          word, fmt::format("{}{}{}",
                            one_of(kFunction.get(word), {"none", "U8_U8", "", "", "S8_S8", "S8_S16", "", "S8_S32",
                                                         "S16_S16", "S16_S32", "TANH", "SIGMOID"}),
                            setting("table", kTableNumber, word, {}), flag(kNoClamp, word, " no-clamp")));
    case Code::kWeightFormat:
      return explained(word, fmt::format("{}{}", kFastWeights.get(word) != 0 ? "fast" : "standard",
                                         flag(kSparseWeights, word, " sparse")));
    case Code::kDma0SrcRegion:
    case Code::kDma0DstRegion:
      return explained(
          word, fmt::format("{}{}{}",
                            kDmaInternal.get(word) != 0 ? "tables" : fmt::format("region {}", kRegionIndex.get(word)),
                            setting("axes", kDmaExtraAxes, word, {"", "2", "3"}), flag(kDmaIndexed, word, " indexed")));
    default: return {};
  }
}

std::string common_operand(const Command& command, std::string_view name) {
  const uint32_t word = command.parameter;
  switch (Code{command.code}) {
    case Code::kConv:
    case Code::kDepthwise:
    case Code::kDmaStart: return {};
    case Code::kIfmZeroPoint:
    case Code::kIfm2ZeroPoint:
    case Code::kOfmZeroPoint:
    case Code::kActivationMin:
    case Code::kActivationMax: return signless(word);
    case Code::kKernelStride:
      return explained(
          word, fmt::format("stride={}x{} dilation={}x{}{}{}", 1 + kStrideYLow.get(word) + 2 * kStrideYHigh.get(word),
                            1 + kStrideXLow.get(word) + 2 * kStrideXHigh.get(word), 1 + kDilateY.get(word),
                            1 + kDilateX.get(word), flag(kPartKernelFirst, word, " part-kernel-first"),
                            flag(kSmallSubKernels, word, " 4x4-sub-kernels")));
    default: break;
  }
  if (!command.has_data()) return std::to_string(word);
  if (name.contains("_STRIDE")) return std::to_string(sign_extend(command.data, 32));
  return fmt::format("{:#x}", uint64_t{word} << 32 | command.data);
}

}  // namespace

std::string_view u85::mode_name(Code code, uint32_t parameter) {
  if (code == Code::kResize) return name_at(parameter, {"BILINEAR", "REPLICATE", "NEAREST"});
  if (code == Code::kPool) {
    return name_at(parameter, {"MAX", "AVERAGE", "REDUCE_SUM", "SUM", "NONE", "MIN", "ARGMAX_X", "ARGMAX_Y"});
  }
  const auto from = [&](ElementwiseMode first) { return parameter - static_cast<uint32_t>(first); };
  if (from(ElementwiseMode::kAndNot) == 0) return "AND_NOT";
  if (from(ElementwiseMode::kAnd) < 4) return name_at(from(ElementwiseMode::kAnd), {"AND", "OR", "XOR", "NOT"});
  if (from(ElementwiseMode::kEqual) < 4) {
    return name_at(from(ElementwiseMode::kEqual), {"CMP_EQ", "CMP_NE", "CMP_GE", "CMP_GT"});
  }
  return name_at(parameter, {"MUL", "ADD", "SUB", "MIN", "MAX", "LRELU", "ABS", "CLZ", "SHR", "SHL", "LSR", "DIV"});
}

std::string disassemble(const Command& command, Product product) {
  const std::string_view name = name_of(Code{command.code}, product);
  if (name.empty()) return fmt::format("UNKNOWN code={:#06x} parameter={:#06x}", command.code, command.parameter);
  std::string text = product == Product::kU85 ? u85_operand(command) : u55_operand(command);
  if (text.empty()) text = common_operand(command, name);
  return text.empty() ? std::string(name) : fmt::format("{} {}", name, text);
}

}  // namespace tosafuzz::npu_sim
