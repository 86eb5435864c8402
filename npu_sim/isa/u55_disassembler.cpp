#include "npu_sim/isa/u55_disassembler.h"

#include <fmt/core.h>

#include "npu_sim/isa/u55_commands.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

std::string one_of(uint32_t value, std::initializer_list<std::string_view> names) {
  return value < names.size() ? std::string(names.begin()[value]) : std::to_string(value);
}

std::string_view flag(Field field, uint32_t word, std::string_view text) { return field.get(word) != 0 ? text : ""; }

std::string rounding(uint32_t word) { return one_of(field::kRounding.get(word), {"DBL", "TRUNCATE", "NATURAL"}); }

std::string element_type(const MapRegisters& map, uint32_t word) {
  return fmt::format("{}int{} {}", field::kSigned.get(word) != 0 ? "" : "u", 8 << map.size_field.get(word),
                     one_of(field::kLayout.get(word), {"NHWC", "NHCWB16"}));
}

std::string activation(uint32_t word) {
  const uint32_t function = field::kFunction.get(word);
  const auto first_table = static_cast<uint32_t>(Function::kTable0);
  return fmt::format("{} clip={}",
                     function >= first_table ? fmt::format("table{}", function - first_table)
                                             : one_of(function, {"none", "1", "2", "TANH", "SIGMOID"}),
                     one_of(field::kClip.get(word), {"OFM", "1", "uint8", "int8", "4", "int16"}));
}

/// What the bits of a parameter mean, for the registers that hold several fields.
std::string fields(Code code, uint32_t word) {
  using namespace field;  // NOLINT(google-build-using-namespace)
  switch (code) {
    case Code::kIfmPrecision:
      return fmt::format("{} operand-scaling={} round={}", element_type(kIfm, word), kOperandScaling.get(word),
                         rounding(word));
    case Code::kIfm2Precision: return element_type(kIfm2, word);
    case Code::kOfmPrecision:
      return fmt::format("{}{} round={}", element_type(kOfm, word), flag(kGlobalScale, word, " global-scale"),
                         rounding(word));
    case Code::kKernelStride:
      return fmt::format("stride={}x{} dilation={}x{}{}{}", 1 + kStrideYLow.get(word) + 2 * kStrideYHigh.get(word),
                         1 + kStrideXLow.get(word) + 2 * kStrideXHigh.get(word), 1 + kDilateY.get(word),
                         1 + kDilateX.get(word), flag(kPartKernelFirst, word, " part-kernel-first"),
                         flag(kSmallSubKernels, word, " 4x4-sub-kernels"));
    case Code::kIfm2Broadcast:
      return fmt::format("axes=[{}{}{}]{}{}", flag(kBroadcastHeight, word, "H"), flag(kBroadcastWidth, word, "W"),
                         flag(kBroadcastDepth, word, "C"), flag(kSwapOperands, word, " swapped"),
                         flag(kUseScalar, word, " scalar"));
    case Code::kActivation: return activation(word);
    case Code::kDma0SrcRegion:
    case Code::kDma0DstRegion:
      return fmt::format("{} {} {}D", kDmaShram.get(word) != 0 ? "SHRAM of cores" : "region", kRegionIndex.get(word),
                         1 + kDmaExtraAxes.get(word));
    default: return {};
  }
}

bool is_stride(Code code) { return name_of(code).contains("_STRIDE_"); }

std::string operand(const Command& command) {
  const auto code = static_cast<Code>(command.code);
  const uint32_t parameter = command.parameter;
  switch (code) {
    case Code::kConv:
    case Code::kDepthwise:
    case Code::kDmaStart: return {};
    case Code::kPool: return one_of(parameter, {"MAX", "AVERAGE", "REDUCE_SUM"});
    case Code::kElementwise:
      return one_of(parameter, {"MUL", "ADD", "SUB", "MIN", "MAX", "LRELU", "ABS", "CLZ", "SHR", "SHL"});
    case Code::kOfmScale:
    case Code::kOpaScale: return fmt::format("{} shift={}", command.data, parameter);
    case Code::kOpbScale: return std::to_string(command.data);
    case Code::kIfmZeroPoint:
    case Code::kIfm2ZeroPoint:
    case Code::kOfmZeroPoint:
    case Code::kIfm2Scalar:
    case Code::kActivationMin:
    case Code::kActivationMax:
      // The map's type decides whether this is signed, so give both readings.
      return parameter < 0x8000 ? std::to_string(parameter)
                                : fmt::format("{:#x} ({})", parameter, sign_extend(parameter, 16));
    default: break;
  }
  if (is_stride(code)) return std::to_string(sign_extend(command.data, 32));
  if (command.has_data()) return fmt::format("{:#x}", uint64_t{parameter} << 32 | command.data);
  const std::string meaning = fields(code, parameter);
  return meaning.empty() ? std::to_string(parameter) : fmt::format("{:#06x} ({})", parameter, meaning);
}

}  // namespace

std::string disassemble(const Command& command) {
  const std::string_view name = name_of(static_cast<Code>(command.code));
  if (name.empty()) return fmt::format("UNKNOWN code={:#06x} parameter={:#06x}", command.code, command.parameter);
  const std::string text = operand(command);
  return text.empty() ? std::string(name) : fmt::format("{} {}", name, text);
}

}  // namespace tosafuzz::npu_sim::u55
