// Before:  %p = PAD(%x, shape[8]=[0,0,1,1,2,2,0,0], zp)   %y = CONV2D(%p, w, b, zp, ...) {pad=[0,0,0,0]}
// After:   %p = PAD(%x, ...)                              %y = CONV2D(%x, w, b, zp, ...) {pad=[1,1,2,2]}
//
// A convolution's own padding counts as its input zero point, so this is exact only for that pad value, and only on
// the spatial axes. The PAD stays for its other users, or for remove-dead. Pools are left alone: AVG_POOL2D does not
// count its own padding in the divisor.

#include "compiler/optimiser/optimiser.h"

namespace tosafuzz::compiler {
namespace {

using tosa::Op;

bool fold(const tosa::Graph& graph, const tosa::Node& pad, tosa::Node& convolution) {
  if (pad.op != Op::kPad || !is_simple(graph, pad) || !is_simple(graph, convolution)) return false;
  const tosa::Tensor& value = graph.constant(pad.inputs[2]);
  // A float's padding, times an infinite weight, gives NaN. The convolution's own does not.
  if (info(value.dtype()).is_float || value != graph.constant(convolution.inputs[3])) return false;
  const tosa::Tensor& padding = graph.constant(pad.inputs[1]);
  const int64_t last = padding.size() - 1;
  if (padding[0] != 0 || padding[1] != 0 || padding[last - 1] != 0 || padding[last] != 0) return false;

  tosa::IntList merged = convolution.attributes.pad;
  for (int64_t i = 0; i < std::ssize(merged); ++i) {
    merged[i] += padding[i + 2];
    if (merged[i] > tosa::kLevel8K.max_kernel) return false;
  }
  convolution.attributes.pad = std::move(merged);
  convolution.inputs[0] = pad.inputs[0];
  return true;
}

}  // namespace

void fold_pad(tosa::Graph& graph) {
  const std::vector<int> producer = producers(graph);
  for (tosa::Node& node : graph.nodes) {
    if (node.op != Op::kConv2d && node.op != Op::kConv3d && node.op != Op::kDepthwiseConv2d) continue;
    while (producer[node.inputs[0]] >= 0 && fold(graph, graph.nodes[producer[node.inputs[0]]], node)) {
    }
  }
}

}  // namespace tosafuzz::compiler
