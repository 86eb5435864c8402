#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <algorithm>
#include "tosa/attributes.h"
#include "tosa/profiles.h"

// The operator table. It drives reading, writing, printing, checking, generation and coverage.
namespace tosafuzz::tosa {

/// Numbered as in a TOSA 1.0 file, as far as CONST_SHAPE.
enum class Op : uint8_t {
  kArgmax = 1,
  kAvgPool2d,
  kConv2d,
  kConv3d,
  kDepthwiseConv2d,
  kFft2d,
  kMatmul,
  kMaxPool2d,
  kRfft2d,
  kTransposeConv2d,
  kClamp,
  kErf,
  kSigmoid,
  kTanh,
  kAdd,
  kArithmeticRightShift,
  kBitwiseAnd,
  kBitwiseOr,
  kBitwiseXor,
  kIntdiv,
  kLogicalAnd,
  kLogicalLeftShift,
  kLogicalRightShift,
  kLogicalOr,
  kLogicalXor,
  kMaximum,
  kMinimum,
  kMul,
  kPow,
  kSub,
  kTable,
  kAbs,
  kBitwiseNot,
  kCeil,
  kClz,
  kCos,
  kExp,
  kFloor,
  kLog,
  kLogicalNot,
  kNegate,
  kReciprocal,
  kRsqrt,
  kSin,
  kSelect,
  kEqual,
  kGreater,
  kGreaterEqual,
  kReduceAll,
  kReduceAny,
  kReduceMax,
  kReduceMin,
  kReduceProduct,
  kReduceSum,
  kConcat,
  kPad,
  kReshape,
  kReverse,
  kSlice,
  kTile,
  kTranspose,
  kGather,
  kScatter,
  kResize,
  kCast,
  kRescale,
  kConst,
  kIdentity,
  kCustom,
  kCondIf,
  kWhileLoop,
  kVariable,
  kVariableWrite,
  kVariableRead,
  kConstShape,
  kDim,
  kConcatShape,
  kAddShape,
  kSubShape,
  kMulShape,
  kSliceShape,
  kExp2Shape,
  kLog2CeilShape,
  kLog2FloorShape,
  kMaxShape,
  kMinShape,
  kModShape,
  kDivCeilShape,
  kDivFloorShape,
  kAssertEqualShape,
  kDivShape,  // Of 0.90 alone. It takes negative numbers, and rounds towards zero.
  kAvgPool2dAdaptive,
  kMaxPool2dAdaptive,
  kRowGather,
  kCastToBlockScaled,
  kCastFromBlockScaled,
  kMatmulTBlockScaled,
  kConv2dBlockScaled,
};

inline constexpr size_t kOperatorCount = static_cast<size_t>(Op::kConv2dBlockScaled);

/// One line of an operator's "Supported Data Types". kNone stands for any type, or for no operand.
struct TypeRow {
  DType in = DType::kNone;
  DType out = DType::kNone;
  Parts needs = 0;
  DType weight = DType::kNone;  // Or the type of another second operand, if that is not its usual one.
  DType acc = DType::kNone;     // Set only where the operator has an acc_type attribute.
};

/// Where an operand's element type comes from: a column of the type row, or the operator itself.
enum class TypeSlot : uint8_t { kIn, kOut, kWeight, kIndex, kScale, kBool, kInt8, kInt32, kShape, kMultiplier, kAny };

/// What an operand means to its operator.
enum class Role : uint8_t { kData, kWeights, kBias, kZeroPoint, kIndices, kShift };

struct OperandInfo {
  std::string_view name;
  TypeSlot type = TypeSlot::kIn;
  int min_rank = 0;
  int max_rank = formats::kMaxRank;  // Level 8K's stands for that of the level in use.
  bool is_constant = false;          // A compile-time constant, unless the dynamic extension is in use.
  bool is_single = false;            // Its shape is [1].
  Role role = Role::kData;
};

/// Operators of one family have their shapes checked by one rule.
enum class Family : uint8_t {
  kArgmax,
  kPool,
  kConvolution,
  kMatmul,
  kUnary,
  kClamp,
  kNegate,
  kTable,
  kBroadcast,
  kMul,
  kReduce,
  kConcat,
  kPad,
  kReshape,
  kReverse,
  kSlice,
  kTile,
  kTranspose,
  kGather,
  kScatter,
  kResize,
  kRescale,
  kFft,
  kAdaptivePool,
  kRowGather,
  kBlockCast,
  kBlockProduct,
  kShape,
  kControlFlow,
  kVariable,  // Reading or writing one.
  kCustom,
  kDeclaration,  // Constants and variables, which are not nodes in a Graph.
};

inline constexpr int kAnyCount = -1;

struct OpInfo {
  Op op;
  std::string_view name;
  Family family;
  std::vector<OperandInfo> operands;
  std::vector<TypeRow> rows;
  std::vector<AttributeField> attributes;  // In the order of a 1.0 file's slots.
  int results = 1;                         // Or kAnyCount.
  /// Set where the last operand is a list.
  std::optional<size_t> least_inputs;

  const OperandInfo& operand(size_t index) const { return operands[std::min(index, operands.size() - 1)]; }
};

std::span<const OpInfo> all_operators();
inline const OpInfo& info(Op op) {
  static const OpInfo* const table = all_operators().data();
  return table[static_cast<size_t>(op) - 1];
}
std::optional<Op> op_named(std::string_view name);
inline std::string_view name_of(Op op) { return info(op).name; }

DType slot_type(TypeSlot slot, const TypeRow& row, const Attributes& attributes);

}  // namespace tosafuzz::tosa
