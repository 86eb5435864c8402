#include "generators/steps.h"

#include <algorithm>
#include <array>

#include "generators/emitters.h"
#include "generators/shapes.h"

namespace tosafuzz::generators {
namespace {

using tosa::Family;

struct Recipe {
  Family family;
  Emitter emit;
  int weight;  // Of each operator of the family.
};

constexpr auto kRecipes = std::to_array<Recipe>({
    {Family::kArgmax, emit_along_axis, 2},
    {Family::kPool, emit_pool, 4},
    {Family::kConvolution, emit_convolution, 9},
    {Family::kMatmul, emit_matmul, 5},
    {Family::kUnary, emit_unary, 3},
    {Family::kClamp, emit_clamp, 3},
    {Family::kNegate, emit_negate, 2},
    {Family::kTable, emit_table, 4},
    {Family::kBroadcast, emit_binary, 4},
    {Family::kMul, emit_mul, 4},
    {Family::kReduce, emit_along_axis, 2},
    {Family::kConcat, emit_concat, 4},
    {Family::kPad, emit_pad, 2},
    {Family::kReshape, emit_reshape, 2},
    {Family::kReverse, emit_along_axis, 2},
    {Family::kSlice, emit_slice, 3},
    {Family::kTile, emit_tile, 2},
    {Family::kTranspose, emit_transpose, 3},
    {Family::kGather, emit_gather, 2},
    {Family::kScatter, emit_scatter, 2},
    {Family::kResize, emit_resize, 3},
    {Family::kRescale, emit_rescale, 12},
    {Family::kFft, emit_fft, 3},
    {Family::kAdaptivePool, emit_pool, 4},
    {Family::kRowGather, emit_gather, 2},
    {Family::kBlockCast, emit_block_operator, 4},
    {Family::kBlockProduct, emit_block_operator, 4},
    {Family::kShape, emit_shape_operator, 1},
    {Family::kControlFlow, emit_control_flow, 2},
    {Family::kVariable, emit_variable, 1},
});

const Recipe& recipe_for(Op op) { return *std::ranges::find(kRecipes, info(op).family, &Recipe::family); }

int style_weight(const Style& style, Op op) {
  if (std::ranges::count(style.absent, op) > 0) return 0;
  return (style.is_even ? 1 : recipe_for(op).weight) * (std::ranges::count(style.favoured, op) > 0 ? 12 : 1);
}

int chain_novelty(const Builder& b, std::optional<ValueId> x, Op op) {
  const tosa::Node* last = x && b.seen != nullptr ? b.producer(*x) : nullptr;
  if (last == nullptr) return 1;
  const tosa::Node* first = last->inputs.empty() ? nullptr : b.producer(last->inputs.front());
  return b.seen->novelty(Feature::of(last->op, op), 8) *
         (first != nullptr ? b.seen->novelty(Feature::of(first->op, last->op, op), 3) : 1);
}

/// One of the supported forms that pass the filter. An operator's weight is shared among its rows.
template <class Filter, class Weight>
std::optional<Form> draw_form(Builder& b, const Filter& filter, const Weight& weight_of) {
  std::vector<Form> forms;
  std::ranges::copy_if(b.support.forms, std::back_inserter(forms), filter);
  std::vector<int> weights;
  for (auto first = forms.begin(); first != forms.end();) {
    const auto end = std::find_if(first, forms.end(), [&](const Form& form) { return form.op != first->op; });
    const int share = 60 * weight_of(first->op) / static_cast<int>(end - first);
    for (; first != end; ++first) {
      weights.push_back(share > 0 && b.seen != nullptr ? share * b.seen->novelty(Feature::of(*first), 8) : share);
    }
  }
  if (std::ranges::all_of(weights, [](int weight) { return weight == 0; })) return std::nullopt;
  return forms[b.choices.weighted(weights)];
}

ValueId emit(Builder& b, Form form, ValueId x) {
  const tosa::OperandInfo& operand = main_operand(form.op);
  return recipe_for(form.op).emit(b, form, as_rank(b, x, std::clamp(b.rank(x), operand.min_rank, operand.max_rank)));
}

bool suits_any_type(DType dtype) { return dtype != DType::kInt48 && !is_block_type(dtype); }

bool can_be_input(const Builder& b, DType dtype) { return b.support.stored_int48 || dtype != DType::kInt48; }

/// Prefers a form that takes `x` as it is.
template <class Filter>
ValueId apply_one(Builder& b, ValueId x, const Filter& filter) {
  const auto evenly = [](Op) { return 1; };
  std::optional<Form> form =
      draw_form(b, [&](Form each) { return filter(each) && each.row->in == b.dtype(x); }, evenly);
  if (!form) form = draw_form(b, [&](Form each) { return filter(each) && each.row->in != DType::kInt48; }, evenly);
  if (!form) throw Rejected();
  return emit(b, *form, as_type(b, x, form->row->in));
}

ValueId undo_layout(Builder& b, const tosa::Node& node, ValueId x) {
  const ValueId original = node.inputs.front();
  const Shape before = b.shape(original);
  const Shape after = b.shape(x);
  if (node.op == Op::kReshape) return reshape(b, x, before);
  if (node.op == Op::kTranspose) {
    tosa::IntList perms(before.size());
    for (int64_t axis = 0; axis < std::ssize(perms); ++axis) perms[node.attributes.perms[axis]] = axis;
    return b.add(node.op, {x}, b.dtype(x), {.perms = perms});
  }
  Shape start(before.size());
  Shape padding;
  for (size_t axis = 0; axis < before.size(); ++axis) {
    if (node.op == Op::kPad) start[axis] = b.tensor(node.inputs[1])[static_cast<int64_t>(2 * axis)];
    if (node.op != Op::kSlice) continue;
    const int64_t first = b.tensor(node.inputs[1])[static_cast<int64_t>(axis)];
    padding.insert(padding.end(), {first, before[axis] - after[axis] - first});
  }
  if (node.op == Op::kSlice) {
    return b.add(Op::kPad, {x, b.shape_constant(padding), b.single(b.dtype(x), 0)}, b.dtype(x));
  }
  return slice(b, x, start, before);
}

ValueId undo(Builder& b, const tosa::Node& node, ValueId x) {
  switch (node.op) {
    case Op::kReshape:
    case Op::kTranspose:
    case Op::kSlice:
    case Op::kPad:
    case Op::kConcat:
    case Op::kTile: return undo_layout(b, node, x);
    case Op::kReverse: return b.add(node.op, {x}, b.dtype(x), node.attributes);
    case Op::kNegate: return b.add(node.op, {x, node.inputs[2], node.inputs[1]}, b.dtype(x));
    case Op::kAdd: return b.add(Op::kSub, {x, node.inputs[1]}, b.dtype(x));
    case Op::kSub: return b.add(Op::kAdd, {x, node.inputs[1]}, b.dtype(x));
    case Op::kLogicalLeftShift: return b.add(Op::kArithmeticRightShift, {x, node.inputs[1]}, b.dtype(x));
    case Op::kLogicalRightShift:
    case Op::kArithmeticRightShift: return b.add(Op::kLogicalLeftShift, {x, node.inputs[1]}, b.dtype(x));
    case Op::kCast:
    case Op::kRescale: return apply(b, node.op, x, b.dtype(node.inputs.front()));
    case Op::kResize: return apply(b, {Op::kAvgPool2d, Op::kMaxPool2d}, x);
    default: return apply(b, {node.op}, x);
  }
}

}  // namespace

ValueId new_input(Builder& b, DType dtype, int rank) {
  const TensorType type{dtype, draw_shape(b.choices, b.style.sizes, rank)};
  const ValueRange range = draw_range(b.choices, dtype);
  return b.input(b.draw(type, range));
}

ValueId begin_branch(Builder& b) {
  const std::optional<Form> form = draw_form(
      b, [&](Form each) { return can_be_input(b, each.row->in); }, [&](Op op) { return style_weight(b.style, op); });
  if (!form) throw Rejected();
  return add_form(b, *form);
}

ValueId add_form(Builder& b, Form form, std::optional<ValueId> x) {
  if (x && ((takes_any_type(form) && !is_block_type(b.dtype(*x))) || b.dtype(*x) == form.row->in)) {
    return emit(b, form, *x);
  }
  DType type = form.row->in;
  if (takes_any_type(form)) {
    const bool has_floats = (b.support.scope & tosa::part::kFloat) != 0;
    type =
        has_floats ? b.choices.one_of({DType::kFp16, DType::kFp32}) : b.choices.one_of({DType::kInt8, DType::kInt32});
  }
  const tosa::OperandInfo& operand = main_operand(form.op);
  const int rank = std::clamp(draw_rank(b.choices, b.style.sizes), operand.min_rank, operand.max_rank);
  return emit(b, form, new_input(b, type, rank));
}

ValueId any_operator(Builder& b, ValueId x) {
  const bool can_reshape = b.support.has(Op::kReshape, b.dtype(x));
  const std::optional<Form> form = draw_form(
      b,
      [&](Form each) {
        const tosa::OperandInfo& operand = main_operand(each.op);
        return (each.row->in == b.dtype(x) || (takes_any_type(each) && suits_any_type(b.dtype(x)))) &&
               (can_reshape || (b.rank(x) >= operand.min_rank && b.rank(x) <= operand.max_rank));
      },
      [&](Op op) {
        const int weight = style_weight(b.style, op);
        return weight == 0 ? 0 : weight * chain_novelty(b, x, op);
      });
  return form ? emit(b, *form, x) : begin_branch(b);
}

ValueId apply(Builder& b, OpList ops, ValueId x) {
  return apply_one(b, x, [&](Form form) { return std::ranges::count(ops, form.op) > 0; });
}

ValueId apply(Builder& b, Op op, ValueId x, DType result) {
  return apply_one(b, x, [&](Form form) { return form.op == op && form.row->out == result; });
}

ValueId as_type(Builder& b, ValueId x, DType dtype) {
  if (b.dtype(x) == dtype) return x;
  const auto is_scaled = [](DType type) { return type != DType::kBool && !info(type).is_float; };
  const Op op = is_scaled(dtype) && is_scaled(b.dtype(x)) ? Op::kRescale : Op::kCast;
  const std::optional<Form> form = b.support.find(op, b.dtype(x), dtype);
  if (!form) throw Rejected();
  return emit(b, *form, x);
}

ValueId as_rank(Builder& b, ValueId x, int rank) {
  return b.rank(x) == rank ? x : reshape(b, x, draw_factors(b.choices, b.size(x), rank));
}

ValueId kin_of(Builder& b, ValueId x) {
  if (b.producer(x) == nullptr || b.producer(x)->outputs.size() > 1 || b.producer(x)->inputs.empty() ||
      b.producer(x)->op == Op::kCondIf) {
    return any_operator(b, x);
  }
  const tosa::Node node = *b.producer(x);
  return b.choices.percent(50) ? undo(b, node, x) : apply(b, {node.op}, x);
}

}  // namespace tosafuzz::generators
