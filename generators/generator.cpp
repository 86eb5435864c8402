#include "generators/generator.h"

#include <algorithm>
#include <array>

#include "formats/error.h"
#include "generators/emitters.h"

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
});

const Recipe& recipe_for(Op op) { return *std::ranges::find(kRecipes, info(op).family, &Recipe::family); }

/// One of the forms whose input has the given type, or any type. An operator's weight is shared among its rows.
std::optional<Form> draw_form(Builder& b, std::optional<DType> in) {
  std::vector<Form> forms;
  for (const Form& form : b.support.forms) {
    if (in ? form.row->in == in : b.support.stored_int48 || form.row->in != DType::kInt48) forms.push_back(form);
  }
  if (forms.empty()) return std::nullopt;
  std::vector<int> weights;
  for (auto first = forms.begin(); first != forms.end();) {
    const auto end = std::find_if(first, forms.end(), [&](const Form& form) { return form.op != first->op; });
    weights.insert(weights.end(), end - first, 60 * recipe_for(first->op).weight / static_cast<int>(end - first));
    first = end;
  }
  return forms[b.choices.weighted(weights)];
}

/// The operand that an emitter is handed. SELECT's first is its condition.
const tosa::OperandInfo& main_operand(Op op) { return info(op).operands[op == Op::kSelect ? 1 : 0]; }

ValueId new_input(Builder& b, Form form) {
  const tosa::OperandInfo& operand = main_operand(form.op);
  const int rank = std::clamp(b.choices.one_of({4, 4, 4, 4, 4, 4, 4, 4, 3, 3, 3, 2, 2, 2, 1, 1, 5, 6, 0}),
                              operand.min_rank, operand.max_rank);
  const TensorType type{form.row->in, draw_shape(b.choices, rank)};
  const ValueRange range = draw_range(b.choices, type.dtype);
  return b.input(draw_tensor(b.choices, type, range));
}

/// `x`, reshaped if the operator needs another rank.
ValueId with_rank_for(Builder& b, Form form, ValueId x) {
  const tosa::OperandInfo& operand = main_operand(form.op);
  const int rank = std::clamp(b.rank(x), operand.min_rank, operand.max_rank);
  if (rank == b.rank(x)) return x;
  if (!b.support.has(Op::kReshape, b.dtype(x))) return new_input(b, form);
  return reshape(b, x, draw_factors(b.choices, b.size(x), rank));
}

/// Mostly the latest result, which makes chains; otherwise an earlier value, which makes branches.
std::optional<ValueId> draw_source(Builder& b) {
  const std::optional<ValueId> latest = b.latest_result();
  if (!latest || b.choices.percent(3)) return std::nullopt;
  if (b.choices.percent(2)) {
    // The start of a part that is constant throughout.
    const TensorType type = b.tensor(*latest).type();
    return b.constant(draw_tensor(b.choices, type, b.range(*latest)));
  }
  const bool small = b.size(*latest) < 8;
  if (!b.choices.percent(small ? 70 : 20)) return latest;
  return b.pick_value([&](ValueId id) { return !small || b.size(id) >= 8; });
}

void add_operators(Builder& b) {
  const std::optional<ValueId> source = draw_source(b);
  std::optional<Form> form = source ? draw_form(b, b.dtype(*source)) : std::nullopt;
  if (source && form) {
    recipe_for(form->op).emit(b, *form, with_rank_for(b, *form, *source));
    return;
  }
  form = draw_form(b, std::nullopt);
  if (!form) throw Rejected();
  recipe_for(form->op).emit(b, *form, new_input(b, *form));
}

int draw_operator_count(Choices& choices) {
  if (!choices.percent(88)) return static_cast<int>(choices.between(1, 3));
  return static_cast<int>(choices.percent(25) ? choices.between(21, kMaxOperators) : choices.between(4, 20));
}

}  // namespace

GeneratedCase generate(Choices& choices, const Support& support, int most_operators, const Veto& veto) {
  Builder b(choices, support, veto);
  const int wanted = std::min(draw_operator_count(choices), most_operators);
  for (int tries = 0; b.operator_count() < wanted && tries < 20 + 4 * wanted; ++tries) {
    b.try_to(wanted, [&] { add_operators(b); });
  }
  if (b.operator_count() > 0) return std::move(b).finish();

  // Choices that have run out repeat one rejected attempt for ever, so go on with a seeded sequence.
  SeededChoices more(choices.seed());
  Builder last_resort(more, support);
  for (int tries = 0; last_resort.operator_count() == 0; ++tries) {
    if (tries == 1000) fail(ErrorKind::kInternal, "no graph can be generated within the target's support");
    last_resort.try_to(most_operators, [&] { add_operators(last_resort); });
  }
  return std::move(last_resort).finish();
}

GeneratedCase generate_for_target(Choices& choices, const Support& support, int most_operators, const Veto& veto) {
  static const Support everything;
  return generate(choices, choices.percent(support.percent_outside) ? everything : support, most_operators, veto);
}

}  // namespace tosafuzz::generators
