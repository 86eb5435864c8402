#include "generators/probes.h"

#include <array>

#include "generators/shapes.h"
#include "generators/steps.h"

namespace tosafuzz::generators {
namespace {

/// Operators on constants alone.
void probe_folding(Builder& b) {
  const Leaning inputs(b.style.constant_inputs, 100);
  const Leaning splats(b.style.splats, b.choices.one_of({100, 100, 50, 0}));
  const ValueId x = begin_branch(b);
  if (b.choices.percent(30)) any_operator(b, x);
}

/// An operator whose other operands are one value throughout, often the one that would make it do nothing.
void probe_special_operands(Builder& b) {
  const DType type = b.choices.one_of(b.support.forms).row->in;
  if (type == DType::kNone || type == DType::kShape) throw Rejected();
  const ValueId x = new_input(b, type, draw_rank(b.choices, b.style.sizes));
  const Leaning constants(b.style.constant_operands, 100);
  const Leaning splats(b.style.splats, 100);
  const Leaning idle(b.style.idle, 30);
  any_operator(b, x);
}

/// An operator and then its own kind or its inverse.
void probe_kin(Builder& b) { kin_of(b, begin_branch(b)); }

void probe_pair(Builder& b) { any_operator(b, begin_branch(b)); }

}  // namespace

void add_probe(Builder& b) {
  constexpr std::array kProbes{probe_folding, probe_folding, probe_special_operands, probe_kin, probe_kin, probe_pair};
  const Leaning zero_points(b.style.zero_points, b.choices.one_of({0, 0, 75}));
  kProbes.at(b.choices.below(kProbes.size()))(b);
}

}  // namespace tosafuzz::generators
