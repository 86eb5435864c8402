#include "generators/generator.h"

#include <algorithm>

#include "formats/error.h"
#include "generators/emitters.h"
#include "generators/patterns.h"
#include "generators/probes.h"
#include "generators/shapes.h"
#include "generators/steps.h"
#include "oracle/bounds/acceptance.h"

namespace tosafuzz::generators {
namespace {

constexpr int kProbeOperators = 20;

/// Mostly the latest result, which makes chains; otherwise an earlier value, which makes branches.
std::optional<ValueId> draw_source(Builder& b) {
  const std::optional<ValueId> latest = b.latest_result();
  if (!latest || b.choices.percent(3)) return std::nullopt;
  if (b.choices.percent(b.style.constant_parts)) {
    return b.constant(b.draw(b.tensor(*latest).type(), b.range(*latest)));
  }
  // Small results hide faults, unless the style is all about them.
  const bool small = b.size(*latest) < 8 && b.style.sizes != Sizes::kTiny;
  if (!b.choices.percent(small ? 70 : b.style.branches)) return latest;
  return b.pick_value([&](ValueId id) { return !small || b.size(id) >= 8; });
}

void add_operators(Builder& b) {
  const std::optional<ValueId> source = draw_source(b);
  if ((b.support.scope & tosa::part::kFloat) != 0 && b.choices.percent(b.style.patterns / 2)) {
    float_pattern(b, source ? *source : new_input(b, DType::kFp32, draw_rank(b.choices, b.style.sizes)));
  } else if ((b.support.scope & tosa::part::kFloat) == 0 && b.choices.percent(b.style.patterns)) {
    const DType type = b.choices.one_of({DType::kInt8, DType::kInt8, DType::kInt8, DType::kInt16, DType::kInt32});
    any_pattern(b, source ? *source : new_input(b, type, draw_rank(b.choices, b.style.sizes)));
  } else if (source) {
    (b.choices.percent(b.style.kin) ? kin_of : any_operator)(b, *source);
  } else {
    begin_branch(b);
  }
}

int draw_operator_count(Choices& choices) {
  if (!choices.percent(88)) return static_cast<int>(choices.between(1, 3));
  return static_cast<int>(choices.percent(20) ? choices.between(21, kMaxOperators) : choices.between(4, 20));
}

bool has_variable_result(const Builder& b) {
  return std::ranges::any_of(
      b.nodes(), [&](const tosa::Node& node) { return !node.outputs.empty() && b.is_variable(node.output()); });
}

std::optional<GeneratedCase> graph_of_probes(Choices& choices, const Support& support, const Guidance& guidance) {
  const Style style{.sizes = choices.one_of({Sizes::kTiny, Sizes::kTiny, Sizes::kLowRank, Sizes::kUsual}),
                    .values = choices.one_of({Values::kEnds, Values::kEnds, Values::kSmall, Values::kUniform}),
                    .inner_outputs = 0,
                    .aimed = 25,
                    .idle = 5,
                    .is_even = true};
  Builder b(choices, support, style, guidance.veto, guidance.seen);
  const int wanted = std::min(kProbeOperators, guidance.most_operators);
  for (int tries = 0; b.operator_count() < wanted && tries < 4 * wanted; ++tries) {
    b.try_to(guidance.most_operators, [&] { add_probe(b); });
  }
  return has_variable_result(b) ? std::optional(std::move(b).finish()) : std::nullopt;
}

}  // namespace

GeneratedCase generate(Choices& choices, const Support& support, const Guidance& guidance) {
  if (support.percent_probes > 0 && choices.percent(support.percent_probes)) {
    if (std::optional<GeneratedCase> made = graph_of_probes(choices, support, guidance)) return std::move(*made);
  }
  Builder b(choices, support, guidance.style ? *guidance.style : draw_style(choices), guidance.veto, guidance.seen);
  const int wanted = std::min({draw_operator_count(choices), b.budget().operators, guidance.most_operators});
  // A pattern may go past the number that is wanted.
  const int most = std::min(b.style.patterns > 0 ? 2 * wanted + 4 : wanted, guidance.most_operators);
  for (int tries = 0; b.operator_count() < wanted && tries < 20 + 3 * wanted; ++tries) {
    b.try_to(most, [&] { add_operators(b); });
  }
  if (has_variable_result(b)) return std::move(b).finish();

  // Choices that have run out repeat one rejected attempt for ever, so go on with a seeded sequence.
  SeededChoices more(choices.seed());
  Builder last_resort(more, support);
  for (int tries = 0; last_resort.operator_count() == 0; ++tries) {
    if (tries == 1000) fail(ErrorKind::kInternal, "no graph can be generated within the target's support");
    // Some operators cannot stand alone.
    last_resort.try_to(tries < 500 ? guidance.most_operators : kMaxOperators, [&] { begin_branch(last_resort); });
  }
  return std::move(last_resort).finish();
}

GeneratedCase generate_for_target(Choices& choices, const Support& support, const Guidance& guidance) {
  if (!choices.percent(support.percent_outside)) return generate(choices, support, guidance);
  return generate(choices, {.scope = support.scope, .can_afford = support.can_afford}, guidance);
}

GeneratedCase generate_alone(Choices& choices, const Support& support) {
  for (int tries = 0; tries < 1000; ++tries) {
    using enum Values;
    Builder b(choices, support,
              {.sizes = choices.one_of({Sizes::kUsual, Sizes::kUsual, Sizes::kRound, Sizes::kLowRank}),
               .values = choices.one_of({kUniform, kUniform, kEnds, kSmall}),
               .constant_operands = 30});
    b.try_to(kMaxOperators, [&] { add_form(b, support.forms.front()); });
    if (b.operator_count() > 0) return std::move(b).finish();
  }
  fail(ErrorKind::kInternal, "no graph can be generated within the target's support");
}

std::optional<OtherInputs> other_inputs(const GeneratedCase& made, const oracle::Prepared& oracle, Values values,
                                        uint64_t seed) {
  // Shift amounts, divisors and indices are most of what goes wrong, so the second try leaves second operands alone.
  for (const bool is_careful : {false, true}) {
    std::vector<Tensor> inputs = made.inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const auto reads_second = [&](const tosa::Node& node) {
        return node.inputs.size() > 1 && node.inputs[1] == made.graph.inputs[i];
      };
      if (is_careful && std::ranges::any_of(made.graph.nodes, reads_second)) continue;
      inputs[i] = aimed_tensor(formats::derive_seed(seed, i), inputs[i].type(), value_range(inputs[i]), values);
    }
    Result<std::vector<Tensor>> outputs = oracle.run(inputs);
    const auto can_be_judged = [&] {
      return !oracle::has_error_bounds(made.graph) ||
             attempt([&] { oracle::deviations(made.graph, inputs, *outputs); });
    };
    if (outputs && can_be_judged()) return OtherInputs{std::move(inputs), std::move(*outputs)};
  }
  return std::nullopt;
}

}  // namespace tosafuzz::generators
