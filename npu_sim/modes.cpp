#include "npu_sim/modes.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "npu_sim/isa/u55_commands.h"
#include "npu_sim/isa/u85_commands.h"
#include "npu_sim/machine.h"

namespace tosafuzz::npu_sim {
namespace {

using namespace field;  // NOLINT(google-build-using-namespace)
/// By value. A value without a name is no mode.
using Names = std::initializer_list<std::string_view>;

constexpr Field kWhole{0, 16};
constexpr Field kNoBits{0, 0};

constexpr int kNoMode = -1;

/// The modes of one field of a register.
struct FieldModes {
  Code code;
  Field field;
  std::vector<int> by_value;
};

class Table {
 public:
  explicit Table(Product product) : product_(product) {
    for (const Code code : {Code::kConv, Code::kDepthwise, Code::kDmaStart}) {
      modes_.push_back({std::string(name_of(code, product)), code, code == Code::kConv ? kWhole : kNoBits});
    }
    product == Product::kU85 ? add_u85() : add_u55();
    for (const MapRegisters* map : {&kIfm, &kIfm2, &kOfm}) {
      add(map->precision, map->size_field, {"8-bit", "16-bit", "32-bit"});
      add(map->precision, kSigned, {"unsigned"});
      add(map->precision, kLayout, {"NHWC", "NHCWB16"});
    }
    add(Code::kOfmPrecision, kGlobalScale, {"per-channel", "global-scale"});
    add(Code::kIfmUpscale, {0, 2}, {"", "nearest", "zeros"});
    add(Code::kKernelStride, kPartKernelFirst, {"", "part-kernel-first"});
    add_flags(Code::kKernelStride,
              {{kStrideXLow, "x=2"}, {kStrideYLow, "y=2"}, {kDilateX, "dilate-x"}, {kDilateY, "dilate-y"}});
    add(Code::kKernelStride, kStrideXHigh, {"", "x=3"});
    add(Code::kKernelStride, kStrideYHigh, {"", "y=3"});
    add_broadcast(Code::kIfm2Broadcast);
    add(Code::kDma0DstRegion, kDmaInternal, {"memory", "internal"});
    add(Code::kDma0SrcRegion, kDmaExtraAxes, {"1D", "2D", "3D"});
    add(Code::kBlockdep, kWhole, {"0", "1", "2", "3"});
  }

  std::span<const Mode> modes() const { return modes_; }
  std::span<const FieldModes> fields() const { return fields_; }

 private:
  void add(Code code, Field field, Names names, uint32_t value = 0) {
    std::vector<int> by_value(value, kNoMode);
    for (const std::string_view name : names) {
      by_value.push_back(name.empty() ? kNoMode : static_cast<int>(modes_.size()));
      if (!name.empty()) modes_.push_back({fmt::format("{} {}", name_of(code, product_), name), code, field, value});
      ++value;
    }
    if (!Command{static_cast<uint16_t>(code)}.is_operation()) fields_.push_back({code, field, std::move(by_value)});
  }

  void add_flags(Code code, std::initializer_list<std::pair<Field, std::string_view>> flags) {
    for (const auto& [field, name] : flags) add(code, field, {"", name});
  }

  void add_broadcast(Code code) {
    add_flags(code, {{kBroadcastHeight, "H"}, {kBroadcastWidth, "W"}, {kBroadcastDepth, "C"}});
  }

  void add_u55() {
    add(Code::kPool, kWhole, {"MAX", "AVERAGE", "REDUCE_SUM"});
    add(Code::kElementwise, kWhole, {"MUL", "ADD", "SUB", "MIN", "MAX", "LRELU", "ABS", "CLZ", "SHR", "SHL"});
    add(Code::kOfmPrecision, kRounding, {"round=DBL", "", "round=NATURAL"});
    add(Code::kIfmPrecision, kOperandScaling, {"", "scale-first", "scale-second"});
    add_flags(Code::kIfm2Broadcast, {{kSwapOperands, "swapped"}, {kUseScalar, "scalar"}});
    add(Code::kAccFormat, {0, 2}, {"int32", "int40"});
    add(Code::kActivation, kFunction, {"TANH", "SIGMOID"}, 3);
    add(Code::kActivation, kFunction, {"table0", "table1", "table2", "table3", "table4", "table5", "table6", "table7"},
        16);
    add(Code::kActivation, kClip, {"", "", "clip=uint8", "clip=int8", "", "clip=int16"});
  }

  void add_u85() {
    add(Code::kConv, kWhole, {"", "WEIGHTS_FROM_IFM2"});
    for (const Code code : {Code::kPool, Code::kElementwise, Code::kResize}) {
      for (uint32_t mode = 0; mode < 64; ++mode) add(code, kWhole, {u85::mode_name(code, mode)}, mode);
    }
    for (const MapRegisters* map : {&kIfm, &kIfm2, &kOfm}) add(map->precision, kStorage, {"", "", "chained"});
    add(Code::kOfmPrecision, kOfm.size_field, {"64-bit"}, 3);
    add(Code::kOfmPrecision, kReverse, {"", "reverse=H", "reverse=W", "reverse=C"});
    add(Code::kOfmPrecision, kTranspose,
        {"", "transpose=WHC", "transpose=HCW", "transpose=WCH", "", "", "transpose=CHW", "transpose=CWH"});
    add(Code::kOfmScale, kOutputRounding,
        {"DOUBLE_SYMMETRIC", "NATURAL", "DOUBLE_ASYMMETRIC", "SYMMETRIC", "TRUNCATE_TO_ZERO", "TRUNCATE_TO_LOWER"});
    add_broadcast(Code::kIfmBroadcast);
    for (const Code code : {Code::kIfmBroadcast, Code::kIfm2Broadcast}) add(code, kScalar, {"", "scalar"});
    add(Code::kAccFormat, kAccumulatorWidth, {"int32", "int48"});
    add(Code::kAccFormat, kAccumulatorStart, {"", "start=keep", "start=IFM2"});
    add(Code::kAccFormat, kSuppressOutput, {"", "no-output"});
    add(Code::kAccFormat, kMicroBlock, {"1x1", "1x2", "1x4", "2x2", "2x4", "4x4"});
    add(Code::kActivation, kFunction,
        {"", "U8_U8", "", "", "S8_S8", "S8_S16", "", "S8_S32", "S16_S16", "S16_S32", "TANH", "SIGMOID"});
    add(Code::kActivation, kNoClamp, {"clamp", "no-clamp"});
    add(Code::kWeightFormat, kFastWeights, {"standard", "fast"});
    add(Code::kWeightFormat, kSparseWeights, {"", "sparse"});
    for (const Code code : {Code::kDma0SrcRegion, Code::kDma0DstRegion}) add(code, kDmaIndexed, {"", "indexed"});
    add(Code::kBlockdep, kWhole, {"4", "5", "6", "7"}, 4);
  }

  Product product_;
  std::vector<Mode> modes_;
  std::vector<FieldModes> fields_;
};

const Table& table_of(Product product) {
  static const Table u55(Product::kU55);
  static const Table u85(Product::kU85);
  return product == Product::kU85 ? u85 : u55;
}

}  // namespace

std::span<const Mode> modes_of(Product product) { return table_of(product).modes(); }

void note_modes(ModeUse& use, Product product, const Command& command, const Registers& registers) {
  const std::span<const Mode> modes = modes_of(product);
  const auto own = std::ranges::find_if(modes, [&](const Mode& mode) {
    return mode.code == Code{command.code} && mode.field.get(command.parameter) == mode.value;
  });
  if (own == modes.end()) return;
  ModeSet& set = use[static_cast<uint8_t>(own - modes.begin())];
  set.set(own - modes.begin());
  for (const auto& [code, field, by_value] : table_of(product).fields()) {
    if (!registers.was_read(code)) continue;
    const uint32_t value = field.get(registers.parameter(code));
    if (value < by_value.size() && by_value[value] != kNoMode) set.set(by_value[value]);
  }
}

}  // namespace tosafuzz::npu_sim
