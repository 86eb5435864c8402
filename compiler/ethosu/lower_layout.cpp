// RESHAPE shares its input's buffer. SLICE, CONCAT and PAD are copies, and a copy is a 1x1 average pool.

#include "compiler/ethosu/lowering.h"

namespace tosafuzz::compiler {
namespace {

/// Pools take no 32-bit input, so every type is moved as bytes, which become one more axis.
void as_bytes(View& view) {
  const int64_t bytes = view.element.bytes;
  for (int64_t& stride : view.strides) stride *= bytes;
  view.strides.push_back(1);
  view.offset *= bytes;
  view.element = {};
}

void slice(Lowering& lowering, const tosa::Node& node) {
  View from = lowering.view(node.inputs[0]);
  const tosa::Tensor& start = lowering.constant(node, 1);
  for (int64_t axis = 0; axis < start.size(); ++axis) from.offset += start[axis] * from.strides[axis];
  copy(lowering, lowering.graph.type(node.output()).shape, from, lowering.view(node.output()));
}

void concat(Lowering& lowering, const tosa::Node& node) {
  const int32_t axis = node.attributes.axis;
  View to = lowering.view(node.output());
  for (const tosa::ValueId input : node.inputs) {
    const Shape& shape = lowering.graph.type(input).shape;
    copy(lowering, shape, lowering.view(input), to);
    to.offset += shape[axis] * to.strides[axis];
  }
}

}  // namespace

void copy(Lowering& lowering, const Shape& box, View from, View to) {
  Shape bytes = box;
  bytes.push_back(from.element.bytes);
  as_bytes(from);
  as_bytes(to);
  tile({std::move(bytes), std::move(to), std::move(from)}, Step{}, lowering.program.steps);
}

void pad(Lowering& lowering, tosa::ValueId value, const Shape& padding, int64_t fill, const View& to) {
  const tosa::TensorType& type = lowering.graph.type(value);
  Shape box = type.shape;
  for (size_t axis = 0; axis < box.size(); ++axis) box[axis] += padding[2 * axis] + padding[2 * axis + 1];

  // Peel the two borders off each axis in turn. What remains is the input's place.
  View rest = to;
  for (size_t axis = 0; axis < box.size(); ++axis) {
    const int64_t before = padding[2 * axis];
    for (const auto& [first, size] :
         {std::pair(int64_t{0}, before), std::pair(before + type.shape[axis], padding[2 * axis + 1])}) {
      if (size == 0) continue;
      box[axis] = size;
      const tosa::Tensor border = tosa::Tensor::filled({type.dtype, box}, fill);
      View place = rest;
      place.offset += first * rest.strides[axis];
      copy(lowering, box, dense_view(lowering.constant_buffer(border), border.type()), place);
    }
    box[axis] = type.shape[axis];
    rest.offset += before * rest.strides[axis];
  }
  copy(lowering, box, lowering.view(value), rest);
}

void lower_layout(Lowering& lowering, const tosa::Node& node) {
  switch (node.op) {
    case tosa::Op::kIdentity:
    case tosa::Op::kReshape: return lowering.alias(node.output(), node.inputs[0]);
    case tosa::Op::kSlice: return slice(lowering, node);
    case tosa::Op::kConcat: return concat(lowering, node);
    case tosa::Op::kPad:
      return pad(lowering, node.inputs[0], lowering.constant(node, 1).values(), lowering.constant(node, 2)[0],
                 lowering.view(node.output()));
    default: fail(ErrorKind::kInternal, "{} passed the support check but has no lowering", name_of(node.op));
  }
}

}  // namespace tosafuzz::compiler
