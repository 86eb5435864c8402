#include "triage/graphs/properties.h"

#include <algorithm>
#include <array>

#include "generators/data.h"
#include "tosa/window.h"
#include "triage/graphs/refit.h"

namespace tosafuzz::triage {
namespace {

using tosa::DType;
using tosa::Family;
using tosa::Graph;
using tosa::Node;
using tosa::Op;
using tosa::Tensor;
using tosa::ValueId;

constexpr int64_t kLongAxis = 256;

bool is(const Node& node, Family family) { return info(node.op).family == family; }
bool converts(const Node& node) { return node.op == Op::kRescale || node.op == Op::kCast; }
bool has_window(const Node& node) { return is(node, Family::kPool) || is(node, Family::kConvolution); }
int integer_bits(DType dtype) { return info(dtype).is_float ? 0 : info(dtype).bits; }
int input_bits(const Graph& graph, const Node& node) { return integer_bits(graph.type(main_operand(node)).dtype); }
int output_bits(const Graph& graph, const Node& node) { return integer_bits(graph.type(node.output()).dtype); }
bool is_zero(const Tensor& tensor) { return range_of(tensor).min == 0 && range_of(tensor).max == 0; }

template <class Test>
bool any_operand(const Node& node, const Test& test) {
  for (size_t k = 0; k < node.inputs.size(); ++k) {
    if (test(k, info(node.op).operand(k))) return true;
  }
  return false;
}

bool is_also_output(const Graph& graph, const Node& node) {
  return graph.is_output(node.output()) && use_counts(graph)[node.output()] > 1;
}

void stop_being_output(Edit& e) { std::erase(e.draft.graph.outputs, e.node().output()); }

bool is_weights(const Node& node, size_t k) {
  const tosa::Role role = info(node.op).operand(k).role;
  return role == tosa::Role::kWeights || role == tosa::Role::kBias;
}

bool is_constant_data(const Graph& graph, const Node& node, size_t k) {
  return graph.is_constant(node.inputs[k]) && !info(node.op).operand(k).is_constant && !is_weights(node, k);
}

bool has_constant_data(const Graph& graph, const Node& node) {
  return any_operand(node, [&](size_t k, const auto&) { return is_constant_data(graph, node, k); });
}

void make_data_inputs(Edit& e) {
  for (size_t k = 0; k < e.node().inputs.size(); ++k) {
    if (!is_constant_data(e.draft.graph, e.node(), k)) continue;
    e.node().inputs[k] = e.draft.add_input(e.operand(k), e.node().inputs[k]);
  }
}

bool has_dynamic_weights(const Graph& graph, const Node& node) {
  return any_operand(node,
                     [&](size_t k, const auto&) { return is_weights(node, k) && !graph.is_constant(node.inputs[k]); });
}

void make_weights_constant(Edit& e) {
  for (const size_t k : {1, 2}) e.set_operand(k, e.operand(k));
}

bool repeats(const Node& node, size_t k) {
  return std::count(node.inputs.begin(), node.inputs.begin() + k, node.inputs[k]) > 0;
}

bool repeats_operand(const Graph& /*graph*/, const Node& node) {
  return any_operand(node, [&](size_t k, const auto&) { return k < data_operands(node) && repeats(node, k); });
}

void separate_operands(Edit& e) {
  for (size_t k = 1; k < data_operands(e.node()); ++k) {
    if (repeats(e.node(), k)) e.node().inputs[k] = e.draft.add_input(e.operand(k), e.node().inputs[k]);
  }
}

bool broadcasts(const Graph& graph, const Node& node) {
  return (is(node, Family::kBroadcast) || is(node, Family::kMul)) && any_operand(node, [&](size_t k, const auto&) {
           return k < data_operands(node) && graph.type(node.inputs[k]).shape != graph.type(node.output()).shape;
         });
}

/// Expands the inputs and constants to the shape of a computed operand, which cannot change, or else of the result.
void stop_broadcasting(Edit& e) {
  const auto data = std::span(e.node().inputs).first(data_operands(e.node()));
  const auto computed = std::ranges::find_if(data, [&](ValueId id) { return !e.draft.is_source(id); });
  const Shape shape = e.draft.graph.type(computed != data.end() ? *computed : e.node().output()).shape;
  for (const ValueId id : data) {
    if (e.draft.is_source(id)) e.draft.set(id, resized(e.draft.values[id], {e.draft.graph.type(id).dtype, shape}));
  }
}

bool has_zero_point(const Graph& graph, const Node& node) {
  return any_operand(node, [&](size_t k, const tosa::OperandInfo& operand) {
    return operand.role == tosa::Role::kZeroPoint && !is_zero(graph.constant(node.inputs[k]));
  });
}

void clear_zero_points(Edit& e) {
  for (size_t k = 0; k < e.node().inputs.size(); ++k) {
    if (info(e.node().op).operand(k).role != tosa::Role::kZeroPoint) continue;
    e.set_operand(k, Tensor::filled(e.operand(k).type(), 0));
  }
}

void scale_all_alike(Edit& e) {
  e.node().attributes.per_channel = false;
  for (const size_t k : {1, 2}) {
    const Tensor all = e.operand(k);
    e.set_operand(k, Tensor::filled({all.dtype(), {1}}, all[e.channel % all.size()]));
  }
}

void make_signed(Edit& e) {
  e.node().attributes.input_unsigned = e.node().attributes.output_unsigned = false;
  clear_zero_points(e);
}

template <size_t K, int64_t Value>
void fill_operand(Edit& e) {
  e.set_operand(K, Tensor::filled(e.operand(K).type(), Value));
}

template <DType Type>
void set_input_type(Edit& e) {
  e.retype(main_operand(e.node()), Type);
}

template <DType Type>
void set_output_type(Edit& e) {
  e.retype(e.node().output(), Type);
}

/// Narrows the input to int16. A CAST must change the type, so a CAST to int16 also has its result narrowed to int8.
void narrow_cast_from_int32(Edit& e) {
  if (e.node().op == Op::kCast && output_bits(e.draft.graph, e.node()) == 16) set_output_type<DType::kInt8>(e);
  set_input_type<DType::kInt16>(e);
}

void narrow_cast_to_int32(Edit& e) {
  if (e.node().op == Op::kCast && input_bits(e.draft.graph, e.node()) == 16) set_input_type<DType::kInt8>(e);
  set_output_type<DType::kInt16>(e);
}

void make_widening(Edit& e) {
  set_input_type<DType::kInt8>(e);
  set_output_type<DType::kInt16>(e);
}

std::vector<tosa::WindowAxis> window(const Graph& graph, const Node& node) {
  if (!has_window(node)) return {};
  const Shape weight = is(node, Family::kPool) ? Shape() : graph.type(node.inputs[1]).shape;
  return window_of(node.op, node.attributes, graph.type(node.inputs[0]).shape, weight);
}

template <int64_t tosa::WindowAxis::* Member, int64_t Most>
bool exceeds(const Graph& graph, const Node& node) {
  return std::ranges::any_of(window(graph, node), [](const tosa::WindowAxis& axis) { return axis.*Member > Most; });
}

template <tosa::IntList tosa::Attributes::* Member, int64_t Most>
void limit(Edit& e) {
  for (int64_t& value : e.node().attributes.*Member) value = std::clamp<int64_t>(value, 0, Most);
}

template <int64_t Most>
void limit_kernel(Edit& e) {
  tosa::Attributes& a = e.node().attributes;
  for (int64_t& pad : a.pad) pad = std::clamp(pad, 1 - Most, Most - 1);
  if (is(e.node(), Family::kPool)) return limit<&tosa::Attributes::kernel, Most>(e);
  const ValueId id = e.node().inputs[1];
  tosa::TensorType type = e.draft.graph.type(id);
  const size_t first = e.node().op == Op::kDepthwiseConv2d ? 0 : 1;
  for (int64_t& size : std::span(type.shape).subspan(first, a.stride.size())) size = std::min(size, Most);
  if (e.draft.is_source(id)) e.draft.set(id, resized(e.draft.values[id], type));
}

void drop_depth_multiplier(Edit& e) {
  const ValueId id = e.node().inputs[1];
  tosa::TensorType type = e.draft.graph.type(id);
  type.shape[3] = 1;
  if (e.draft.is_source(id)) e.draft.set(id, resized(e.draft.values[id], type));
}

/// The axes before height, width and channels.
std::span<int64_t> batch_axes(Shape& shape) { return std::span(shape).first(std::max<size_t>(shape.size(), 3) - 3); }

Shape single_batch(Shape shape) {
  std::ranges::fill(batch_axes(shape), 1);
  return shape;
}

Shape at_most_rank_4(Shape shape) { return {shape.end() - std::min<int64_t>(std::ssize(shape), 4), shape.end()}; }

Shape short_axes(Shape shape) {
  for (int64_t& size : shape) size = std::min(size, kLongAxis);
  return shape;
}

template <Shape (*Change)(Shape)>
constexpr Property shape_property(std::string_view name) {
  return {name,
          [](const Graph& graph, const Node& node) {
            const Shape& shape = graph.type(main_operand(node)).shape;
            return Change(shape) != shape;
          },
          [](Edit& e) {
            for (size_t k = 0; k < data_operands(e.node()); ++k) e.reshape(e.node().inputs[k], Change);
          }};
}

template <bool tosa::Attributes::* Flag, Op Of, bool Value>
constexpr Property flag_property(std::string_view name) {
  return {name, [](const Graph&, const Node& node) { return node.op == Of && node.attributes.*Flag == Value; },
          [](Edit& e) { e.node().attributes.*Flag = !Value; }};
}

/// The property of working on one of the float `Types`. Removing it changes the input to FP32.
template <DType... Types>
constexpr Property float_property(std::string_view name) {
  return {name,
          [](const Graph& graph, const Node& node) { return ((graph.type(main_operand(node)).dtype == Types) || ...); },
          set_input_type<DType::kFp32>};
}

using A = tosa::Attributes;
using W = tosa::WindowAxis;
using G = const Graph&;
using N = const Node&;

// Names are stored in findings, so a property may be added but not renamed or taken away.
// clang-format off
constexpr auto kProperties = std::to_array<Property>({
    {"also-output", is_also_output, stop_being_output},
    {"bool-also-output", [](G g, N n) { return g.type(n.output()).dtype == DType::kBool && is_also_output(g, n); },
     stop_being_output, "also-output"},
    {"constant-operand", has_constant_data, make_data_inputs},
    {"dynamic-weights", has_dynamic_weights, make_weights_constant},
    {"same-operand", repeats_operand, separate_operands},
    {"broadcast", broadcasts, stop_broadcasting},
    {"narrowing", [](G g, N n) { return n.op == Op::kCast && output_bits(g, n) > 0 && output_bits(g, n) < input_bits(g, n); },
     make_widening},
    {"bool", [](G g, N n) { return g.type(main_operand(n)).dtype == DType::kBool; }, set_input_type<DType::kInt8>},
    {"to-bool", [](G g, N n) { return n.op == Op::kCast && g.type(n.output()).dtype == DType::kBool; }, make_widening},
    {"int16", [](G g, N n) { return input_bits(g, n) >= 16; }, set_input_type<DType::kInt8>},
    {"int32", [](G g, N n) { return input_bits(g, n) >= 32; }, narrow_cast_from_int32, "int16"},
    {"int48", [](G g, N n) { return input_bits(g, n) == 48; }, set_input_type<DType::kInt32>, "int32"},
    {"to-int16", [](G g, N n) { return converts(n) && output_bits(g, n) >= 16; }, set_output_type<DType::kInt8>},
    {"to-int32", [](G g, N n) { return converts(n) && output_bits(g, n) >= 32; }, narrow_cast_to_int32, "to-int16"},
    {"int4", [](G g, N n) { return is(n, Family::kConvolution) && g.type(n.inputs[1]).dtype == DType::kInt4; },
     [](Edit& e) { e.retype(e.node().inputs[1], DType::kInt8); }},
    {"per-channel", [](G, N n) { return n.attributes.per_channel; }, scale_all_alike},
    {"double-round", [](G, N n) { return n.attributes.rounding_mode == tosa::Rounding::kDouble; },
     [](Edit& e) { e.node().attributes.rounding_mode = tosa::Rounding::kSingle; }},
    flag_property<&A::scale32, Op::kRescale, false>("scale16"),
    {"zero-point", has_zero_point, clear_zero_points},
    {"unsigned", [](G, N n) { return n.attributes.input_unsigned || n.attributes.output_unsigned; },
     make_signed},
    flag_property<&A::round, Op::kArithmeticRightShift, true>("rounding"),
    flag_property<&A::round, Op::kArithmeticRightShift, false>("truncating"),
    {"shift", [](G g, N n) { return n.op == Op::kMul && g.constant(n.inputs[2])[0] > 0; }, fill_operand<2, 0>},
    {"shift-above-31", [](G g, N n) { return n.op == Op::kMul && g.constant(n.inputs[2])[0] > 31; },
     fill_operand<2, 31>, "shift"},
    {"bilinear", [](G, N n) { return n.attributes.mode == tosa::ResizeMode::kBilinear; },
     [](Edit& e) { e.node().attributes.mode = tosa::ResizeMode::kNearest; }},
    {"dilated", exceeds<&W::dilation, 1>, limit<&A::dilation, 1>},
    {"strided", exceeds<&W::stride, 1>, limit<&A::stride, 1>},
    {"large-stride", exceeds<&W::stride, 3>, limit<&A::stride, 3>, "strided"},
    {"padded", [](G, N n) { return std::ranges::any_of(n.attributes.pad, std::identity()); }, limit<&A::pad, 0>},
    {"kernel", exceeds<&W::kernel, 1>, limit_kernel<1>},
    {"large-kernel", exceeds<&W::kernel, 8>, limit_kernel<8>, "kernel"},
    {"depth-multiplier", [](G g, N n) { return n.op == Op::kDepthwiseConv2d && g.type(n.inputs[1]).shape[3] > 1; },
     drop_depth_multiplier},
    {"offset", [](G g, N n) { return n.op == Op::kSlice && !is_zero(g.constant(n.inputs[1])); }, fill_operand<1, 0>},
    shape_property<at_most_rank_4>("high-rank"),
    shape_property<single_batch>("batched"),
    shape_property<short_axes>("long-axis"),
    float_property<DType::kFp16>("fp16"),
    float_property<DType::kBf16>("bf16"),
    float_property<DType::kFp8E4M3, DType::kFp8E5M2>("fp8"),
    {"ignore-nan", [](G g, N n) { return n.attributes.nan_mode == tosa::NanMode::kIgnore && input_bits(g, n) == 0; },
     [](Edit& e) { e.node().attributes.nan_mode = tosa::NanMode::kPropagate; }},
    {"inexact-round", [](G, N n) { return n.attributes.rounding_mode == tosa::Rounding::kInexact; },
     [](Edit& e) { e.node().attributes.rounding_mode = tosa::Rounding::kSingle; }},
});
// clang-format on
static_assert(kProperties.size() < Properties().size());

}  // namespace

void Edit::set_operand(size_t k, Tensor value) const { node().inputs[k] = draft.add_constant(std::move(value)); }

void Edit::retype(ValueId id, DType dtype) {
  const tosa::TensorType old = draft.graph.type(id);
  if (old.dtype == dtype || std::ranges::count(changed, id) > 0) return;
  changed.push_back(id);
  if (old.dtype == DType::kBool && draft.is_source(id)) {
    return draft.set(id, generators::uniform_tensor(id, {dtype, old.shape}, generators::full_range(dtype)));
  }
  if (draft.is_source(id)) return draft.set(id, resized(draft.values[id], {dtype, old.shape}));
  draft.graph.values[id].type.dtype = dtype;
  const Node& producer = draft.graph.nodes[producers(draft.graph)[id]];
  if (converts(producer) || !is_simple(draft.graph, producer)) return;
  for (size_t k = producer.op == Op::kSelect ? 1 : 0; k < data_operands(producer); ++k) {
    const DType in = draft.graph.type(producer.inputs[k]).dtype;
    if (in == old.dtype) retype(producer.inputs[k], dtype);
    if (in == DType::kInt16 && old.dtype != in) retype(producer.inputs[k], DType::kInt8);
  }
}

void Edit::reshape(ValueId id, Shape (*change)(Shape)) {
  const tosa::TensorType wanted{draft.graph.type(id).dtype, change(draft.graph.type(id).shape)};
  if (std::ranges::count(changed, id) > 0) return;
  changed.push_back(id);
  if (draft.is_source(id)) return draft.set(id, resized(draft.values[id], wanted));
  const Edit before{draft, static_cast<size_t>(producers(draft.graph)[id])};
  if (!is_simple(draft.graph, before.node())) return;
  if (before.node().op == Op::kReshape) {
    const ValueId from = before.node().inputs[0];
    if (draft.is_source(from)) draft.set(from, resized(draft.values[from], {wanted.dtype, {wanted.size()}}));
    return before.set_operand(1, Tensor::of({DType::kShape, {wanted.rank()}}, wanted.shape));
  }
  for (size_t k = 0; k < data_operands(before.node()); ++k) reshape(before.node().inputs[k], change);
}

std::span<const Property> all_properties() { return kProperties; }

bool is_about_types(size_t property) {
  constexpr auto kNames = std::to_array<std::string_view>({"bool", "int16", "int32", "to-int16", "to-int32"});
  return std::ranges::count(kNames, kProperties.at(property).name) > 0;
}

void bypass(Edit& edit, size_t k) {
  const ValueId result = edit.node().output();
  const ValueId operand = edit.node().inputs[k];
  Graph& graph = edit.draft.graph;
  for (Node& each : graph.nodes) std::ranges::replace(each.inputs, result, operand);
  const bool hands_on = !edit.draft.is_source(operand) && !graph.is_output(operand);
  std::ranges::replace(graph.outputs, result, hands_on ? operand : result);
  std::erase(graph.outputs, result);
  edit.changed = {operand};
}

void change_type(Edit& edit, DType dtype) {
  // A CAST must change the type.
  if (edit.node().op == Op::kCast && edit.draft.graph.type(edit.node().output()).dtype == dtype) {
    unsupported("a CAST to its own type");
  }
  edit.retype(main_operand(edit.node()), dtype);
}

Properties properties_of(const Graph& graph, const Node& node) {
  Properties properties;
  if (!is_simple(graph, node)) return properties;
  for (size_t i = 0; i < kProperties.size(); ++i) properties[i] = kProperties[i].holds(graph, node);
  return properties;
}

bool shares(const Graph& graph, const Node& node, size_t k, const Node& other) {
  const tosa::Value& value = graph.values[node.inputs[k]];
  if (!value.constant) return std::ranges::count(other.inputs, node.inputs[k]) > 0;
  if (value.type.dtype == tosa::DType::kShape || (value.type.size() == 1 && value.type.rank() < 4)) return false;
  return std::ranges::any_of(other.inputs,
                             [&](tosa::ValueId id) { return graph.values[id].constant == value.constant; });
}

}  // namespace tosafuzz::triage
