// The binary operators are ELEMENTWISE operations. CLAMP, TABLE and a RESCALE between narrow types are 1x1 average
// pools whose output stage does the work.

#include "compiler/ethosu/lowering.h"

namespace tosafuzz::compiler {
namespace {

using tosa::Op;

u55::ElementwiseMode mode_of(Op op) {
  switch (op) {
    case Op::kAdd: return u55::ElementwiseMode::kAdd;
    case Op::kSub: return u55::ElementwiseMode::kSub;
    case Op::kMul: return u55::ElementwiseMode::kMul;
    case Op::kMinimum: return u55::ElementwiseMode::kMin;
    case Op::kMaximum: return u55::ElementwiseMode::kMax;
    default: fail(ErrorKind::kInternal, "{} passed the support check but has no lowering", name_of(op));
  }
}

View broadcast_view(Lowering& lowering, tosa::ValueId value) {
  View view = lowering.view(value);
  for (size_t axis = 0; axis < view.strides.size(); ++axis) {
    if (lowering.graph.type(value).shape[axis] == 1) view.strides[axis] = 0;
  }
  return view;
}

/// One side of a RESCALE as [rows, channels].
View rescale_view(Lowering& lowering, tosa::ValueId value, const tosa::Tensor& zero_point, bool is_unsigned,
                  int64_t channels) {
  View view = lowering.view(value);
  view.strides = {channels, 1};
  view.element.is_signed = !is_unsigned;
  view.element.zero_point =
      is_unsigned ? static_cast<int64_t>(low_bits(zero_point[0], 8 * view.element.bytes)) : zero_point[0];
  return view;
}

/// The input less its zero point, as int32. No published stream gives a pool a 32-bit result, so this adds 0 instead.
View widened(Lowering& lowering, const BoxOperation& operation, tosa::DType dtype) {
  const tosa::TensorType wide{tosa::DType::kInt32, operation.box};
  View result = dense_view(lowering.scratch_buffer(wide.storage_bytes()), wide);
  const View zero{lowering.constant_buffer(tosa::Tensor::filled({dtype, {}}, 0)), {storage_size(dtype)}, {0, 0}};
  tile({operation.box, result, operation.ifm, zero},
       {.code = npu_sim::Code::kElementwise, .elementwise = u55::ElementwiseMode::kAdd}, lowering.program.steps);
  return result;
}

/// A MUL of 32-bit inputs ignores the scale but applies the shift. So the multipliers are the second input, and each
/// run of channels with one shift is an operation.
void rescale_int32(Lowering& lowering, const tosa::Node& node, BoxOperation operation) {
  const tosa::Tensor& multipliers = lowering.constant(node, 1);
  const tosa::Tensor& shifts = lowering.constant(node, 2);
  const tosa::Tensor wide = tosa::Tensor::of({tosa::DType::kInt32, multipliers.shape()}, multipliers.values());
  View factors{lowering.constant_buffer(wide), {4}, {0, 1}};
  Step step{
      .code = npu_sim::Code::kElementwise, .elementwise = u55::ElementwiseMode::kMul, .rounding = rounding_of(node)};
  for (int64_t first = 0, end = 0; first < shifts.size(); first = end) {
    while (end < shifts.size() && shifts[end] == shifts[first]) ++end;
    operation.box[1] = end - first;
    operation.ofm.offset = operation.ifm.offset = factors.offset = first;
    operation.ifm2 = factors;
    step.shift = shifts[first];
    tile(operation, step, lowering.program.steps);
  }
}

/// One 16-bit half of each int32 element, as a signed number.
View half_of(View view, int64_t half) {
  view.element.bytes = 2;
  view.offset = 2 * view.offset + half;
  for (int64_t& stride : view.strides) stride *= 2;
  return view;
}

/// TOSA keeps the low 32 bits of a product, but the NPU's MUL saturates. So the product is built from 16-bit halves,
/// none of whose steps can overflow. With x = high(x) * 2^16 + low(x), where low(x) is signed, it is
/// low(a) * low(b) + (high(a) * low(b) + high(b) * low(a)) * 2^16.
void lower_wrapping_mul(Lowering& lowering, const BoxOperation& product) {
  using enum u55::ElementwiseMode;
  const Shape& box = product.box;
  const tosa::TensorType type{tosa::DType::kInt32, box};
  const auto compute = [&](u55::ElementwiseMode mode, const View& first, const View& second, int64_t shift = 0) {
    View result = dense_view(lowering.scratch_buffer(type.storage_bytes()), type);
    tile({box, result, first, second}, {.code = npu_sim::Code::kElementwise, .elementwise = mode, .shift = shift},
         lowering.program.steps);
    return result;
  };
  const auto low = [](const View& view) { return half_of(view, 0); };
  const View one{lowering.constant_buffer(tosa::Tensor::filled({tosa::DType::kInt32, {}}, 1)), {4}, Shape(box.size())};
  const View& a = product.ifm;
  const View b = product.ifm2.value_or(a);
  // A rounding shift gives just the high part that goes with a signed low one.
  const View high_a = compute(kMul, a, one, 16);
  // Only IFM2 broadcasts for free, so `b` is spread over the box as that.
  const View spread_b = b.strides == product.ofm.strides ? b : compute(kAdd, compute(kSub, high_a, high_a), b);
  const View high_b = compute(kMul, spread_b, one, 16);
  const View first_cross = compute(kMul, low(high_a), low(b));
  const View second_cross = compute(kMul, low(high_b), low(a));
  const View cross = compute(kAdd, low(first_cross), low(second_cross));
  tile({box, product.ofm, low(a), low(b)}, {.code = npu_sim::Code::kElementwise, .elementwise = kMul},
       lowering.program.steps);
  copy(lowering, box, low(compute(kAdd, low(cross), half_of(product.ofm, 1))), half_of(product.ofm, 1));
}

}  // namespace

u55::Rounding rounding_of(const tosa::Node& rescale) {
  return rescale.attributes.rounding_mode == tosa::Rounding::kDouble ? u55::Rounding::kDouble : u55::Rounding::kNatural;
}

void lower_binary(Lowering& lowering, const tosa::Node& node) {
  const tosa::Graph& graph = lowering.graph;
  Step step{.code = npu_sim::Code::kElementwise, .elementwise = mode_of(node.op)};
  if (node.op == Op::kMul) step.shift = lowering.constant(node, 2)[0];
  // Only IFM2 broadcasts for free, so the smaller operand goes there.
  step.swap_operands = graph.type(node.inputs[0]).size() < graph.type(node.inputs[1]).size();
  const size_t larger = step.swap_operands ? 1 : 0;
  const BoxOperation operation{graph.type(node.output()).shape, lowering.view(node.output()),
                               broadcast_view(lowering, node.inputs[larger]),
                               broadcast_view(lowering, node.inputs[1 - larger])};
  if (node.op == Op::kMul && step.shift == 0 && operation.ifm.element.bytes == 4) {
    return lower_wrapping_mul(lowering, operation);
  }
  tile(operation, step, lowering.program.steps);
}

void lower_activation(Lowering& lowering, const tosa::Node& node) {
  Step step;
  if (node.op == Op::kClamp) {
    step.clamp = {node.attributes.min_val.value, node.attributes.max_val.value};
  } else {
    step.table = lowering.buffer(node.inputs[1]);
  }
  tile({lowering.graph.type(node.output()).shape, lowering.view(node.output()), lowering.view(node.inputs[0])}, step,
       lowering.program.steps);
}

void lower_rescale(Lowering& lowering, const tosa::Node& node) {
  const tosa::Attributes& attributes = node.attributes;
  const tosa::Tensor& multipliers = lowering.constant(node, 1);
  const tosa::Tensor& shifts = lowering.constant(node, 2);
  const int64_t channels = multipliers.size();
  const tosa::TensorType& input = lowering.graph.type(node.inputs[0]);
  BoxOperation operation{
      {input.size() / channels, channels},
      rescale_view(lowering, node.output(), lowering.constant(node, 4), attributes.output_unsigned, channels),
      rescale_view(lowering, node.inputs[0], lowering.constant(node, 3), attributes.input_unsigned, channels)};
  if (operation.ofm.element.bytes == 4 && operation.ifm.element.bytes < 4) {
    operation.ifm = widened(lowering, operation, input.dtype);
  }
  if (operation.ifm.element.bytes == 4) return rescale_int32(lowering, node, std::move(operation));

  Step step{.scale = multipliers[0], .shift = shifts[0], .rounding = rounding_of(node)};
  if (channels > 1) {
    Parameters parameters;
    for (int64_t c = 0; c < channels; ++c) {
      parameters.records.push_back({0, static_cast<uint32_t>(multipliers[c]), static_cast<int>(shifts[c])});
    }
    step.parameters = lowering.add_parameters(std::move(parameters));
  }
  tile(operation, step, lowering.program.steps);
}

}  // namespace tosafuzz::compiler
