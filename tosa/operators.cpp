#include "tosa/operators.h"

#include <algorithm>

namespace tosafuzz::tosa {
namespace {

using Rows = std::vector<TypeRow>;
using Operands = std::vector<OperandInfo>;
using Fields = std::vector<AttributeField>;

constexpr OperandInfo of_rank(std::string_view name, int rank, TypeSlot type = TypeSlot::kIn) {
  return {name, type, rank, rank};
}
constexpr OperandInfo constant_list(std::string_view name, TypeSlot type) { return {name, type, 1, 1, true}; }
constexpr OperandInfo single(std::string_view name, TypeSlot type = TypeSlot::kIn) {
  return {name, type, 1, 1, true, true};
}
constexpr OperandInfo shape(std::string_view name) { return constant_list(name, TypeSlot::kShape); }

Operands convolution(int rank) {
  return {of_rank("input", rank), of_rank("weight", rank, TypeSlot::kWeight), of_rank("bias", 1, TypeSlot::kOut),
          single("input_zp"), single("weight_zp", TypeSlot::kWeight)};
}

constexpr AttributeField kAxis{"axis", &Attributes::axis};
constexpr AttributeField kNanMode{"nan_mode", &Attributes::nan_mode};
constexpr AttributeField kAccType{"acc_type", &Attributes::acc_type};
constexpr AttributeField kLocalBound{"local_bound", &Attributes::local_bound};

Fields convolution_fields(int axes) {
  return {{"pad", &Attributes::pad, 2 * axes},
          {"stride", &Attributes::stride, axes},
          {"dilation", &Attributes::dilation, axes},
          kLocalBound,
          kAccType};
}

Fields pool_fields(const AttributeField& last) {
  return {{"kernel", &Attributes::kernel, 2}, {"stride", &Attributes::stride, 2}, {"pad", &Attributes::pad, 4}, last};
}

/// Rows whose result has the type of the input.
Rows same(std::initializer_list<DType> types) {
  Rows rows;
  for (const DType type : types) rows.push_back({type, type});
  return rows;
}

Rows cast_rows() {
  Rows rows;
  for (const DType in : {DType::kBool, DType::kInt8, DType::kInt16, DType::kInt32}) {
    for (const DType out : {DType::kBool, DType::kInt8, DType::kInt16, DType::kInt32}) {
      if (in != out) rows.push_back({in, out});
    }
  }
  return rows;
}

Rows rescale_rows() {
  Rows rows;
  for (const DType in : {DType::kInt8, DType::kInt16, DType::kInt32, DType::kInt48}) {
    for (const DType out : {DType::kInt8, DType::kInt16, DType::kInt32}) {
      rows.push_back({in, out, in == DType::kInt48 ? Profile::kInt16Extension : Profile::kInteger});
    }
  }
  return rows;
}

std::vector<OpInfo> make_table() {
  constexpr DType b = DType::kBool, i4 = DType::kInt4, i8 = DType::kInt8, i16 = DType::kInt16, i32 = DType::kInt32,
                  i48 = DType::kInt48, none = DType::kNone;
  constexpr Profile base = Profile::kInteger, ext16 = Profile::kInt16Extension, ext4 = Profile::kInt4Extension;
  using F = Family;
  using S = TypeSlot;

  const Rows bools = same({b});
  const Rows int32 = same({i32});
  const Rows ints = same({i8, i16, i32});
  const Rows data = same({b, i8, i16, i32});
  const Rows narrow{{i8, i8}, {i16, i16, ext16}};
  const Rows compare{{i32, b}};
  const Rows conv{{i8, i32, base, i8, i32}, {i8, i32, ext4, i4, i32}, {i16, i48, ext16, i8, i48}};
  const Rows every{{b, b}, {i4, i4, ext4}, {i8, i8}, {i16, i16}, {i32, i32}, {i48, i48, ext16}};

  const OperandInfo any{"input1"};
  // Where rank 0 is an error, so is too high a rank, as in Arm's negative tests. Elsewhere it only breaks the level.
  const OperandInfo ranked{"input1", S::kIn, 1, level::kMaxRank};
  const Operands unary{any};
  const Operands binary{any, {"input2"}};

  const Operands reduced{{"input", S::kIn, 1, level::kMaxRank}};
  const OperandInfo image = of_rank("input", 4);
  const OperandInfo indices = of_rank("indices", 2, S::kInt32);

  // clang-format off
  return {
    {Op::kArgmax, "ARGMAX", F::kArgmax, reduced, {{i8, i32}, {i16, i32, ext16}}, {kAxis, kNanMode}},
    {Op::kAvgPool2d, "AVG_POOL2D", F::kPool, {image, single("input_zp"), single("output_zp")},
     {{i8, i8, base, none, i32}, {i16, i16, ext16, none, i32}}, pool_fields(kAccType)},
    {Op::kConv2d, "CONV2D", F::kConvolution, convolution(4), conv, convolution_fields(2)},
    {Op::kConv3d, "CONV3D", F::kConvolution, convolution(5), conv, convolution_fields(3)},
    {Op::kDepthwiseConv2d, "DEPTHWISE_CONV2D", F::kConvolution, convolution(4), conv, convolution_fields(2)},
    {Op::kFft2d, "FFT2D", F::kFft, {of_rank("input_real", 3), of_rank("input_imag", 3)}, {},
     {{"inverse", &Attributes::inverse}, kLocalBound}, 2},
    {Op::kMatmul, "MATMUL", F::kMatmul, {of_rank("A", 3), of_rank("B", 3), single("A_zp"), single("B_zp")},
     {{i8, i32}, {i16, i48, ext16}}},
    {Op::kMaxPool2d, "MAX_POOL2D", F::kPool, {image}, narrow, pool_fields(kNanMode)},
    {Op::kRfft2d, "RFFT2D", F::kFft, {of_rank("input_real", 3)}, {}, {kLocalBound}, 2},
    {Op::kTransposeConv2d, "TRANSPOSE_CONV2D", F::kConvolution, convolution(4), conv,
     {{"out_pad", &Attributes::pad, 4}, {"stride", &Attributes::stride, 2}, kLocalBound, kAccType}},
    {Op::kClamp, "CLAMP", F::kClamp, {{"input"}}, narrow,
     {{"min_val", &Attributes::min_val}, {"max_val", &Attributes::max_val}, kNanMode}},
    {Op::kErf, "ERF", F::kUnary, unary},
    {Op::kSigmoid, "SIGMOID", F::kUnary, unary},
    {Op::kTanh, "TANH", F::kUnary, unary},
    {Op::kAdd, "ADD", F::kBroadcast, binary, int32},
    {Op::kArithmeticRightShift, "ARITHMETIC_RIGHT_SHIFT", F::kBroadcast, binary, ints, {{"round", &Attributes::round}}},
    {Op::kBitwiseAnd, "BITWISE_AND", F::kBroadcast, binary, ints},
    {Op::kBitwiseOr, "BITWISE_OR", F::kBroadcast, binary, ints},
    {Op::kBitwiseXor, "BITWISE_XOR", F::kBroadcast, binary, ints},
    {Op::kIntdiv, "INTDIV", F::kBroadcast, binary, int32},
    {Op::kLogicalAnd, "LOGICAL_AND", F::kBroadcast, binary, bools},
    {Op::kLogicalLeftShift, "LOGICAL_LEFT_SHIFT", F::kBroadcast, binary, ints},
    {Op::kLogicalRightShift, "LOGICAL_RIGHT_SHIFT", F::kBroadcast, binary, ints},
    {Op::kLogicalOr, "LOGICAL_OR", F::kBroadcast, binary, bools},
    {Op::kLogicalXor, "LOGICAL_XOR", F::kBroadcast, binary, bools},
    {Op::kMaximum, "MAXIMUM", F::kBroadcast, binary, int32, {kNanMode}},
    {Op::kMinimum, "MINIMUM", F::kBroadcast, binary, int32, {kNanMode}},
    {Op::kMul, "MUL", F::kMul, {any, {"input2"}, single("shift", S::kInt8)}, {{i8, i32}, {i16, i32}, {i32, i32}}},
    {Op::kPow, "POW", F::kBroadcast, binary},
    {Op::kSub, "SUB", F::kBroadcast, binary, int32},
    {Op::kTable, "TABLE", F::kTable, {any, constant_list("table", S::kIn)}, {{i8, i8}, {i16, i32, ext16}}},
    {Op::kAbs, "ABS", F::kUnary, unary, int32},
    {Op::kBitwiseNot, "BITWISE_NOT", F::kUnary, unary, ints},
    {Op::kCeil, "CEIL", F::kUnary, unary},
    {Op::kClz, "CLZ", F::kUnary, unary, int32},
    {Op::kCos, "COS", F::kUnary, unary},
    {Op::kExp, "EXP", F::kUnary, unary},
    {Op::kFloor, "FLOOR", F::kUnary, unary},
    {Op::kLog, "LOG", F::kUnary, unary},
    {Op::kLogicalNot, "LOGICAL_NOT", F::kUnary, unary, bools},
    {Op::kNegate, "NEGATE", F::kNegate, {any, single("input1_zp"), single("output_zp")}, ints},
    {Op::kReciprocal, "RECIPROCAL", F::kUnary, unary},
    {Op::kRsqrt, "RSQRT", F::kUnary, unary},
    {Op::kSin, "SIN", F::kUnary, unary},
    {Op::kSelect, "SELECT", F::kBroadcast, {{"input1", S::kBool}, {"input2"}, {"input3"}}, data},
    {Op::kEqual, "EQUAL", F::kBroadcast, binary, compare},
    {Op::kGreater, "GREATER", F::kBroadcast, binary, compare},
    {Op::kGreaterEqual, "GREATER_EQUAL", F::kBroadcast, binary, compare},
    {Op::kReduceAll, "REDUCE_ALL", F::kReduce, reduced, bools, {kAxis}},
    {Op::kReduceAny, "REDUCE_ANY", F::kReduce, reduced, bools, {kAxis}},
    {Op::kReduceMax, "REDUCE_MAX", F::kReduce, reduced, ints, {kAxis, kNanMode}},
    {Op::kReduceMin, "REDUCE_MIN", F::kReduce, reduced, ints, {kAxis, kNanMode}},
    {Op::kReduceProduct, "REDUCE_PRODUCT", F::kReduce, reduced, {}, {kAxis}},
    {Op::kReduceSum, "REDUCE_SUM", F::kReduce, reduced, int32, {kAxis}},
    {Op::kConcat, "CONCAT", F::kConcat, {ranked}, {{b, b}, {i8, i8}, {i16, i16, ext16}, {i32, i32}}, {kAxis}},
    {Op::kPad, "PAD", F::kPad, {ranked, shape("padding"), single("pad_const")}, data},
    {Op::kReshape, "RESHAPE", F::kReshape, {any, shape("shape")}, data},
    {Op::kReverse, "REVERSE", F::kReverse, {ranked}, data, {kAxis}},
    {Op::kSlice, "SLICE", F::kSlice, {ranked, shape("start"), shape("size")}, data},
    {Op::kTile, "TILE", F::kTile, {ranked, shape("multiples")}, data},
    {Op::kTranspose, "TRANSPOSE", F::kTranspose, {ranked}, data, {{"perms", &Attributes::perms}}},
    {Op::kGather, "GATHER", F::kGather, {of_rank("values", 3), indices}, ints},
    {Op::kScatter, "SCATTER", F::kScatter, {of_rank("values_in", 3), indices, of_rank("input", 3)}, ints},
    {Op::kResize, "RESIZE", F::kResize, {image, shape("scale"), shape("offset"), shape("border")},
     {{i8, i32}, {i8, i8}, {i16, i48, ext16}, {i16, i16, ext16}}, {{"mode", &Attributes::mode}}},
    {Op::kCast, "CAST", F::kUnary, {{"input"}}, cast_rows()},
    {Op::kRescale, "RESCALE", F::kRescale,
     {{"input"}, constant_list("multiplier", S::kMultiplier), constant_list("shift", S::kInt8), single("input_zp"),
      single("output_zp", S::kOut)},
     rescale_rows(),
     {{"scale32", &Attributes::scale32}, {"rounding_mode", &Attributes::rounding_mode},
      {"per_channel", &Attributes::per_channel}, {"input_unsigned", &Attributes::input_unsigned},
      {"output_unsigned", &Attributes::output_unsigned}}},
    {Op::kConst, "CONST", F::kConstant, {}, every},
    {Op::kIdentity, "IDENTITY", F::kUnary, unary, every},
    {Op::kCustom, "CUSTOM", F::kNotRepresentable},
    {Op::kCondIf, "COND_IF", F::kNotRepresentable},
    {Op::kWhileLoop, "WHILE_LOOP", F::kNotRepresentable},
    {Op::kVariable, "VARIABLE", F::kNotRepresentable},
    {Op::kVariableWrite, "VARIABLE_WRITE", F::kNotRepresentable},
    {Op::kVariableRead, "VARIABLE_READ", F::kNotRepresentable},
    {Op::kConstShape, "CONST_SHAPE", F::kConstant, {}, same({DType::kShape})},
  };
  // clang-format on
}

}  // namespace

std::span<const OpInfo> all_operators() {
  static const std::vector<OpInfo> table = make_table();
  return table;
}

const OpInfo& info(Op op) { return all_operators()[static_cast<size_t>(op) - 1]; }

std::optional<Op> op_named(std::string_view name) {
  const auto table = all_operators();
  const auto found = std::ranges::find(table, name, &OpInfo::name);
  return found == table.end() ? std::nullopt : std::optional(found->op);
}

DType slot_type(TypeSlot slot, const TypeRow& row, const Attributes& attributes) {
  switch (slot) {
    case TypeSlot::kIn: return row.in;
    case TypeSlot::kOut: return row.out;
    case TypeSlot::kWeight: return row.weight;
    case TypeSlot::kBool: return DType::kBool;
    case TypeSlot::kInt8: return DType::kInt8;
    case TypeSlot::kInt32: return DType::kInt32;
    case TypeSlot::kShape: return DType::kShape;
    case TypeSlot::kMultiplier: return attributes.scale32 ? DType::kInt32 : DType::kInt16;
  }
  return DType::kNone;
}

}  // namespace tosafuzz::tosa
