#include "generators/style.h"

#include <array>

#include <algorithm>
#include "generators/generator.h"

namespace tosafuzz::generators {
namespace {

void draw_operator_mix(Choices& choices, Style& style) {
  const int percent_absent = choices.one_of({0, 0, 50, 50, 75, 90});
  const int percent_favoured = choices.one_of({0, 4, 8});
  // One choice, so that a fuzzer's bytes are left for the graph.
  SeededChoices each(choices.seed());
  // The integer operators come first, so that the others do not change an integer graph.
  static const std::vector<tosa::Op> ops = [] {
    std::vector<tosa::Op> list;
    for (const tosa::Parts scope : {kIntegerScope, tosa::part::kProfiles | tosa::part::kExtensions}) {
      for (const Form& form : all_forms(scope)) {
        if (std::ranges::count(list, form.op) == 0) list.push_back(form.op);
      }
    }
    return list;
  }();
  for (const tosa::Op op : ops) {
    if (each.percent(percent_favoured)) {
      style.favoured.push_back(op);
    } else if (each.percent(op == tosa::Op::kRescale ? percent_absent / 2 : percent_absent)) {
      style.absent.push_back(op);
    }
  }
}

}  // namespace

Style draw_style(Choices& choices) {
  // In the order of the enumerations. Large tensors are rare because they take a hundred times as long.
  constexpr std::array kSizeWeights{46, 16, 12, 7, 7, 6, 4, 2};
  constexpr std::array kValueWeights{56, 14, 12, 9, 9};
  Style style{.sizes = static_cast<Sizes>(choices.weighted(kSizeWeights)),
              .values = static_cast<Values>(choices.weighted(kValueWeights)),
              .zero_points = choices.one_of({75, 75, 30, 0}),
              .branches = choices.one_of({20, 20, 3, 45}),
              .inner_outputs = choices.one_of({4, 4, 0, 0, 25}),
              .constant_parts = choices.one_of({2, 2, 0, 0, 0, 0, 0, 25}),
              .constant_operands = choices.one_of({55, 55, 10, 95}),
              .patterns = choices.one_of({0, 20, 20, 50, 90}),
              .kin = choices.one_of({0, 5, 5, 35}),
              .extreme_windows = choices.one_of({0, 0, 5, 25}),
              .aimed = choices.one_of({0, 25, 25, 80}),
              .idle = choices.one_of({0, 0, 3, 20})};
  draw_operator_mix(choices, style);
  return style;
}

Budget budget_for(Sizes sizes) {
  switch (sizes) {
    case Sizes::kTall: return {24000, 60000, 1500000, 6000, 12};
    case Sizes::kDeep: return {12000, 24000, 1500000, 80000, 8};
    case Sizes::kLong: return {140000, 280000, 1000000, 140000, 4};
    default: return {2048, 6000, 150000, 6000, kMaxOperators};
  }
}

}  // namespace tosafuzz::generators
