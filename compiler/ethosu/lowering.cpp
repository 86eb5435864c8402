#include "compiler/ethosu/lowering.h"

#include <set>

namespace tosafuzz::compiler {
namespace {

using tosa::Family;
using tosa::Op;

/// An output must lie in the scratch region, in a buffer that no input or other output has.
BufferId output_buffer(Lowering& lowering, tosa::ValueId value, std::set<BufferId>& taken) {
  const Program& program = lowering.program;
  const BufferId buffer = lowering.buffer(value);
  if (!program.buffers[buffer].is_constant && taken.insert(buffer).second) return buffer;
  const tosa::TensorType& type = lowering.graph.type(value);
  const BufferId own = lowering.scratch_buffer(type.storage_bytes());
  copy(lowering, type.shape, lowering.view(value), dense_view(own, type));
  return own;
}

}  // namespace

BufferId Lowering::scratch_buffer(int64_t size) {
  program.buffers.push_back({size});
  return static_cast<BufferId>(program.buffers.size() - 1);
}

BufferId Lowering::constant_buffer(const tosa::Tensor& tensor) {
  program.buffers.push_back({std::ssize(tensor.bytes()), true, program.add_constant_bytes(tensor.bytes())});
  return static_cast<BufferId>(program.buffers.size() - 1);
}

BufferId Lowering::buffer(tosa::ValueId value) {
  if (buffers_[value] == kNoBuffer) {
    buffers_[value] = graph.is_constant(value) ? constant_buffer(graph.constant(value))
                                               : scratch_buffer(graph.type(value).storage_bytes());
  }
  return buffers_[value];
}

View Lowering::view(tosa::ValueId value) { return dense_view(buffer(value), graph.type(value)); }

int Lowering::add_parameters(Parameters parameters) {
  program.parameters.push_back(std::move(parameters));
  return static_cast<int>(program.parameters.size() - 1);
}

View dense_view(BufferId buffer, const tosa::TensorType& type) {
  return {buffer, {storage_size(type.dtype)}, strides_of(type.shape)};
}

std::vector<const tosa::Node*> fused_users(const tosa::Graph& graph) {
  const std::vector<int> producer = producers(graph);
  std::vector<const tosa::Node*> users(graph.values.size());
  for (const tosa::Node& node : graph.nodes) {
    if (!node.fused) continue;
    const tosa::Node& before = graph.nodes[producer[node.inputs[0]]];
    if ((node.op == Op::kRescale && info(before.op).family == Family::kConvolution) ||
        (node.op == Op::kClamp && before.op == Op::kRescale && users[before.inputs[0]] == &before)) {
      users[node.inputs[0]] = &node;
    }
  }
  return users;
}

Program lower(const tosa::Graph& graph) {
  Lowering lowering(graph);
  lowering.program.steps.reserve(2 * graph.nodes.size());
  for (const tosa::ValueId input : graph.inputs) lowering.program.inputs.push_back(lowering.buffer(input));
  const std::vector<const tosa::Node*> fused_user = fused_users(graph);
  for (const tosa::Node& node : graph.nodes) {
    if (fused_user[node.inputs[0]] == &node) continue;  // It went with its convolution.
    switch (info(node.op).family) {
      case Family::kConvolution: {
        const tosa::Node* rescale = fused_user[node.output()];
        lower_convolution(lowering, node, rescale, rescale != nullptr ? fused_user[rescale->output()] : nullptr);
        break;
      }
      case Family::kPool: lower_pool(lowering, node); break;
      case Family::kBroadcast:
      case Family::kMul: lower_binary(lowering, node); break;
      case Family::kClamp:
      case Family::kTable: lower_activation(lowering, node); break;
      case Family::kRescale: lower_rescale(lowering, node); break;
      default: lower_layout(lowering, node); break;
    }
  }
  std::set<BufferId> taken(lowering.program.inputs.begin(), lowering.program.inputs.end());
  for (const tosa::ValueId output : graph.outputs) {
    const BufferId buffer = output_buffer(lowering, output, taken);
    lowering.program.outputs.push_back(buffer);
  }
  return std::move(lowering.program);
}

}  // namespace tosafuzz::compiler
