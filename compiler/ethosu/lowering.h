#pragma once

#include "compiler/ethosu/program.h"
#include "compiler/ethosu/tiling.h"

namespace tosafuzz::compiler {

/// The program under construction, and the buffer of each value.
class Lowering {
 public:
  explicit Lowering(const tosa::Graph& source) : graph(source), buffers_(source.values.size(), kNoBuffer) {}

  const tosa::Tensor& constant(const tosa::Node& node, size_t operand) const {
    return graph.constant(node.inputs[operand]);
  }

  BufferId scratch_buffer(int64_t size);
  BufferId constant_buffer(const tosa::Tensor& tensor);
  /// Makes the value's buffer when it is first asked for.
  BufferId buffer(tosa::ValueId value);
  /// Lets `value` live in the buffer of `other`.
  void alias(tosa::ValueId value, tosa::ValueId other) { buffers_[value] = buffer(other); }
  /// The whole value: signed, with zero point 0.
  View view(tosa::ValueId value);
  int add_parameters(Parameters parameters);

  const tosa::Graph& graph;
  Program program;

 private:
  static constexpr BufferId kNoBuffer = -1;
  std::vector<BufferId> buffers_;
};

View dense_view(BufferId buffer, const tosa::TensorType& type);

// lower_layout.cpp
void copy(Lowering& lowering, const Shape& box, View from, View to);
/// Writes `value` into a dense buffer, with `padding` (before and after, for each axis) of `fill` around it.
void pad(Lowering& lowering, tosa::ValueId value, const Shape& padding, int64_t fill, const View& to);
void lower_layout(Lowering& lowering, const tosa::Node& node);

// lower_elementwise.cpp
void lower_binary(Lowering& lowering, const tosa::Node& node);
void lower_activation(Lowering& lowering, const tosa::Node& node);
void lower_rescale(Lowering& lowering, const tosa::Node& node);
u55::Rounding rounding_of(const tosa::Node& rescale);

// lower_windows.cpp. `rescale` and `clamp` are the fused nodes, or null.
void lower_convolution(Lowering& lowering, const tosa::Node& node, const tosa::Node* rescale, const tosa::Node* clamp);
void lower_pool(Lowering& lowering, const tosa::Node& node);

}  // namespace tosafuzz::compiler
