#include "targets/vela/support.h"

#include <algorithm>
#include <functional>

#include "npu_sim/isa/codes.h"

namespace tosafuzz::targets::vela {
namespace {

using generators::Form;
using generators::Support;
using tosa::DType;
using tosa::Op;

/// The share of graphs that may go outside Vela's support. It is small, since Vela refuses nearly all of them.
constexpr int kPercentOutside = 2;
/// For the U55, Vela makes an operation of each channel of a RESCALE, and needs gigabytes for 65,536 of them.
constexpr int64_t kMostScaledChannels = 1025;

bool u55_has(const Form& form) {
  const DType in = form.row->in;
  const DType out = form.row->out;
  if (in == DType::kBool || out == DType::kBool) return false;
  switch (form.op) {
    case Op::kBitwiseAnd:
    case Op::kBitwiseOr:
    case Op::kBitwiseXor:
    case Op::kBitwiseNot:
    case Op::kSelect:
    case Op::kLogicalRightShift:
    case Op::kIntdiv:
    case Op::kGather:
    case Op::kScatter: return false;
    case Op::kArithmeticRightShift:
    case Op::kLogicalLeftShift: return in == DType::kInt32;
    case Op::kReduceMax:
    case Op::kReduceMin: return in != DType::kInt32;
    case Op::kArgmax:
    case Op::kMatmul:
    case Op::kTransposeConv2d: return in == DType::kInt8;
    case Op::kResize: return in == out;
    default: return true;
  }
}

/// Returns whether a U55 can do the strides. Vela splits larger ones into operations whose sums only the U85 can join.
bool u55_has_strides(const tosa::Node& node, std::span<const int64_t> kernel, const Shape& result) {
  const Shape& strides = node.attributes.stride;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    const bool never_steps = node.op == Op::kConv2d && result[axis + 1] == 1;
    if (strides[axis] > npu_sim::kMaxStride && kernel[axis] > 1 && !never_steps) return false;
  }
  return true;
}

/// Returns whether a U55 can do this RESIZE: only repeated doubling, with half-pixel centres or aligned corners.
bool u55_has_resize(const tosa::Graph& graph, const tosa::Node& node) {
  const tosa::Tensor& scale = graph.constant(node.inputs[1]);
  const tosa::Tensor& offset = graph.constant(node.inputs[2]);
  const Shape& input = graph.type(node.inputs[0]).shape;
  const int64_t factor = scale[0] / scale[1];
  const int64_t first = scale[1] == 2 ? 1 - factor : 0;
  return (factor == 2 || factor == 4 || factor == 8) && scale[1] <= 2 && scale[0] == factor * scale[1] &&
         scale[2] == scale[0] && scale[3] == scale[1] && offset[0] == first && offset[1] == first &&
         input[1] * input[2] > 1;
}

/// Returns false for a node that would take Vela minutes, and be reported as a hang. Vela splits a window with a large
/// stride or non-constant weights into an operation per result and kernel position, which can make thousands.
bool compiles_in_time(const tosa::Graph& graph, const tosa::Node& node) {
  constexpr int64_t kMostParts = 1000;
  const tosa::Family family = info(node.op).family;
  if (family != tosa::Family::kConvolution && family != tosa::Family::kPool) return true;
  const tosa::TensorType& result = graph.type(node.output());
  const int64_t positions = result.size() / result.shape.back();
  const bool has_large_stride = std::ranges::max(node.attributes.stride) > npu_sim::kMaxStride;
  if (family == tosa::Family::kPool || (graph.is_constant(node.inputs[1]) && graph.is_constant(node.inputs[2]))) {
    return !has_large_stride || positions <= kMostParts;
  }
  const tosa::TensorType& weights = graph.type(node.inputs[1]);
  const int64_t parts =
      node.op == Op::kDepthwiseConv2d ? weights.size() : weights.size() / weights.shape.back() / weights.shape[0];
  return parts * result.shape[0] * (has_large_stride ? positions : 1) <= kMostParts;
}

bool u55_compiles_in_time(const tosa::Graph& graph, const tosa::Node& node) {
  return compiles_in_time(graph, node) &&
         (!node.attributes.per_channel || graph.type(node.output()).shape.back() <= kMostScaledChannels);
}

bool u55_takes(const tosa::Graph& graph, const tosa::Node& node) {
  const Shape& input = graph.type(node.inputs[0]).shape;
  const Shape& result = graph.type(node.output()).shape;
  const auto weights = [&] { return std::span(graph.type(node.inputs[1]).shape); };
  const tosa::Attributes& attributes = node.attributes;
  const bool along_depth = attributes.axis + 1 == std::ssize(input);
  const bool one_batch = input.size() <= 3 || element_count(std::span(input).first(input.size() - 3)) == 1;
  switch (node.op) {
    case Op::kArgmax: return along_depth && one_batch && input.back() <= 127;
    case Op::kReverse: return !along_depth || input.size() > 4 || !one_batch;
    case Op::kResize: return u55_has_resize(graph, node);
    case Op::kTransposeConv2d: return attributes.stride[0] == attributes.stride[1] && attributes.stride[0] <= 2;
    case Op::kConv3d: return weights()[1] == 1 && u55_has_strides(node, weights().subspan(1), result);
    case Op::kConv2d: return u55_has_strides(node, weights().subspan(1), result);
    case Op::kDepthwiseConv2d: return u55_has_strides(node, weights(), result);
    case Op::kAvgPool2d:
    case Op::kMaxPool2d: return u55_has_strides(node, attributes.kernel, result);
    default: return true;
  }
}

Support u55_support() {
  Support support{.max_padded_average_kernel = npu_sim::kSubKernel,
                  .constant_weights = {Op::kConv2d, Op::kConv3d, Op::kDepthwiseConv2d, Op::kTransposeConv2d},
                  .stored_int48 = false,
                  .takes = u55_takes,
                  .can_afford = u55_compiles_in_time,
                  .percent_outside = kPercentOutside};
  std::erase_if(support.forms, std::not_fn(u55_has));
  return support;
}

}  // namespace

const Support& support_on(npu_sim::Product product) {
  static const Support u55 = u55_support();
  static const Support u85{.constant_weights = {Op::kConv3d, Op::kTransposeConv2d},
                           .can_afford = compiles_in_time,
                           .percent_outside = kPercentOutside};
  return product == npu_sim::Product::kU85 ? u85 : u55;
}

}  // namespace tosafuzz::targets::vela
