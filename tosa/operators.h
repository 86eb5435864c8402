#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "formats/limits.h"
#include "tosa/attributes.h"

// The operator table. It drives reading, writing, printing, checking, generation and coverage.
namespace tosafuzz::tosa {

/// Numbered as in a TOSA 1.0 file.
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
};

/// The limits of level 8K.
namespace level {
inline constexpr int kMaxRank = 6;
inline constexpr int64_t kMaxKernel = 8192;
inline constexpr int64_t kMaxStride = 8192;
inline constexpr int64_t kMaxScale = 256;
inline constexpr int64_t kMaxBytes = INT32_MAX;
inline constexpr size_t kMaxList = 64;
}  // namespace level

/// The part of the specification that a type row belongs to.
enum class Profile : uint8_t { kInteger, kInt16Extension, kInt4Extension };

/// One line of an operator's "Supported Data Types".
struct TypeRow {
  DType in = DType::kNone;
  DType out = DType::kNone;
  Profile profile = Profile::kInteger;
  DType weight = DType::kNone;
  DType acc = DType::kNone;  // Set only where the operator has an acc_type attribute.
};

/// Where an operand's element type comes from: a column of the type row, or the operator itself.
enum class TypeSlot : uint8_t { kIn, kOut, kWeight, kBool, kInt8, kInt32, kShape, kMultiplier };

struct OperandInfo {
  std::string_view name;
  TypeSlot type = TypeSlot::kIn;
  int min_rank = 0;
  int max_rank = formats::kMaxRank;
  bool is_constant = false;  // A compile-time constant, unless the dynamic extension is in use.
  bool is_single = false;    // Its shape is [1].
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
  kConstant,         // In a Graph these are values, not nodes.
  kNotRepresentable  // Custom operators, control flow and variables: readers refuse them by name.
};

struct OpInfo {
  Op op;
  std::string_view name;
  Family family;
  std::vector<OperandInfo> operands;       // CONCAT repeats its one operand.
  std::vector<TypeRow> rows;               // Integer rows only, so none for an operator of the floating-point profile.
  std::vector<AttributeField> attributes;  // In the order of the file's slots.
  int results = 1;

  const OperandInfo& operand(size_t index) const { return operands[family == Family::kConcat ? 0 : index]; }
};

std::span<const OpInfo> all_operators();
const OpInfo& info(Op op);
std::optional<Op> op_named(std::string_view name);
inline std::string_view name_of(Op op) { return info(op).name; }

DType slot_type(TypeSlot slot, const TypeRow& row, const Attributes& attributes);

}  // namespace tosafuzz::tosa
