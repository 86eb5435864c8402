#include "generators/mutations.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "tosa/floats.h"
#include "tosa/window.h"

namespace tosafuzz::generators {

TensorType MutationSite::type(size_t operand) const {
  if (operand >= node.inputs.size()) throw Rejected();
  return made.graph.type(node.inputs[operand]);
}

TensorType& MutationSite::result(size_t index) const {
  if (index >= node.outputs.size()) throw Rejected();
  return made.graph.values[node.outputs[index]].type;
}

Shape MutationSite::list(size_t operand) const {
  if (!made.graph.is_constant(node.inputs[operand])) throw Rejected();
  return made.graph.constant(node.inputs[operand]).values();
}

void MutationSite::set(size_t operand, Tensor value) const {
  tosa::Graph& graph = made.graph;
  const std::string number = std::to_string(graph.values.size());
  ValueId& id = node.inputs[operand];
  if (graph.is_constant(id) || value.dtype() == DType::kShape) {
    id = graph.add_constant(std::move(value), "c" + number);
    return;
  }
  graph.inputs.push_back(id = graph.add_value({"x" + number, value.type(), std::nullopt}));
  made.inputs.push_back(std::move(value));
}

void MutationSite::set_list(size_t operand, const Shape& values) const {
  set(operand, Tensor::of({type(operand).dtype, {std::ssize(values)}}, values));
}

void MutationSite::set_type(size_t operand, const TensorType& wanted) const {
  if (wanted.size() > 20000) throw Rejected();
  const tosa::OperandInfo& slot = info(node.op).operand(operand);
  const bool is_zero = slot.is_single || slot.role == tosa::Role::kIndices;
  set(operand, filled_with(wanted, is_zero ? 0 : slot.role == tosa::Role::kShift ? 20 : 1));
}

size_t MutationSite::any_of(size_t count) const {
  if (count == 0) throw Rejected();
  return choices.below(count);
}

namespace {

using tosa::Family;
using tosa::OpInfo;
using tosa::Rule;
using V = const MutationSite&;

template <Op... Ops>
bool is_one_of(const OpInfo& op) {
  return ((op.op == Ops) || ...);
}

template <Family... Families>
bool is_in(const OpInfo& op) {
  return ((op.family == Families) || ...);
}

/// A variable has no operands of its own in a file.
bool has_signature(const OpInfo& op) { return op.family != Family::kControlFlow && op.family != Family::kVariable; }
bool has_results(const OpInfo& op) { return has_signature(op) && op.results > 0; }
bool has_axis(const OpInfo& op) { return std::ranges::count(op.attributes, "axis", &tosa::AttributeField::name) > 0; }
bool has_window(const OpInfo& op) { return is_in<Family::kPool, Family::kConvolution>(op); }
bool has_padding(const OpInfo& op) { return has_window(op) && op.op != Op::kTransposeConv2d; }
bool has_zero_points(const OpInfo& op) {
  return std::ranges::count(op.operands, tosa::Role::kZeroPoint, &tosa::OperandInfo::role) > 0;
}

DType another_type(V v, DType old) {
  using enum DType;
  const DType type = v.choices.one_of({kBool, kInt8, kInt16, kInt32, kInt48, kFp16, kFp32});
  if (type == old || old == kShape) throw Rejected();
  return type;
}

void grow(V v, Shape& shape, size_t axis) {
  if (axis >= shape.size()) throw Rejected();
  shape[axis] += shape[axis] > 2 && v.choices.percent(50) ? -1 : 1;
}

void grow_operand(V v, size_t operand, size_t axis) {
  Shape shape = v.type(operand).shape;
  grow(v, shape, axis);
  v.set_shape(operand, shape);
}

void set_element(V v, tosa::IntList& list, int64_t value) { list[v.any_of(list.size())] = value; }

void change_rank(V v, size_t operand) {
  Shape shape = v.type(operand).shape;
  const tosa::OperandInfo& role = info(v.node.op).operand(operand);
  if (v.type(operand).dtype == DType::kShape) throw Rejected();
  if (role.min_rank == 1 && role.max_rank > 1 && v.node.op != Op::kConcat) {
    shape.clear();
  } else if (!shape.empty() && v.choices.percent(50)) {
    shape.erase(shape.begin());
  } else {
    shape.insert(shape.begin(), 1);
  }
  v.set_shape(operand, shape);
}

template <size_t FromLast>
void set_zero_point(V v) {
  const size_t operand = v.node.inputs.size() - 1 - FromLast;
  v.set(operand, filled_with(v.type(operand), v.choices.one_of<int64_t>({-3, -1, 1, 5})));
}

void set_unsigned_zero_point(V v) {
  const bool of_input = v.choices.percent(50);
  if (v.type(of_input ? 3 : 4).dtype != DType::kInt16) throw Rejected();
  v.a.input_unsigned = of_input;
  v.a.output_unsigned = !of_input;
  v.set_list(3, {of_input ? 100 : 0});
  v.set_list(4, {of_input ? 0 : 100});
}

/// With unit strides, so that the steps still cover the input.
size_t unit_stride_axis(V v) {
  const size_t axis = v.any_of(v.a.stride.size());
  v.a.stride[axis] = 1;
  return axis;
}

void set_pad(V v, int64_t (*value)(const tosa::WindowAxis&)) {
  const size_t axis = unit_stride_axis(v);
  const Shape weight = info(v.node.op).family == Family::kPool ? Shape() : v.type(1).shape;
  v.a.pad[2 * axis + v.any_of(2)] = value(window_of(v.node.op, v.a, v.type(0).shape, weight)[axis]);
}

void mismatch_dimensions(V v) {
  const size_t last = v.type(0).shape.size() - 1;
  switch (v.node.op) {
    case Op::kMatmul: return grow_operand(v, 1, v.any_of(2));
    case Op::kGather: return grow_operand(v, 1, 0);
    case Op::kScatter: return grow_operand(v, 2, v.any_of(3));
    case Op::kFft2d: return grow_operand(v, 1, v.any_of(3));
    case Op::kConcat: return grow_operand(v, v.node.inputs.size() - 1, v.any_of(last + 1));
    default: return grow_operand(v, 0, last);
  }
}

template <size_t Operand, int64_t (*Value)(int64_t old, int64_t whole)>
void change_list(V v) {
  Shape values = v.list(Operand);
  const size_t axis = v.any_of(values.size());
  const bool is_shape_slice = v.node.op == Op::kSliceShape;
  values[axis] = Value(values[axis], v.type(0).shape[is_shape_slice || v.node.op == Op::kPad ? 0 : axis]);
  v.set_list(Operand, values);
}

struct ResizeAxis {
  int64_t input, n, d, offset, border;
};

/// The steps of the changed axis are 1 unless `change` says otherwise, so they cover any distance.
void change_resize(V v, void (*change)(ResizeAxis&)) {
  const size_t i = v.any_of(2);
  Shape input = v.type(0).shape;
  Shape scale = v.list(1);
  Shape offset = v.list(2);
  Shape border = v.list(3);
  ResizeAxis axis{input[i + 1], v.choices.between(1, 3), 1, 0, 0};
  change(axis);
  if (axis.input != input[i + 1]) {
    input = {1, 1, 1, 1};
    input[i + 1] = axis.input;
    v.set_shape(0, input);
    scale = {1, 1, 1, 1};
    offset = border = {0, 0};
  }
  std::tie(scale[2 * i], scale[2 * i + 1], offset[i], border[i]) = std::tie(axis.n, axis.d, axis.offset, axis.border);
  v.set_list(1, scale);
  v.set_list(2, offset);
  v.set_list(3, border);
}

void set_unsigned(V v, bool input, bool output) {
  v.a.input_unsigned = input;
  v.a.output_unsigned = output;
  const bool is_wide = std::max(info(v.type(0).dtype).bits, info(v.result().dtype).bits) > 16;
  if (is_wide == (input && output)) throw Rejected();
  for (const size_t operand : {3, 4}) v.set_list(operand, {0});
}

void set_scale32(V v, bool scale32) {
  v.a.scale32 = scale32;
  v.set_type(1, {scale32 ? DType::kInt32 : DType::kInt16, v.type(1).shape});
}

/// One more input, which nothing reads.
void add_subgraph_input(tosa::Subgraph& inner) {
  auto graph = std::make_shared<tosa::Graph>(*inner.graph);
  graph->inputs.push_back(graph->add_value({"extra", graph->type(graph->inputs.back()), std::nullopt}));
  inner.graph = std::move(graph);
}

void replace_subgraph_output(tosa::Subgraph& inner, std::optional<DType> dtype) {
  auto graph = std::make_shared<tosa::Graph>(*inner.graph);
  TensorType type = graph->type(graph->outputs.back());
  type.dtype = dtype.value_or(type.dtype);
  if (!dtype) type.shape = {type.size() + 1};
  graph->outputs.back() = graph->add_constant(filled_with(type, 0), "wrong");
  inner.graph = std::move(graph);
}

/// Puts the node inside itself, until it is one level too deep.
void nest(V v) {
  const size_t first = v.node.op == Op::kCondIf ? 1 : 0;
  const tosa::Node original = v.node;
  for (int depth = 0; depth < tosa::kLevel8K.max_nesting; ++depth) {
    tosa::Graph wrapper;
    tosa::Node inner = v.node;
    const auto copy = [&](ValueId id) {
      return wrapper.add_value({"v" + std::to_string(wrapper.values.size()), v.made.graph.type(id), std::nullopt});
    };
    for (ValueId& id : std::span(inner.inputs).subspan(first)) wrapper.inputs.push_back(id = copy(id));
    if (first == 1) inner.inputs[0] = wrapper.add_constant(Tensor::filled({DType::kBool, {}}, 0), "never");
    for (ValueId& id : inner.outputs) wrapper.outputs.push_back(id = copy(id));
    wrapper.nodes.push_back(std::move(inner));
    v.a.second_graph.graph = std::make_shared<tosa::Graph>(std::move(wrapper));
  }
  if (first == 1) v.set(0, Tensor::filled(v.type(0), 0));
  for (const tosa::Subgraph& inner : {original.attributes.first_graph, original.attributes.second_graph}) {
    if (all_graphs(*inner.graph).size() > 1) throw Rejected();
  }
}

constexpr auto is_resize = is_one_of<Op::kResize>;
constexpr auto is_rescale = is_one_of<Op::kRescale>;
constexpr auto is_slice = is_one_of<Op::kSlice, Op::kSliceShape>;
constexpr auto is_control_flow = is_in<Family::kControlFlow>;
using R = ResizeAxis&;
using W = const tosa::WindowAxis&;

// clang-format off
constexpr auto kMutations = std::to_array<InvalidMutation>({
    {Rule::kOperandCount, "an input too few", has_signature,
     [](V v) { v.node.inputs.resize(info(v.node.op).least_inputs ? 0 : v.node.inputs.size() - 1); }},
    {Rule::kOperandCount, "an input too many", [](const OpInfo& op) { return has_signature(op) && !op.least_inputs; },
     [](V v) { v.node.inputs.push_back(v.node.inputs.back()); }},
    {Rule::kOperandCount, "an output too many", has_results,
     [](V v) { v.node.outputs.push_back(v.made.graph.add_value({"extra", v.result(), std::nullopt})); }},
    {Rule::kOperandRank, "a wrong rank", [](const OpInfo& op) {
       return has_signature(op) && op.operands[0].min_rank > 0 && op.operands[0].type != tosa::TypeSlot::kShape; },
     [](V v) { change_rank(v, v.node.op == Op::kConcat ? v.node.inputs.size() - 1 : v.any_of(v.node.inputs.size())); }},
    {Rule::kOperandSize, "a list of the wrong length", [](const OpInfo& op) {
       return op.operands.size() > 1 && op.operands.back().is_constant && !is_one_of<Op::kTable, Op::kReshape>(op); },
     [](V v) {
       const size_t operand = 1 + v.any_of(v.node.inputs.size() - 1);
       if (!info(v.node.op).operand(operand).is_constant) throw Rejected();
       Shape values = v.list(operand);
       values.push_back(values.back());
       v.set_list(operand, values); }},
    {Rule::kOperandSize, "an empty shape", is_one_of<Op::kConcatShape>,
     [](V v) { v.node.inputs.push_back(v.node.inputs.back()); v.set_list(0, {}); }},
    {Rule::kTypeRow, "a wrong input type", [](const OpInfo& op) {
       return has_signature(op) && op.operands[0].type != tosa::TypeSlot::kShape; },
     [](V v) {
       const size_t operand = v.any_of(v.node.inputs.size());
       v.set_type(operand, {another_type(v, v.type(operand).dtype), v.type(operand).shape}); }},
    {Rule::kTypeRow, "a wrong output type", [](const OpInfo& op) { return has_results(op) && op.family != Family::kShape; },
     [](V v) { v.result().dtype = another_type(v, v.result().dtype); }},
    {Rule::kTypeRow, "a wrong accumulator type", [](const OpInfo& op) { return has_window(op) && op.op != Op::kMaxPool2d; },
     [](V v) { v.a.acc_type = another_type(v, v.a.acc_type); }},
    {Rule::kOutputShape, "a wrong output size", [](const OpInfo& op) { return has_results(op) || op.op == Op::kWhileLoop; },
     [](V v) {
       Shape& shape = v.result(v.any_of(v.node.outputs.size())).shape;
       grow(v, shape, v.any_of(shape.size())); }},
    {Rule::kOutputShape, "a wrong output rank", [](const OpInfo& op) { return has_results(op) && op.family != Family::kShape; },
     [](V v) { v.result().shape.push_back(1); }},
    {Rule::kDimensionMismatch, "sizes that differ", [](const OpInfo& op) {
       return op.family == Family::kConvolution ||
              is_one_of<Op::kMatmul, Op::kGather, Op::kScatter, Op::kFft2d, Op::kConcat>(op); },
     mismatch_dimensions},
    {Rule::kBroadcast, "sizes that do not broadcast", is_in<Family::kBroadcast, Family::kMul>,
     [](V v) { Shape shape = v.result().shape; grow(v, shape, v.any_of(shape.size())); v.set_shape(1, shape); }},
    {Rule::kBroadcast, "ranks that differ", is_in<Family::kBroadcast, Family::kMul>, [](V v) { change_rank(v, 1); }},
    {Rule::kAxis, "a negative axis", has_axis, [](V v) { v.a.axis = -1; }},
    {Rule::kAxis, "an axis past the last", has_axis, [](V v) { v.a.axis = v.type(0).rank() + (v.choices.percent(30) ? 1 : 0); }},
    {Rule::kZeroPoint, "the first zero point", has_zero_points, set_zero_point<1>},
    {Rule::kZeroPoint, "the second zero point", has_zero_points, set_zero_point<0>},
    {Rule::kZeroPoint, "an unsigned int16 zero point", is_rescale, set_unsigned_zero_point},
    {Rule::kKernel, "a kernel below 1", is_in<Family::kPool>,
     [](V v) { std::ranges::fill(v.a.pad, 0); set_element(v, v.a.kernel, v.choices.between(-1, 0)); }},
    {Rule::kStride, "a stride below 1", has_window, [](V v) { set_element(v, v.a.stride, v.choices.between(-1, 0)); }},
    {Rule::kDilation, "a dilation below 1", [](const OpInfo& op) { return has_padding(op) && op.family != Family::kPool; },
     [](V v) { v.a.dilation[unit_stride_axis(v)] = 0; }},
    {Rule::kPadNegative, "negative padding", has_padding, [](V v) { set_pad(v, [](W) -> int64_t { return -1; }); }},
    {Rule::kPadNegative, "a negative amount", is_one_of<Op::kPad>, change_list<1, [](int64_t, int64_t) -> int64_t { return -1; }>},
    {Rule::kPadExceedsKernel, "padding as wide as the kernel", is_in<Family::kPool>, [](V v) { set_pad(v, [](W w) { return w.kernel; }); }},
    {Rule::kOutPad, "the whole kernel cut off", is_one_of<Op::kTransposeConv2d>, [](V v) { set_pad(v, [](W w) { return -w.kernel; }); }},
    {Rule::kInexactDivision, "steps that miss the edge", has_padding, [](V v) { ++v.a.stride[v.any_of(v.a.stride.size())]; }},
    {Rule::kInexactDivision, "samples that miss the border", is_resize, [](V v) { change_resize(v, [](R r) { r.d = 2; }); }},
    {Rule::kBiasSize, "a wrong number of biases", is_in<Family::kConvolution>, [](V v) { v.set_shape(2, {v.result().shape.back() + 1}); }},
    {Rule::kClampBounds, "bounds in the wrong order", is_one_of<Op::kClamp>, [](V v) { std::swap(v.a.min_val, v.a.max_val); }},
    {Rule::kClampBounds, "a bound of NaN", is_one_of<Op::kClamp>, [](V v) {
       if (!info(v.type(0).dtype).is_float) throw Rejected();
       (v.choices.percent(50) ? v.a.min_val : v.a.max_val).value = to_element(v.type(0).dtype, NAN); }},
    {Rule::kReshapeSize, "another number of elements", is_one_of<Op::kReshape>,
     [](V v) { Shape shape = v.list(1); grow(v, shape, v.any_of(shape.size())); v.set_list(1, shape); }},
    {Rule::kSliceBounds, "a negative start", is_slice, change_list<1, [](int64_t, int64_t) -> int64_t { return -1; }>},
    {Rule::kSliceBounds, "a size below 1", is_slice, change_list<2, [](int64_t old, int64_t) { return -(old % 2); }>},
    {Rule::kSliceBounds, "a part past the end", is_slice, change_list<1, [](int64_t, int64_t whole) { return whole; }>},
    {Rule::kPermutation, "an axis that does not exist", is_one_of<Op::kTranspose>, [](V v) { set_element(v, v.a.perms, std::ssize(v.a.perms)); }},
    {Rule::kPermutation, "a negative axis", is_one_of<Op::kTranspose>, [](V v) { set_element(v, v.a.perms, -1); }},
    {Rule::kPermutation, "an axis twice", is_one_of<Op::kTranspose>, [](V v) { set_element(v, v.a.perms, v.a.perms.front()); }},
    {Rule::kResizeSize, "an image too large", is_resize, [](V v) { change_resize(v, [](R r) { r = {r.n == 1 ? 16384 : 8193, r.n == 1 ? 1 : 2, 1}; }); }},
    {Rule::kResizeScale, "a numerator below 1", is_resize, [](V v) { change_resize(v, [](R r) { r.n = 1 - r.n; }); }},
    {Rule::kResizeScale, "a denominator below 1", is_resize, [](V v) { change_resize(v, [](R r) { r.d = 1 - r.n; }); }},
    {Rule::kResizeScale, "a numerator too large", is_resize, [](V v) { change_resize(v, [](R r) { r.n = r.d = 2049; }); }},
    {Rule::kResizeScale, "a scale too small", is_resize, [](V v) { change_resize(v, [](R r) { r = {33, r.n, 16 * r.n}; }); }},
    {Rule::kResizeOffset, "an offset too low", is_resize, [](V v) { change_resize(v, [](R r) { r.offset = -r.n - 1; }); }},
    {Rule::kResizeOffset, "an offset too high", is_resize, [](V v) { change_resize(v, [](R r) { r = {20, r.n, 1, 16 * r.n}; }); }},
    {Rule::kResizeBorder, "a border too low", is_resize, [](V v) { change_resize(v, [](R r) { r = {20, r.n, 1, 0, -16 * r.n - 1}; }); }},
    {Rule::kResizeBorder, "a border too high", is_resize, [](V v) { change_resize(v, [](R r) { r.border = r.n; }); }},
    {Rule::kRescaleUnsigned, "both sides unsigned", is_rescale, [](V v) { set_unsigned(v, true, true); }},
    {Rule::kRescaleUnsigned, "an unsigned input with a wide side", is_rescale, [](V v) { set_unsigned(v, true, false); }},
    {Rule::kRescaleUnsigned, "an unsigned output with a wide side", is_rescale, [](V v) { set_unsigned(v, false, true); }},
    {Rule::kRescaleInt48, "32-bit scales for int48", is_rescale, [](V v) { set_scale32(v, true); }},
    {Rule::kRescaleRounding, "double rounding with 16-bit scales", is_rescale,
     [](V v) { set_scale32(v, false); v.a.rounding_mode = tosa::Rounding::kDouble; }},
    {Rule::kRescalePerChannel, "channels at rank 0", is_rescale, [](V v) {
       v.a.per_channel = true;
       v.set_shape(0, {});
       for (const size_t operand : {1, 2}) v.set_shape(operand, {1}); }},
    {Rule::kFftSize, "a size that is no power of two", is_in<Family::kFft>, [](V v) {
       Shape shape = v.type(0).shape;
       shape[1 + v.any_of(2)] *= 3;
       for (size_t operand = 0; operand < v.node.inputs.size(); ++operand) v.set_shape(operand, shape); }},
    {Rule::kCondition, "a condition of several elements", is_control_flow,
     [](V v) { v.node.op == Op::kCondIf ? v.set_shape(0, {2}) : replace_subgraph_output(v.a.first_graph, {}); }},
    {Rule::kCondition, "a condition that is no bool", is_one_of<Op::kWhileLoop>, [](V v) { replace_subgraph_output(v.a.first_graph, DType::kInt32); }},
    {Rule::kTypeRow, "a condition that is no bool", is_one_of<Op::kCondIf>, [](V v) { v.set_type(0, {DType::kInt32, {}}); }},
    {Rule::kSubgraphInputs, "other inputs in the first subgraph", is_control_flow, [](V v) { add_subgraph_input(v.a.first_graph); }},
    {Rule::kSubgraphInputs, "other inputs in the second subgraph", is_control_flow, [](V v) { add_subgraph_input(v.a.second_graph); }},
    {Rule::kSubgraphOutputs, "other outputs of the first subgraph", is_one_of<Op::kCondIf>, [](V v) { replace_subgraph_output(v.a.first_graph, {}); }},
    {Rule::kSubgraphOutputs, "other outputs of the second subgraph", is_control_flow, [](V v) { replace_subgraph_output(v.a.second_graph, {}); }},
    {Rule::kNesting, "a level too many", is_control_flow, nest},
    {Rule::kShapeAssertion, "shapes that differ", is_one_of<Op::kAssertEqualShape>, [](V v) { Shape shape = v.list(0); shape.back() += 1; v.set_list(1, shape); }},
});
// clang-format on

}  // namespace

std::span<const InvalidMutation> invalid_mutations() { return kMutations; }

}  // namespace tosafuzz::generators
