#include "tosa/shape_operators.h"

#include <algorithm>
#include <bit>

#include "tosa/rules.h"

namespace tosafuzz::tosa {
namespace {

int64_t at_least(int64_t value, int64_t least) {
  if (value < least) broken(Rule::kShapeDomain, "an operand holds {}, but must be at least {}", value, least);
  return value;
}

int floor_log2(uint64_t value) { return static_cast<int>(std::bit_width(value)) - 1; }

Int128 shape_element(Op op, int64_t a, int64_t b, const Level& level) {
  switch (op) {
    case Op::kAddShape: return Int128{a} + b;
    case Op::kSubShape: return Int128{a} - b;
    case Op::kMulShape: return Int128{a} * b;
    case Op::kMaxShape: return std::max(a, b);
    case Op::kMinShape: return std::min(a, b);
    case Op::kModShape: return at_least(a, 0) % at_least(b, 1);
    case Op::kDivFloorShape: return at_least(a, 0) / at_least(b, 1);
    case Op::kDivCeilShape: return (Int128{at_least(a, 0)} + b - 1) / at_least(b, 1);
    case Op::kDivShape:
      if (b == 0) broken(Rule::kDivideByZero, "{} is divided by 0", a);
      return Int128{a} / b;
    case Op::kExp2Shape: return Int128{1} << std::min<int64_t>(at_least(a, 0), level.max_log2_size);
    case Op::kLog2FloorShape: return floor_log2(at_least(a, 1));
    case Op::kLog2CeilShape: return floor_log2(at_least(a, 1) - 1) + 1;
    default: fail(ErrorKind::kInternal, "{} is not an elementwise shape operator", name_of(op));
  }
}

Shape shape_values(const Graph& graph, const Node& node, Operands operands, const Level& level) {
  if (node.op == Op::kDim) return {graph.type(node.inputs[0]).shape[node.attributes.axis]};
  Shape values;
  const Tensor& first = *operands.front();
  if (node.op == Op::kConcatShape) {
    for (const Tensor* part : operands) std::ranges::copy(part->values(), std::back_inserter(values));
  } else if (node.op == Op::kSliceShape) {
    const int64_t* start = first.data<int64_t>() + (*operands[1])[0];
    values.assign(start, start + (*operands[2])[0]);
  } else {
    for (int64_t i = 0; i < first.size(); ++i) {
      const Int128 value = shape_element(node.op, first[i], (*operands.back())[i], level);
      if (!fits_signed(value, level.max_log2_size + 1)) {
        broken(Rule::kOverflow, "element {} does not fit the level's {} bits", i, level.max_log2_size + 1);
      }
      values.push_back(static_cast<int64_t>(value));
    }
  }
  return values;
}

}  // namespace

std::optional<Tensor> evaluate_shape_operator(const Graph& graph, const Node& node, Operands operands,
                                              const Level& level) {
  if (node.outputs.empty() || (node.op != Op::kDim && std::ranges::count(operands, nullptr) > 0)) return std::nullopt;
  const Shape values = shape_values(graph, node, operands, level);
  if (node.op == Op::kDim && values[0] < 0) return std::nullopt;  // It is still open.
  return Tensor::of({DType::kShape, {std::ssize(values)}}, values);
}

const Tensor* StaticValues::find(ValueId id) const {
  const std::optional<Tensor>& known =
      graph_.is_constant(id) || id >= std::ssize(shapes_) ? graph_.values[id].constant : shapes_[id];
  return known ? &*known : nullptr;
}

Operands StaticValues::operands_of(const Node& node) {
  operands_.clear();
  for (const ValueId id : node.inputs) operands_.push_back(find(id));
  return operands_;
}

void StaticValues::pass(const Node& node, const Level& level) {
  if (info(node.op).family != Family::kShape) return;
  std::optional<Tensor> result = evaluate_shape_operator(graph_, node, operands_of(node), level);
  if (!result) return;
  shapes_.resize(graph_.values.size());
  shapes_[node.output()] = std::move(result);
}

}  // namespace tosafuzz::tosa
