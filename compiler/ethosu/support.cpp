#include "compiler/ethosu/support.h"

#include <algorithm>

#include "compiler/ethosu/program.h"
#include "tosa/verifier.h"
#include "tosa/window.h"

namespace tosafuzz::compiler {
namespace {

using tosa::DType;
using tosa::Op;

/// Why something cannot be compiled, in words that hold no particular value. Empty if it can.
using Reason = std::string_view;

// The limits that Vela keeps to.
constexpr int64_t kMaxKernelHeight = 64;
constexpr int64_t kMaxKernelArea = 4096;
constexpr int64_t kMaxPoolKernel = 256;

bool is_storable(DType dtype) { return dtype == DType::kInt8 || dtype == DType::kInt16 || dtype == DType::kInt32; }

Reason window_reason(const tosa::Graph& graph, const tosa::Node& node, std::span<const tosa::WindowAxis> axes) {
  const Shape& input = graph.type(node.inputs[0]).shape;
  const Shape& output = graph.type(node.output()).shape;
  for (size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].stride > npu_sim::kMaxStride && output[i + 1] > 1) return "a stride above 3";
    if (axes[i].input + axes[i].pad_before + axes[i].pad_after > kMaxExtent) return "a height or width above 65536";
  }
  return std::max(input[3], output[3]) > kMaxExtent ? "more than 65536 channels" : "";
}

Reason pool_reason(const tosa::Graph& graph, const tosa::Node& node) {
  const auto axes = window_of(node.op, node.attributes, graph.type(node.inputs[0]).shape, {});
  const int64_t kernel = std::ranges::max(node.attributes.kernel);
  const int64_t pad = std::ranges::max(node.attributes.pad);
  if (kernel > kMaxPoolKernel) return "a pooling kernel above 256";
  if (pad > kMaxPad) return "padding above 127";
  if (node.op == Op::kAvgPool2d && pad > 0 && kernel > kMaxPaddedAverageKernel) return "a padded average beyond 8x8";
  return window_reason(graph, node, axes);
}

/// Whether the worst int16 input keeps every channel's sum within the 40-bit accumulator.
bool sums_fit_40_bits(const tosa::Graph& graph, const tosa::Node& node) {
  const int64_t terms = graph.type(node.inputs[1]).size() / graph.type(node.output()).shape[3];
  const auto [least, most] = range_of(graph.constant(node.inputs[1]));
  const int64_t zero_point = graph.constant(node.inputs[4])[0];
  return fits_signed(Int128{terms} * std::max(zero_point - least, most - zero_point) * 32768, 40);
}

Reason convolution_reason(const tosa::Graph& graph, const tosa::Node& node, bool is_rescaled) {
  if (!graph.is_constant(node.inputs[1]) || !graph.is_constant(node.inputs[2])) {
    return "weights or biases that are not constant";
  }
  const Shape& input = graph.type(node.inputs[0]).shape;
  const Shape& weight = graph.type(node.inputs[1]).shape;
  const auto axes = window_of(node.op, node.attributes, input, weight);
  if (axes[0].extent() > kMaxKernelHeight || axes[0].extent() * axes[1].extent() > kMaxKernelArea) {
    return "a dilated kernel higher than 64 or larger than 4096";
  }
  const int64_t channels = graph.type(node.output()).shape[3];
  int64_t depth = input[3];
  if (node.op == Op::kDepthwiseConv2d) depth = weight[3] == 1 ? 1 : std::min(depth, kMultiplierGroup);
  if (element_count(Shape{channels, axes[0].extent(), axes[1].extent(), depth}) > kMaxWeights) {
    return "more than 2^24 weights, with the zeros of a dilation or a depth multiplier";
  }
  if (graph.type(node.output()).dtype == DType::kInt48) {
    if (!is_rescaled) return "an int48 result that is not used by one RESCALE alone";
    const auto [least, most] = range_of(graph.constant(node.inputs[2]));
    if (!fits_signed(least, 40) || !fits_signed(most, 40)) return "a bias beyond 40 bits";
    if (!sums_fit_40_bits(graph, node)) return "sums that may exceed 40 bits";
  }
  return window_reason(graph, node, axes);
}

Reason rescale_reason(const tosa::Graph& graph, const tosa::Node& node) {
  if (graph.type(node.inputs[0]).dtype == DType::kInt48 && !node.fused) {
    return "an int48 input that is not a convolution's result";
  }
  return graph.type(node.inputs[1]).size() > kMaxExtent ? "more than 65536 channels" : "";
}

Reason node_reason(const tosa::Graph& graph, const tosa::Node& node, bool has_fused_user) {
  const tosa::OpInfo& op = info(node.op);
  if (!takes(node.op, *type_row_of(graph, node))) {
    const bool other_types =
        std::ranges::any_of(op.rows, [&](const tosa::TypeRow& row) { return takes(node.op, row); });
    return other_types ? "a type that the compiler does not take" : "an operator that the compiler does not take";
  }
  if (!is_simple(graph, node)) return "a compile-time operand that is not a constant";
  switch (op.family) {
    case tosa::Family::kPool: return pool_reason(graph, node);
    case tosa::Family::kConvolution: return convolution_reason(graph, node, has_fused_user);
    case tosa::Family::kRescale: return rescale_reason(graph, node);
    default: return {};
  }
}

}  // namespace

bool takes(Op op, const tosa::TypeRow& row) {
  if (info(row.in).is_float) return false;
  switch (op) {
    case Op::kConv2d:
    case Op::kDepthwiseConv2d:
    case Op::kAvgPool2d:
    case Op::kMaxPool2d:
    case Op::kRescale:
    case Op::kClamp:
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
    case Op::kMinimum:
    case Op::kMaximum: return true;
    case Op::kTable: return row.in == DType::kInt8;
    case Op::kIdentity:
    case Op::kReshape:
    case Op::kSlice:
    case Op::kConcat:
    case Op::kPad: return is_storable(row.in);
    default: return false;
  }
}

bool takes_node(const tosa::Graph& graph, const tosa::Node& node) {
  tosa::Node fused = node;
  fused.fused = true;
  return node_reason(graph, fused, /*has_fused_user=*/true).empty();
}

Result<void> check_support(const tosa::Graph& graph) {
  constexpr int kMostListed = 8;
  Reason first;
  std::string listed;
  int count = 0;
  const auto refuse = [&](const std::string& what, Reason reason) {
    if (count++ == 0) first = reason;
    if (count <= kMostListed) listed += fmt::format("{}{}: {}", count == 1 ? "" : "; ", what, reason);
  };

  const std::vector<const tosa::Node*> fused_user = fused_users(graph);
  for (const tosa::Node& node : graph.nodes) {
    const Reason reason = node_reason(graph, node, !node.outputs.empty() && fused_user[node.output()] != nullptr);
    if (!reason.empty()) refuse(describe(graph, node), reason);
  }
  for (const auto* ends : {&graph.inputs, &graph.outputs}) {
    for (const tosa::ValueId id : *ends) {
      if (is_storable(graph.type(id).dtype)) continue;
      refuse("%" + graph.values[id].name, "a graph input or output that is not i8, i16 or i32");
    }
  }
  if (count == 0) return {};
  if (count > kMostListed) listed += fmt::format("; and {} more", count - kMostListed);
  return std::unexpected(Error({ErrorKind::kUnsupported, first}, "cannot compile " + listed));
}

}  // namespace tosafuzz::compiler
