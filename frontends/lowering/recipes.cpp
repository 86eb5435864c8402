#include "frontends/lowering/recipes.h"

#include <map>

namespace tosafuzz::frontends {
namespace {

std::map<LayerKind, Recipe> make_recipes() {
  using enum LayerKind;
  const std::vector usual{kFloat32, kInt8, kUint8, kInt16};
  const std::vector numbers{kFloat32, kInt8, kUint8, kInt16, kInt32};
  const std::vector exact{kFloat32, kInt8, kInt16};
  const std::vector comparable{kFloat32, kInt8, kUint8, kInt16, kInt32, kInt64, kBool};
  return {
      {kConv, {lower_convolution, usual}},
      {kDepthwiseConv, {lower_convolution, usual}},
      {kTransposeConv, {lower_transpose_conv, usual, false, 2}},
      {kFullyConnected, {lower_fully_connected, usual}},
      {kBatchMatmul, {lower_batch_matmul, usual}},
      {kAveragePool, {lower_pool, usual}},
      {kMaxPool, {lower_pool, usual}},
      {kAdd, {lower_addition, numbers}},
      {kSub, {lower_addition, numbers}},
      {kMul, {lower_mul, numbers}},
      {kMaximum, {lower_extreme, numbers}},
      {kMinimum, {lower_extreme, numbers}},
      {kQuantize, {lower_quantize, numbers, true}},
      {kDequantize, {lower_dequantize, {kInt8, kUint8, kInt16, {'f', 2}}, true}},
      {kMean, {lower_reduction, numbers}},
      {kSum, {lower_reduction, numbers}},
      {kReduceMax, {lower_reduction, numbers}},
      {kReduceMin, {lower_reduction, numbers}},
      {kArgMax, {lower_arg_max, usual, true}},
      {kRelu, {lower_relu, usual}},
      {kRelu6, {lower_relu, usual}},
      {kReluN1To1, {lower_relu, usual}},
      {kLeakyRelu, {lower_leaky_relu, usual}},
      {kPrelu, {lower_prelu, usual}},
      {kLogistic, {lower_sigmoid, usual}},
      {kTanh, {lower_sigmoid, usual}},
      {kHardSwish, {lower_hard_swish, {kFloat32, kInt8, kUint8}}},
      {kSoftmax, {lower_softmax, usual, true}},
      {kResizeNearest, {lower_resize_nearest, numbers}},
      {kResizeBilinear, {lower_resize_bilinear, usual}},
      {kReshape, {lower_reshape}},
      {kSqueeze, {lower_squeeze}},
      {kExpandDims, {lower_expand_dims}},
      {kShape, {lower_shape, {}, true}},
      {kTranspose, {lower_transpose}},
      {kPad, {lower_pad, numbers}},
      {kPadV2, {lower_pad, numbers}},
      {kConcatenation, {lower_concatenation}},
      {kPack, {lower_pack}},
      {kUnpack, {lower_unpack}},
      {kSplit, {lower_split, {}, false, 1}},
      {kSplitV, {lower_split}},
      {kSlice, {lower_slice}},
      {kStridedSlice, {lower_strided_slice}},
      {kTile, {lower_tile}},
      {kReverse, {lower_reverse}},
      {kMirrorPad, {lower_mirror_pad}},
      {kSpaceToBatch, {lower_space_to_batch, numbers}},
      {kBatchToSpace, {lower_batch_to_space, numbers}},
      {kGather, {lower_gather}},
      {kGatherNd, {lower_gather_nd}},
      {kScatterNd, {lower_scatter_nd, {kFloat32, kInt8, kUint8, kInt32, kBool}, false, 1}},
      {kRelu0To1, {lower_relu, usual}},
      {kAbs, {lower_abs, {kFloat32, kInt8, kInt16, kInt32}}},
      {kNeg, {lower_neg, {kFloat32, kInt8, kInt16, kInt32}}},
      {kExp, {lower_function, exact}},
      {kLog, {lower_function, exact}},
      {kElu, {lower_function, {kFloat32, kInt8}}},
      {kGelu, {lower_function, {kFloat32, kInt8, kUint8}}},
      {kRsqrt, {lower_rsqrt, exact}},
      {kSqrt, {lower_function, {kFloat32}}},
      {kSquare, {lower_function, {kFloat32}}},
      {kSin, {lower_function, {kFloat32}}},
      {kCos, {lower_function, {kFloat32}}},
      {kFloor, {lower_function, {kFloat32}}},
      {kCeil, {lower_function, {kFloat32}}},
      {kSquaredDifference, {lower_squared_difference, {kFloat32, kInt8, kInt16, kInt32}}},
      {kDiv, {lower_div, numbers}},
      {kFloorDiv, {lower_floor_div, {kFloat32, kInt32}}},
      {kCast, {lower_cast, comparable, true}},
      {kEqual, {lower_comparison, comparable, true}},
      {kNotEqual, {lower_comparison, comparable, true}},
      {kLess, {lower_comparison, comparable, true}},
      {kLessEqual, {lower_comparison, comparable, true}},
      {kGreater, {lower_comparison, comparable, true}},
      {kGreaterEqual, {lower_comparison, comparable, true}},
      {kLogicalAnd, {lower_logic, {kBool}}},
      {kLogicalOr, {lower_logic, {kBool}}},
      {kLogicalNot, {lower_logic, {kBool}}},
      {kReduceAll, {lower_reduction, {kBool}}},
      {kReduceAny, {lower_reduction, {kBool}}},
      {kSelect, {lower_select, {}, false, 1}},
      {kSelectV2, {lower_select, {}, false, 1}},
      {kLstm, {lower_lstm, exact}},
      {kSvdf, {lower_svdf, {kFloat32, kInt8}}},
      {kVarHandle, {lower_var_handle, {}, true, kNoOperand}},
      {kReadVariable, {lower_read_variable, {kResource}, true}},
      {kAssignVariable, {lower_assign_variable, {kResource}, true}},
      {kCallOnce, {lower_call_once, {}, true, kNoOperand}},
      {kIf, {lower_if, {}, true, kNoOperand}},
      {kWhile, {lower_while, {}, true, kNoOperand}},
  };
}

}  // namespace

const Recipe* recipe_for(const Layer& layer) {
  static const std::map<LayerKind, Recipe> recipes = make_recipes();
  static const std::map<std::string_view, Recipe> customs{
      {"TFLite_Detection_PostProcess", {lower_detection, {kFloat32, kUint8}, true}},
      {kTorchQuantize, {lower_torch_quantize, {kFloat32}, true}},
  };
  if (layer.kind == LayerKind::kCustom) {
    return customs.contains(layer.custom_name) ? &customs.at(layer.custom_name) : nullptr;
  }
  return recipes.contains(layer.kind) ? &recipes.at(layer.kind) : nullptr;
}

}  // namespace tosafuzz::frontends
