#include "fuzz/fuzz_case.h"

#include <algorithm>

#include "generators/invalid.h"
#include "generators/layers/generator.h"

namespace tosafuzz::fuzz {
namespace {

using formats::derive_seed;
using generators::SeededChoices;

/// This share of the cases ignores steering, since a trigger matches more graphs than its fault affects.
constexpr int kPercentUnsteered = 2;
constexpr int kMoreInputs = 2;

/// Avoiding a trigger that is seldom at fault would cost more coverage than it saves time. A trigger of the campaign's
/// own groups must also have been at fault often, so that the group's variants are found first.
bool is_worth_avoiding(const triage::Trigger& trigger, bool is_known) {
  return is_known ? trigger.met / 25 <= trigger.guilty : trigger.guilty >= 20 && trigger.met / 4 <= trigger.guilty;
}

/// The triggers that a case should not hold, so that it does not meet a fault again.
class Steering {
 public:
  Steering(const Feedback& feedback, const targets::Target& target) {
    for (size_t i = feedback.avoids_known ? 0 : feedback.known_count; i < feedback.groups.size(); ++i) {
      const triage::Finding& group = feedback.groups[i];
      if (!concerns(group, target)) continue;
      for (const triage::Trigger& trigger : group.triggers) {
        if (!is_worth_avoiding(trigger, i < feedback.known_count)) continue;
        Avoided& each = avoided_.emplace_back(Avoided{&trigger});
        for (const triage::Trigger::Part& part : trigger.parts) each.completed_by.set(part.code);
      }
    }
  }

  /// Whether a graph or network holds an avoided trigger, given that its newest operator is `code`.
  bool vetoes(const auto& model, auto code) const {
    std::unique_ptr<triage::Dataflow> flow;
    return std::ranges::any_of(avoided_, [&](const Avoided& each) {
      if (!each.completed_by[static_cast<size_t>(code)]) return false;
      if (!flow) flow = triage::dataflow_of(model);
      return !find_trigger(*each.trigger, *flow, 1).empty();
    });
  }
  bool is_empty() const { return avoided_.empty(); }

 private:
  struct Avoided {
    const triage::Trigger* trigger;
    triage::OperatorSet completed_by;
  };
  std::vector<Avoided> avoided_;
};

}  // namespace

FuzzCase make_case(const targets::Target& target, const GeneratorOptions& generator, uint64_t number,
                   const Feedback& feedback) {
  // Options have their own random sequence, so that fixing one by hand leaves the graphs unchanged.
  const uint64_t seed = derive_seed(generator.seed, number);
  SeededChoices option_choices(derive_seed(seed, 0));
  SeededChoices choices(seed);
  FuzzCase made{target.draw_options(option_choices)};

  const Steering steering(feedback, *made.target);
  if (generator.source == &frontends::kTflite) {
    const bool is_steered = !option_choices.percent(kPercentUnsteered);
    generators::GeneratedNetwork generated = generate_network(
        choices, generator.most_operators,
        [&](const frontends::Network& network) {
          return is_steered && steering.vetoes(network, network.layers.back().kind);
        },
        made.target->info().keeps_state);
    made.layer_features = generators::layer_features(generated.network);
    made.test = triage::case_of(generated.network, std::move(generated.inputs));
    made.more_inputs = {kMoreInputs, derive_seed(seed, 1)};
    return made;
  }
  if (generator.invalid) {
    generators::Support support = generators::support_for(generator.scope);
    support.can_afford = made.target->support().can_afford;
    // Pass a hash, not `number`: with several targets, each sees only some case numbers and would miss some rules.
    made.test = {generate_invalid(choices, support, derive_seed(seed, 2) >> 8, generator.most_operators)};
    return made;
  }

  generators::Guidance guidance{generator.most_operators};
  if (!generator.uniform) {
    const auto found = feedback.coverage.find(Coverage::name_for(*made.target, *generator.source));
    const bool has_coverage = found != feedback.coverage.end();
    made.style = has_coverage ? found->second.draw_style(choices) : generators::draw_style(choices);
    made.more_inputs = {kMoreInputs, derive_seed(seed, 1)};
    if (has_coverage) guidance.seen = &found->second.tried();
    if (!choices.percent(kPercentUnsteered) && !steering.is_empty()) {
      guidance.veto = [&](const tosa::Graph& graph, const tosa::Node& node) { return steering.vetoes(graph, node.op); };
    }
  }
  guidance.style = made.style;
  made.test = {generate_for_target(choices, in_scope(made.target->support(), generator.scope), guidance)};
  return made;
}

}  // namespace tosafuzz::fuzz
