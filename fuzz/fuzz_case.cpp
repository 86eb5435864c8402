#include "fuzz/fuzz_case.h"

#include <algorithm>

#include "generators/invalid.h"
#include "generators/layers/generator.h"

namespace tosafuzz::fuzz {
namespace {

using formats::derive_seed;
using generators::SeededChoices;

/// So many graphs in 100 ignore the faults found, since a trigger covers more than its fault.
constexpr int kPercentUnsteered = 3;
constexpr int kMoreInputs = 2;

/// Avoiding a trigger that is seldom at fault would cost more ground than it saves time. The campaign's own must also
/// have been seen often, so that their variants are found first.
bool is_worth_avoiding(const triage::Trigger& trigger, bool is_known) {
  return is_known ? trigger.met / 25 <= trigger.guilty : trigger.guilty >= 20 && trigger.met / 4 <= trigger.guilty;
}

/// A known fault that has shown with many operators is avoided with the others of their families too.
triage::Likeness likeness_for(const triage::Finding& group, const triage::Trigger& trigger, bool is_known) {
  const bool is_wide = is_known && group.triggers.size() >= 10 && trigger.parts.size() > 1;
  return is_wide ? triage::Likeness::kFamily : triage::Likeness::kExact;
}

struct Avoided {
  const triage::Trigger* trigger;
  triage::Likeness likeness;
  triage::OperatorSet completed_by;
};

generators::Veto steering_round(const Feedback& feedback, const targets::Target& target) {
  std::vector<Avoided> avoided;
  for (size_t i = 0; i < feedback.groups.size(); ++i) {
    const triage::Finding& group = feedback.groups[i];
    const bool is_known = i < feedback.known_count;
    if (!concerns(group, target)) continue;
    for (const triage::Trigger& trigger : group.triggers) {
      if (!is_worth_avoiding(trigger, is_known)) continue;
      Avoided& each = avoided.emplace_back(Avoided{&trigger, likeness_for(group, trigger, is_known)});
      for (const triage::Trigger::Part& part : trigger.parts) {
        each.completed_by |= operators_like(part.op, each.likeness);
      }
    }
  }
  if (avoided.empty()) return {};
  return [avoided = std::move(avoided)](const tosa::Graph& graph, const tosa::Node& node) {
    const triage::OperatorSet present = triage::operators_in(graph);
    return std::ranges::any_of(avoided, [&](const Avoided& each) {
      return each.completed_by[static_cast<size_t>(node.op)] &&
             has_parts_among(*each.trigger, present, each.likeness) &&
             !find_trigger(*each.trigger, graph, 1, each.likeness).empty();
    });
  };
}

}  // namespace

bool Feedback::would_store(size_t group, const triage::Finding& variant) const {
  return group == groups.size() || (group >= known_count && has_room(groups[group], variant));
}

FuzzCase make_case(const targets::Target& target, const GeneratorOptions& generator, uint64_t number,
                   const Feedback& feedback) {
  // Options have a sequence of their own, so that fixing one by hand leaves the graphs as they were.
  const uint64_t seed = derive_seed(generator.seed, number);
  SeededChoices option_choices(derive_seed(seed, 0));
  SeededChoices choices(seed);
  FuzzCase trial{target.draw_options(option_choices)};

  if (generator.from_tflite) {
    generators::GeneratedNetwork made = generators::generate_network(choices, generator.most_operators);
    trial.test = triage::case_of(made.network, std::move(made.inputs));
    trial.more_inputs = {kMoreInputs, derive_seed(seed, 1)};
    return trial;
  }
  if (generator.invalid) {
    generators::Support support = generators::support_for(generator.scope);
    support.can_afford = trial.target->support().can_afford;
    // With several targets, each gets only some of the numbers.
    trial.test = {generate_invalid(choices, support, derive_seed(seed, 2) >> 8, generator.most_operators)};
    return trial;
  }

  generators::Guidance guidance{generator.most_operators};
  if (!generator.uniform) {
    const auto found = feedback.coverage.find(Coverage::name_for(*trial.target));
    const bool has_coverage = found != feedback.coverage.end();
    trial.style = has_coverage ? found->second.draw_style(choices) : generators::draw_style(choices);
    trial.more_inputs = {kMoreInputs, derive_seed(seed, 1)};
    if (has_coverage) guidance.seen = &found->second.tried();
    if (!choices.percent(kPercentUnsteered)) guidance.veto = steering_round(feedback, *trial.target);
  }
  guidance.style = trial.style;
  trial.test = {generate_for_target(choices, in_scope(trial.target->support(), generator.scope), guidance)};
  return trial;
}

}  // namespace tosafuzz::fuzz
