#include "tosa/operators.h"

#include <algorithm>

namespace tosafuzz::tosa {
namespace {

using Rows = std::vector<TypeRow>;
using OperandList = std::vector<OperandInfo>;
using Fields = std::vector<AttributeField>;

constexpr OperandInfo of_rank(std::string_view name, int rank, TypeSlot type = TypeSlot::kIn) {
  return {name, type, rank, rank};
}
constexpr OperandInfo constant_list(std::string_view name, TypeSlot type) { return {name, type, 1, 1, true}; }
constexpr OperandInfo single(std::string_view name, TypeSlot type = TypeSlot::kIn) {
  return {name, type, 1, 1, true, true};
}
constexpr OperandInfo as(Role role, OperandInfo operand) {
  operand.role = role;
  return operand;
}
constexpr OperandInfo zero_point(std::string_view name, TypeSlot type = TypeSlot::kIn) {
  return as(Role::kZeroPoint, single(name, type));
}
constexpr OperandInfo shape(std::string_view name) { return constant_list(name, TypeSlot::kShape); }

OperandList convolution(int rank) {
  return {of_rank("input", rank), as(Role::kWeights, of_rank("weight", rank, TypeSlot::kWeight)),
          as(Role::kBias, of_rank("bias", 1, TypeSlot::kOut)), zero_point("input_zp"),
          zero_point("weight_zp", TypeSlot::kWeight)};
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

using Types = std::vector<DType>;

/// Rows whose result has the type of the input, or else `out`.
Rows same(const Types& types, Parts needs = 0, DType out = DType::kNone) {
  Rows rows;
  for (const DType type : types) rows.push_back({type, out == DType::kNone ? type : out, needs});
  return rows;
}

Rows operator+(Rows first, const Rows& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// From each of `from` to each of `to` that is another type.
Rows conversions(const Types& from, const Types& to) {
  Rows rows;
  for (const DType in : from) {
    for (const DType out : to) {
      if (in != out) rows.push_back({in, out});
    }
  }
  return rows;
}

Rows cast_rows() {
  using enum DType;
  const Types integers{kInt8, kInt16, kInt32};
  const Types floats{kFp16, kBf16, kFp32};
  const Types fp8{kFp8E4M3, kFp8E5M2};
  return conversions({kBool, kInt8, kInt16, kInt32}, {kBool, kInt8, kInt16, kInt32}) + conversions(integers, floats) +
         conversions(floats, integers) + conversions(floats, fp8) + conversions(fp8, floats) +
         conversions({kFp32}, floats) + conversions(floats, {kFp32});
}

Rows rescale_rows() {
  Rows rows;
  for (const DType in : {DType::kInt8, DType::kInt16, DType::kInt32, DType::kInt48}) {
    for (const DType out : {DType::kInt8, DType::kInt16, DType::kInt32}) rows.push_back({in, out});
  }
  return rows;
}

/// Adds what follows from a row's types. One that names no profile belongs to that of its types.
void complete_needs(TypeRow& row) {
  bool has_float = false;
  for (const DType type : {row.in, row.out, row.weight}) {
    has_float = has_float || info(type).is_float;
    if (type == DType::kInt4) row.needs |= part::kInt4;
    if (type == DType::kInt48) row.needs |= part::kInt16;
    if (type == DType::kBf16) row.needs |= part::kBf16;
    if (type == DType::kInt64) row.needs |= part::kInt64;
    if ((row.needs & part::kBlockScaled) != 0) continue;
    if (type == DType::kFp8E4M3) row.needs |= part::kFp8E4M3;
    if (type == DType::kFp8E5M2) row.needs |= part::kFp8E5M2;
  }
  if ((row.needs & part::kProfiles) == 0) row.needs |= has_float ? part::kFloat : part::kInteger;
}

/// The elementwise ones of the shape extension, with one operand or two.
OpInfo shape_operator(Op op, std::string_view name, size_t operands = 2) {
  OpInfo result{op, name, Family::kShape, {shape("input1"), shape("input2")}};
  result.operands.resize(operands);
  result.rows = same({DType::kShape}, part::kProfiles | part::kShape);
  return result;
}

OpInfo& entry(std::vector<OpInfo>& table, Op op) { return table[static_cast<size_t>(op) - 1]; }

Rows needing(Parts needs, Rows rows) {
  for (TypeRow& row : rows) row.needs |= needs;
  return rows;
}

/// Adds the type rows that the 1.1 draft gives the older operators, but for its convolutions of two different types.
void add_draft_rows(std::vector<OpInfo>& table) {
  using enum DType;
  using enum Op;
  const auto add = [&](std::initializer_list<Op> ops, const Rows& rows) {
    for (const Op op : ops) entry(table, op).rows = entry(table, op).rows + rows;
  };
  constexpr Parts kDraft = part::kDraft;
  constexpr Parts kBoth = part::kProfiles;
  constexpr DType e4 = kFp8E4M3, e5 = kFp8E5M2;
  add({kConv2d, kConv3d, kDepthwiseConv2d, kTransposeConv2d},
      {{e4, kFp32, kDraft, e4, kFp32}, {e5, kFp32, kDraft, e5, kFp32}});
  add({kMatmul}, same({e4, e5}, kDraft, kFp32));
  for (const DType out : {kFp16, kFp32}) add({kMatmul}, {{e4, out, kDraft, e5}, {e5, out, kDraft, e4}});
  add({kResize}, same({e4, e5}, kDraft));
  add({kCast}, Rows{{kBool, kFp32, kDraft}, {kFp32, kBool, kDraft}} +
                   needing(kBoth, conversions({kBool, kInt32}, {kInt64}) + conversions({kInt64}, {kBool, kInt32})));

  add({kAdd,
       kSub,
       kMul,
       kIntdiv,
       kMaximum,
       kMinimum,
       kAbs,
       kNegate,
       kClz,
       kSelect,
       kReduceMax,
       kReduceMin,
       kReduceSum,
       kBitwiseAnd,
       kBitwiseOr,
       kBitwiseXor,
       kBitwiseNot,
       kArithmeticRightShift,
       kLogicalLeftShift,
       kLogicalRightShift,
       kConcat,
       kPad,
       kReshape,
       kReverse,
       kSlice,
       kTile,
       kTranspose,
       kConst,
       kIdentity},
      same({kInt64}, kBoth));
  add({kEqual, kGreater, kGreaterEqual}, same({kInt64}, kBoth, kBool));
  add({kDim}, same({kInt64}, kBoth | part::kShape, kShape));
  add({kArgmax}, same({kInt8, kInt16, kInt32, kInt64, kFp16, kBf16, kFp32, e4, e5}, 0, kInt64));
  for (const DType type : {kBool, kInt8, kInt16, kInt32, kInt64, kFp16, kBf16, kFp32, e4, e5}) {
    add({kGather, kScatter}, {{type, type, info(type).is_float ? 0 : kBoth, kInt64}});
  }
  add({kConst}, same({kFp4E2M1, kFp6E2M3, kFp6E3M2, kFp8UE8M0}, part::kBlockScaled));
}

/// Adds the draft's operators on tensors that Arm's model converter takes or that ExecuTorch writes, and the inverse of
/// CAST_TO_BLOCK_SCALED.
void add_draft_operators(std::vector<OpInfo>& table) {
  using enum DType;
  using F = Family;
  constexpr Parts kBlocks = part::kBlockScaled;
  const AttributeField block_size{"block_size", &Attributes::block_size};
  const OperandList window{shape("kernel"), shape("stride"), shape("pad")};
  const auto adaptive = [&](Op op, std::string_view name, Op fixed) {
    const OpInfo& pool = entry(table, fixed);
    OpInfo result{
        op, name, F::kAdaptivePool, pool.operands, needing(part::kDraft, pool.rows), {pool.attributes.back()}};
    result.operands.insert(result.operands.end(), window.begin(), window.end());
    return result;
  };
  const Types data{kFp4E2M1, kFp6E2M3, kFp6E3M2, kFp8E4M3, kFp8E5M2};
  const auto scales = [](std::string_view name, int rank) { return of_rank(name, rank, TypeSlot::kScale); };
  const auto ranked = [](std::string_view name, TypeSlot type) {
    return OperandInfo{name, type, 1, kLevel8K.max_rank};
  };
  Rows gathered = entry(table, Op::kGather).rows + same({kInt64}, part::kProfiles);
  for (TypeRow& row : gathered) row.needs = (info(row.in).is_float ? 0 : part::kProfiles) | part::kDraft;
  OperandList gather = entry(table, Op::kGather).operands;
  gather.push_back(single("row_count", TypeSlot::kInt32));

  // clang-format off
  table.insert(table.end(), {
    adaptive(Op::kAvgPool2dAdaptive, "AVG_POOL2D_ADAPTIVE", Op::kAvgPool2d),
    adaptive(Op::kMaxPool2dAdaptive, "MAX_POOL2D_ADAPTIVE", Op::kMaxPool2d),
    {Op::kRowGather, "ROW_GATHER", F::kRowGather, gather, gathered},
    // ExecuTorch also casts from FP16.
    {Op::kCastToBlockScaled, "CAST_TO_BLOCK_SCALED", F::kBlockCast, {ranked("input_data", TypeSlot::kIn)},
     needing(kBlocks, conversions({kFp32, kBf16}, data) + needing(part::kUnlisted, conversions({kFp16}, data))),
     {block_size}, 2},
    {Op::kCastFromBlockScaled, "CAST_FROM_BLOCK_SCALED", F::kBlockCast,
     {ranked("input_data", TypeSlot::kIn), ranked("input_scale", TypeSlot::kScale)},
     needing(kBlocks, conversions(data, {kFp32, kBf16})), {block_size}},
    {Op::kMatmulTBlockScaled, "MATMUL_T_BLOCK_SCALED", F::kBlockProduct,
     {of_rank("A_data", 3), scales("A_scale", 3), of_rank("B_data", 3), scales("B_scale", 3)},
     same(data, kBlocks, kFp32), {block_size}},
    {Op::kConv2dBlockScaled, "CONV2D_BLOCK_SCALED", F::kBlockProduct,
     {of_rank("input_data", 4), scales("input_scale", 4), as(Role::kWeights, of_rank("weight_data", 4)),
      scales("weight_scale", 4), as(Role::kBias, of_rank("bias", 1, TypeSlot::kOut)), shape("pad"), shape("stride"),
      shape("dilation")},
     same(data, kBlocks, kFp32), {block_size}},
  });
  // clang-format on
}

std::vector<OpInfo> make_table() {
  constexpr DType b = DType::kBool, i4 = DType::kInt4, i8 = DType::kInt8, i16 = DType::kInt16, i32 = DType::kInt32,
                  i48 = DType::kInt48, f16 = DType::kFp16, bf16 = DType::kBf16, f32 = DType::kFp32,
                  e4 = DType::kFp8E4M3, e5 = DType::kFp8E5M2, none = DType::kNone;
  constexpr Parts both = part::kProfiles, ext16 = part::kInt16;
  using F = Family;
  using S = TypeSlot;

  const Rows floats = same({f16, bf16, f32});
  const Rows fp8 = same({e4, e5});
  const Rows bools = same({b}, both);
  const Rows int32 = same({i32});
  const Rows ints = same({i8, i16, i32});
  const Rows shared32 = same({i32}, both);
  const Rows shared = same({i8, i16, i32}, both);
  const Rows data = bools + ints + floats + fp8;
  const Rows indexed = ints + floats + fp8 + same({b}, part::kUnlisted);
  const Rows narrow = Rows{{i8, i8}, {i16, i16, ext16}} + floats;
  const Rows compare = same({i32, f16, bf16, f32}, 0, b);
  const Rows conv{{i8, i32, 0, i8, i32},   {i8, i32, 0, i4, i32},   {i16, i48, 0, i8, i48},
                  {f16, f16, 0, f16, f16}, {f16, f16, 0, f16, f32}, {bf16, bf16, 0, bf16, f32},
                  {f32, f32, 0, f32, f32}, {e4, f16, 0, e4, f16},   {e5, f16, 0, e5, f16}};
  const Rows every = bools + same({i4}) + shared + same({i48}) + floats + fp8;
  const Rows fft = same({f32}, part::kFft);
  const Rows control{{none, none, both | part::kControlFlow}};
  const Rows state = same({i8, f16, f32}, part::kVariable) + same({b, i16, i32, bf16, e4, e5}, part::kUnlisted);
  const Rows shapes = same({DType::kShape}, both | part::kShape);
  const AttributeField variable{"name", &Attributes::name};
  const OperandInfo list{"input_list", S::kAny};

  const OperandInfo any{"input1"};
  // Where rank 0 is an error, so is too high a rank, as in Arm's negative tests. Elsewhere it only breaks the level.
  const OperandInfo ranked{"input1", S::kIn, 1, kLevel8K.max_rank};
  const OperandList unary{any};
  const OperandList binary{any, {"input2"}};

  const OperandList reduced{{"input", S::kIn, 1, kLevel8K.max_rank}};
  const OperandInfo image = of_rank("input", 4);
  const OperandInfo indices = as(Role::kIndices, of_rank("indices", 2, S::kIndex));

  // clang-format off
  std::vector<OpInfo> table{
    {Op::kArgmax, "ARGMAX", F::kArgmax, reduced,
     Rows{{i8, i32}, {i16, i32, ext16}} + same({f16, bf16, f32, e4, e5}, 0, i32), {kAxis, kNanMode}},
    {Op::kAvgPool2d, "AVG_POOL2D", F::kPool, {image, zero_point("input_zp"), zero_point("output_zp")},
     {{i8, i8, 0, none, i32}, {i16, i16, ext16, none, i32}, {f16, f16, 0, none, f16}, {f16, f16, 0, none, f32},
      {bf16, bf16, 0, none, f32}, {f32, f32, 0, none, f32}, {e4, e4, 0, none, f16}, {e5, e5, 0, none, f16}},
     pool_fields(kAccType)},
    {Op::kConv2d, "CONV2D", F::kConvolution, convolution(4), conv, convolution_fields(2)},
    {Op::kConv3d, "CONV3D", F::kConvolution, convolution(5), conv, convolution_fields(3)},
    {Op::kDepthwiseConv2d, "DEPTHWISE_CONV2D", F::kConvolution, convolution(4), conv, convolution_fields(2)},
    {Op::kFft2d, "FFT2D", F::kFft, {of_rank("input_real", 3), of_rank("input_imag", 3)}, fft,
     {{"inverse", &Attributes::inverse}, kLocalBound}, 2},
    {Op::kMatmul, "MATMUL", F::kMatmul,
     {of_rank("A", 3), of_rank("B", 3, S::kWeight), zero_point("A_zp"), zero_point("B_zp", S::kWeight)},
     {{i8, i32}, {i16, i48}, {f16, f16}, {f16, f32}, {bf16, f32}, {f32, f32}, {e4, f16}, {e5, f16}}},
    {Op::kMaxPool2d, "MAX_POOL2D", F::kPool, {image}, narrow + fp8, pool_fields(kNanMode)},
    {Op::kRfft2d, "RFFT2D", F::kFft, {of_rank("input_real", 3)}, fft, {kLocalBound}, 2},
    {Op::kTransposeConv2d, "TRANSPOSE_CONV2D", F::kConvolution, convolution(4), conv,
     {{"out_pad", &Attributes::pad, 4}, {"stride", &Attributes::stride, 2}, kLocalBound, kAccType}},
    {Op::kClamp, "CLAMP", F::kClamp, {{"input"}}, narrow,
     {{"min_val", &Attributes::min_val}, {"max_val", &Attributes::max_val}, kNanMode}},
    {Op::kErf, "ERF", F::kUnary, unary, floats},
    {Op::kSigmoid, "SIGMOID", F::kUnary, unary, floats},
    {Op::kTanh, "TANH", F::kUnary, unary, floats},
    {Op::kAdd, "ADD", F::kBroadcast, binary, shared32 + floats},
    {Op::kArithmeticRightShift, "ARITHMETIC_RIGHT_SHIFT", F::kBroadcast, binary, ints, {{"round", &Attributes::round}}},
    {Op::kBitwiseAnd, "BITWISE_AND", F::kBroadcast, binary, ints},
    {Op::kBitwiseOr, "BITWISE_OR", F::kBroadcast, binary, ints},
    {Op::kBitwiseXor, "BITWISE_XOR", F::kBroadcast, binary, ints},
    {Op::kIntdiv, "INTDIV", F::kBroadcast, binary, shared32},
    {Op::kLogicalAnd, "LOGICAL_AND", F::kBroadcast, binary, bools},
    {Op::kLogicalLeftShift, "LOGICAL_LEFT_SHIFT", F::kBroadcast, binary, shared},
    {Op::kLogicalRightShift, "LOGICAL_RIGHT_SHIFT", F::kBroadcast, binary, shared},
    {Op::kLogicalOr, "LOGICAL_OR", F::kBroadcast, binary, bools},
    {Op::kLogicalXor, "LOGICAL_XOR", F::kBroadcast, binary, bools},
    {Op::kMaximum, "MAXIMUM", F::kBroadcast, binary, int32 + floats, {kNanMode}},
    {Op::kMinimum, "MINIMUM", F::kBroadcast, binary, int32 + floats, {kNanMode}},
    {Op::kMul, "MUL", F::kMul, {any, {"input2"}, as(Role::kShift, single("shift", S::kInt8))},
     Rows{{i8, i32}, {i16, i32}} + shared32 + floats},
    {Op::kPow, "POW", F::kBroadcast, binary, floats},
    {Op::kSub, "SUB", F::kBroadcast, binary, shared32 + floats},
    {Op::kTable, "TABLE", F::kTable, {any, constant_list("table", S::kIn)}, {{i8, i8}, {i16, i32, ext16}}},
    {Op::kAbs, "ABS", F::kUnary, unary, int32 + floats},
    {Op::kBitwiseNot, "BITWISE_NOT", F::kUnary, unary, ints},
    {Op::kCeil, "CEIL", F::kUnary, unary, floats},
    {Op::kClz, "CLZ", F::kUnary, unary, int32},
    {Op::kCos, "COS", F::kUnary, unary, floats},
    {Op::kExp, "EXP", F::kUnary, unary, floats},
    {Op::kFloor, "FLOOR", F::kUnary, unary, floats},
    {Op::kLog, "LOG", F::kUnary, unary, floats},
    {Op::kLogicalNot, "LOGICAL_NOT", F::kUnary, unary, bools},
    {Op::kNegate, "NEGATE", F::kNegate, {any, zero_point("input1_zp"), zero_point("output_zp")}, ints + floats},
    {Op::kReciprocal, "RECIPROCAL", F::kUnary, unary, floats},
    {Op::kRsqrt, "RSQRT", F::kUnary, unary, floats},
    {Op::kSin, "SIN", F::kUnary, unary, floats},
    {Op::kSelect, "SELECT", F::kBroadcast, {{"input1", S::kBool}, {"input2"}, {"input3"}}, bools + ints + floats},
    {Op::kEqual, "EQUAL", F::kBroadcast, binary, compare},
    {Op::kGreater, "GREATER", F::kBroadcast, binary, compare},
    {Op::kGreaterEqual, "GREATER_EQUAL", F::kBroadcast, binary, compare},
    {Op::kReduceAll, "REDUCE_ALL", F::kReduce, reduced, bools, {kAxis}},
    {Op::kReduceAny, "REDUCE_ANY", F::kReduce, reduced, bools, {kAxis}},
    {Op::kReduceMax, "REDUCE_MAX", F::kReduce, reduced, ints + floats, {kAxis, kNanMode}},
    {Op::kReduceMin, "REDUCE_MIN", F::kReduce, reduced, ints + floats, {kAxis, kNanMode}},
    {Op::kReduceProduct, "REDUCE_PRODUCT", F::kReduce, reduced, floats, {kAxis}},
    {Op::kReduceSum, "REDUCE_SUM", F::kReduce, reduced, int32 + floats, {kAxis}},
    {Op::kConcat, "CONCAT", F::kConcat, {ranked},
     bools + Rows{{i8, i8}, {i16, i16, ext16}, {i32, i32}} + floats + fp8, {kAxis}, 1, 1},
    {Op::kPad, "PAD", F::kPad, {ranked, shape("padding"), single("pad_const")}, data},
    {Op::kReshape, "RESHAPE", F::kReshape, {any, shape("shape")}, data},
    {Op::kReverse, "REVERSE", F::kReverse, {ranked}, data, {kAxis}},
    {Op::kSlice, "SLICE", F::kSlice, {ranked, shape("start"), shape("size")}, data},
    {Op::kTile, "TILE", F::kTile, {ranked, shape("multiples")}, data},
    {Op::kTranspose, "TRANSPOSE", F::kTranspose, {ranked}, data, {{"perms", &Attributes::perms}}},
    {Op::kGather, "GATHER", F::kGather, {of_rank("values", 3), indices}, indexed},
    {Op::kScatter, "SCATTER", F::kScatter, {of_rank("values_in", 3), indices, of_rank("input", 3)}, indexed},
    {Op::kResize, "RESIZE", F::kResize, {image, shape("scale"), shape("offset"), shape("border")},
     Rows{{i8, i32}, {i8, i8}, {i16, i48}, {i16, i16, ext16}} + floats, {{"mode", &Attributes::mode}}},
    {Op::kCast, "CAST", F::kUnary, {{"input"}}, cast_rows(), {{"input_unsigned", &Attributes::input_unsigned}}},
    {Op::kRescale, "RESCALE", F::kRescale,
     {{"input"}, constant_list("multiplier", S::kMultiplier), as(Role::kShift, constant_list("shift", S::kInt8)),
      zero_point("input_zp"), zero_point("output_zp", S::kOut)},
     rescale_rows(),
     {{"scale32", &Attributes::scale32}, {"rounding_mode", &Attributes::rounding_mode},
      {"per_channel", &Attributes::per_channel}, {"input_unsigned", &Attributes::input_unsigned},
      {"output_unsigned", &Attributes::output_unsigned}}},
    {Op::kConst, "CONST", F::kDeclaration, {}, every},
    {Op::kIdentity, "IDENTITY", F::kUnary, unary, every},
    {Op::kCustom, "CUSTOM", F::kCustom, {list}, {{none, none, both}},
     {{"operator_name", &Attributes::name}, {"domain_name", &Attributes::domain_name},
      {"implementation_attrs", &Attributes::implementation_attrs}}, kAnyCount, 0},
    {Op::kCondIf, "COND_IF", F::kControlFlow, {{"condition", S::kBool}, list}, control,
     {{"then_graph", &Attributes::first_graph}, {"else_graph", &Attributes::second_graph}}, kAnyCount, 1},
    {Op::kWhileLoop, "WHILE_LOOP", F::kControlFlow, {list}, control,
     {{"cond_graph", &Attributes::first_graph}, {"body_graph", &Attributes::second_graph}}, kAnyCount, 0},
    {Op::kVariable, "VARIABLE", F::kDeclaration, {}, state},
    {Op::kVariableWrite, "VARIABLE_WRITE", F::kVariable, unary, state, {variable}, 0},
    {Op::kVariableRead, "VARIABLE_READ", F::kVariable, {}, state, {variable}},
    {Op::kConstShape, "CONST_SHAPE", F::kDeclaration, {}, same({DType::kShape}, both)},
    {Op::kDim, "DIM", F::kShape, {ranked},
     same({b}, both | part::kShape, DType::kShape) +
         same({i8, i16, i32, f16, bf16, f32, e4, e5}, part::kShape, DType::kShape), {kAxis}},
    {Op::kConcatShape, "CONCAT_SHAPE", F::kShape, {shape("input")}, shapes, {}, 1, 1},
    shape_operator(Op::kAddShape, "ADD_SHAPE"),
    shape_operator(Op::kSubShape, "SUB_SHAPE"),
    shape_operator(Op::kMulShape, "MUL_SHAPE"),
    {Op::kSliceShape, "SLICE_SHAPE", F::kShape, {shape("input"), single("start", S::kInt32), single("size", S::kInt32)},
     shapes},
    shape_operator(Op::kExp2Shape, "EXP2_SHAPE", 1),
    shape_operator(Op::kLog2CeilShape, "LOG2_CEIL_SHAPE", 1),
    shape_operator(Op::kLog2FloorShape, "LOG2_FLOOR_SHAPE", 1),
    shape_operator(Op::kMaxShape, "MAX_SHAPE"),
    shape_operator(Op::kMinShape, "MIN_SHAPE"),
    shape_operator(Op::kModShape, "MOD_SHAPE"),
    shape_operator(Op::kDivCeilShape, "DIV_CEIL_SHAPE"),
    shape_operator(Op::kDivFloorShape, "DIV_FLOOR_SHAPE"),
    {Op::kAssertEqualShape, "ASSERT_EQUAL_SHAPE", F::kShape, {shape("input1"), shape("input2")}, shapes,
     {{"allow_broadcast", &Attributes::allow_broadcast}}, 0},
    shape_operator(Op::kDivShape, "DIV_SHAPE"),
  };
  // clang-format on
  add_draft_rows(table);
  add_draft_operators(table);
  for (OpInfo& op : table) std::ranges::for_each(op.rows, complete_needs);
  return table;
}

}  // namespace

std::span<const OpInfo> all_operators() {
  static const std::vector<OpInfo> table = make_table();
  return table;
}

std::optional<Op> op_named(std::string_view name) {
  const auto table = all_operators();
  const auto found = std::ranges::find(table, name, &OpInfo::name);
  return found == table.end() ? std::nullopt : std::optional(found->op);
}

DType slot_type(TypeSlot slot, const TypeRow& row, const Attributes& attributes) {
  switch (slot) {
    case TypeSlot::kIn: return row.in;
    case TypeSlot::kOut: return row.out;
    case TypeSlot::kWeight: return row.weight != DType::kNone ? row.weight : row.in;
    case TypeSlot::kIndex: return row.weight != DType::kNone ? row.weight : DType::kInt32;
    case TypeSlot::kScale: return DType::kFp8UE8M0;
    case TypeSlot::kBool: return DType::kBool;
    case TypeSlot::kInt8: return DType::kInt8;
    case TypeSlot::kInt32: return DType::kInt32;
    case TypeSlot::kShape: return DType::kShape;
    case TypeSlot::kMultiplier: return attributes.scale32 ? DType::kInt32 : DType::kInt16;
    case TypeSlot::kAny: break;
  }
  return DType::kNone;
}

}  // namespace tosafuzz::tosa
