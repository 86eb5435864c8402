#include "triage/graphs/replacements.h"

#include <algorithm>

#include "generators/data.h"
#include "triage/graphs/refit.h"

namespace tosafuzz::triage {
namespace {

using tosa::DType;
using tosa::Family;
using tosa::Node;
using tosa::Op;
using tosa::Tensor;
using tosa::TensorType;
using tosa::ValueId;

TensorType result_type(const Edit& e) { return e.draft.graph.type(e.node().output()); }

void become(Edit& e, Op op, std::vector<ValueId> operands, tosa::Attributes attributes = {}) {
  e.node() = {op, std::move(operands), e.node().outputs, std::move(attributes)};
}

ValueId zero(Edit& e, DType dtype) { return e.draft.add_constant(Tensor::filled({dtype, {1}}, 0)); }

ValueId new_input(Edit& e, const TensorType& type) {
  const tosa::ValueRange range = generators::full_range(type.dtype == DType::kInt32 ? DType::kInt16 : type.dtype);
  return e.draft.add_input(generators::uniform_tensor(e.draft.values.size(), type, range), e.node().output());
}

/// Turns the node into NEGATE of `x`, or LOGICAL_NOT for bool: the plainest operator that does some work.
void negate(Edit& e, ValueId x) {
  const DType dtype = e.draft.graph.type(x).dtype;
  become(e, dtype == DType::kBool ? Op::kLogicalNot : Op::kNegate, {x});
  if (dtype != DType::kBool) e.node().inputs.insert(e.node().inputs.end(), {zero(e, dtype), zero(e, dtype)});
}

void negate_new_input(Edit& e) {
  TensorType type = result_type(e);
  if (type.dtype == DType::kInt48) type.dtype = DType::kInt32;
  negate(e, new_input(e, type));
}

/// Returns an edit that turns the node into `op` and converts its data operands to `dtype`.
auto with_type(Op op, DType dtype) {
  return [=](Edit& e) {
    e.node().inputs.resize(std::min<size_t>(data_operands(e.node()), info(op).operands.size()));
    for (const ValueId id : std::vector(e.node().inputs)) e.retype(id, dtype);
    become(e, op, e.node().inputs, {.axis = info(op).family == Family::kReduce ? e.node().attributes.axis : 0});
    if (op == Op::kNegate) negate(e, e.node().inputs[0]);
  };
}

auto renamed(Op op) {
  return [=](Edit& e) { become(e, op, e.node().inputs, {.axis = e.node().attributes.axis}); };
}

/// Returns an edit that turns the node into a CONCAT of a new input and its operand. The axis counts from the last.
auto concatenate(int from_last) {
  return [=](Edit& e) {
    const ValueId x = e.node().inputs[0];
    const TensorType type = e.draft.graph.type(x);
    become(e, Op::kConcat, {new_input(e, type), x}, {.axis = std::max(type.rank() - 1 - from_last, 0)});
  };
}

void concatenate_new_inputs(Edit& e) {
  TensorType half = result_type(e);
  half.shape[1] = divide_up(half.shape[1], 2);
  become(e, Op::kConcat, {new_input(e, half), new_input(e, half)}, {.axis = 1});
}

void multiply_new_matrices(Edit& e) {
  const DType dtype = e.operand(0).dtype();
  const TensorType result = result_type(e);
  const int64_t channels = result.shape.back();
  become(e, Op::kMatmul,
         {new_input(e, {dtype, {1, result.size() / channels, 4}}), new_input(e, {dtype, {1, 4, channels}}),
          zero(e, dtype), zero(e, dtype)});
}

/// Turns another convolution into a CONV2D, and keeps as much of its window as CONV2D can express.
void convolve(Edit& e) {
  Node& node = e.node();
  tosa::Attributes& a = node.attributes;
  Shape weight = e.operand(1).shape();
  if (node.op == Op::kDepthwiseConv2d) weight = {weight[2] * weight[3], weight[0], weight[1], weight[2]};
  if (node.op == Op::kTransposeConv2d) a = {.stride = {1, 1}, .dilation = {1, 1}, .pad = {0, 0, 0, 0}};
  if (node.op == Op::kConv3d) {
    weight.erase(weight.begin() + 1);
    a = {.stride = {a.stride[1], a.stride[2]},
         .dilation = {a.dilation[1], a.dilation[2]},
         .pad = {a.pad.begin() + 2, a.pad.end()}};
    e.reshape(node.inputs[0],
              [](Shape shape) { return Shape(shape.end() - std::min<int64_t>(std::ssize(shape), 4), shape.end()); });
  }
  node.op = Op::kConv2d;
  const ValueId old = node.inputs[1];
  Tensor values =
      resized(e.operand(1).reshaped({e.operand(1).size()}), {e.operand(1).dtype(), {element_count(weight)}});
  node.inputs[1] = e.draft.graph.is_constant(old) ? e.draft.add_constant(values.reshaped(weight))
                                                  : e.draft.add_input(values.reshaped(weight), old);
}

void take_maximum(Edit& e) {
  const tosa::Attributes a = e.node().attributes;
  become(e, Op::kMaxPool2d, {e.node().inputs[0]}, {.kernel = a.kernel, .stride = a.stride, .pad = a.pad});
}

/// Turns the node into a RESHAPE. In some shapes an operator moves no data, and a compiler may then remove it.
void only_reshape(Edit& e) {
  const TensorType type = result_type(e);
  become(e, Op::kReshape,
         {e.node().inputs[0], e.draft.add_constant(Tensor::of({DType::kShape, {type.rank()}}, type.shape))});
}

}  // namespace

std::vector<std::function<void(Edit&)>> replacements(const Node& node) {
  const Op op = node.op;
  if (op == Op::kNegate) return {};
  if (op == Op::kLogicalNot) return {with_type(Op::kNegate, DType::kInt8)};
  std::vector<std::function<void(Edit&)>> edits;
  edits.reserve(data_operands(node) + 1);
  for (size_t k = 0; k < data_operands(node); ++k) edits.emplace_back([k](Edit& e) { negate(e, e.node().inputs[k]); });
  edits.emplace_back(negate_new_input);

  switch (info(op).family) {
    case Family::kBroadcast:
    case Family::kMul:
      if (op == Op::kAdd || op == Op::kSelect) break;
      edits.emplace_back(with_type(Op::kAdd, DType::kInt32));
      if (op == Op::kBitwiseAnd) break;
      edits.emplace_back(with_type(Op::kBitwiseAnd, DType::kInt8));
      if (op == Op::kBitwiseOr || op == Op::kBitwiseXor) edits.emplace_back(renamed(Op::kBitwiseAnd));
      if (op == Op::kLogicalOr || op == Op::kLogicalXor) edits.emplace_back(renamed(Op::kLogicalAnd));
      if (op == Op::kEqual || op == Op::kGreaterEqual) edits.emplace_back(renamed(Op::kGreater));
      if (op == Op::kMinimum) edits.emplace_back(renamed(Op::kMaximum));
      break;
    case Family::kReduce:
      if (op != Op::kReduceMax) edits.emplace_back(with_type(Op::kReduceMax, DType::kInt8));
      if (op == Op::kReduceAny) edits.emplace_back(renamed(Op::kReduceAll));
      break;
    case Family::kConvolution:
      if (op == Op::kTransposeConv2d) edits.emplace_back(concatenate_new_inputs);
      edits.emplace_back(multiply_new_matrices);
      if (op != Op::kConv2d) edits.emplace_back(convolve);
      break;
    case Family::kPad:
    case Family::kTile: edits.insert(edits.end(), {concatenate(2), concatenate(1), concatenate(0)}); break;
    default:
      if (op == Op::kAvgPool2d) edits.emplace_back(take_maximum);
  }
  for (const Op still : {Op::kIdentity, Op::kTranspose, Op::kReverse, Op::kSlice, Op::kTile, Op::kPad}) {
    if (op == still) edits.emplace_back(only_reshape);
  }
  return edits;
}

}  // namespace tosafuzz::triage
