#include "fuzz/fuzz_case.h"

#include <algorithm>

#include "frontends/tflite.h"
#include "fuzz/corpus.h"
#include "generators/invalid.h"
#include "generators/layers/generator.h"

namespace tosafuzz::fuzz {
namespace {

using formats::derive_seed;
using generators::SeededChoices;

/// This share of the cases ignores steering, since a trigger matches more graphs than its fault affects.
constexpr int kPercentUnsteered = 2;
constexpr int kMoreInputs = 2;
/// The shares of the cases that are mutated from real models, and from kept cases, where there are any.
constexpr int kPercentFromModels = 25;
constexpr int kPercentFromKept = 40;
constexpr int kMutationAttempts = 12;

/// Avoiding a trigger that is seldom at fault would cost more coverage than it saves time. A trigger of the campaign's
/// own groups must also have been at fault often, so that the group's variants are found first. A slow target cannot
/// afford as many failures.
bool is_worth_avoiding(const triage::Trigger& trigger, bool is_known, const targets::Info& target) {
  if (is_known) return trigger.met / 25 <= trigger.guilty;
  return trigger.guilty >= (target.is_slow ? 2 : 20) && trigger.met / 4 <= trigger.guilty;
}

/// A build without the checks cannot meet such a fault again, so it need not give up those graphs.
bool shows_only_to_checks(const triage::Outcome& failure) {
  return !failure.code.caught_by.empty() && failure.ordinary && !ordinary_outcome(failure).failed();
}

/// The triggers that a case should not hold, so that it does not meet a fault again.
class Steering {
 public:
  Steering(const Feedback& feedback, const targets::Target& target) {
    for (size_t i = feedback.avoids_known ? 0 : feedback.known_count; i < feedback.groups.size(); ++i) {
      const triage::Finding& group = feedback.groups[i];
      if (!group.key.pass.empty()) continue;
      if (!concerns(group, target) || (shows_only_to_checks(group.outcome) && !target.ordinary())) continue;
      for (const triage::Trigger& trigger : group.triggers) {
        if (!is_worth_avoiding(trigger, i < feedback.known_count, target.info())) continue;
        Avoided& each = avoided_.emplace_back(Avoided{&trigger});
        for (const triage::Trigger::Part& part : trigger.parts) each.completed_by.set(part.code);
      }
    }
  }

  /// Whether a graph or network holds an avoided trigger, given that its newest operator is `code`, at `index`.
  bool vetoes(const auto& model, auto code, size_t index) const {
    std::unique_ptr<triage::Dataflow> flow;
    return std::ranges::any_of(avoided_, [&](const Avoided& each) {
      if (!each.completed_by[static_cast<size_t>(code)]) return false;
      if (!flow) flow = triage::dataflow_of(model);
      return is_completed_by(*each.trigger, *flow, index);
    });
  }
  bool vetoes(const triage::TestCase& test) const {
    const std::unique_ptr<triage::Dataflow> flow = test.dialect().dataflow_of(test);
    return std::ranges::any_of(avoided_,
                               [&](const Avoided& each) { return !find_trigger(*each.trigger, *flow, 1).empty(); });
  }
  bool is_empty() const { return avoided_.empty(); }

 private:
  struct Avoided {
    const triage::Trigger* trigger;
    triage::OperatorSet completed_by;
  };
  std::vector<Avoided> avoided_;
};

FuzzCase fuzz_case_of(const targets::Target& target, KeptCase kept, uint64_t seed) {
  SeededChoices option_choices(kept.options_seed);
  FuzzCase made{target.draw_options(option_choices), std::move(kept.test)};
  if (made.test.source.is_imported()) {
    made.layer_features = generators::layer_features(frontends::read_tflite(made.test.source.file));
  }
  made.more_inputs = {kMoreInputs, derive_seed(seed, 1)};
  made.options_seed = kept.options_seed;
  return made;
}

/// Makes up to four edits to `parent`. Returns nothing if none gives a case that the campaign may run.
std::optional<FuzzCase> mutant_of(KeptCase parent, const triage::TestCase* partner, const targets::Target& target,
                                  const GeneratorOptions& generator, const Feedback& feedback,
                                  generators::Choices& choices) {
  SeededChoices option_choices(parent.options_seed);
  const targets::TargetPtr drawn = target.draw_options(option_choices);
  const Steering steering(feedback, *drawn);
  const generators::Support support = in_scope(drawn->support(), generator.scope);
  const auto is_allowed = [&](const triage::TestCase& test) {
    const auto allows = [&](const tosa::Node& node) { return support.allows(test.graph, node); };
    return test.operator_count() <= generator.most_operators && !test.inputs.empty() && !steering.vetoes(test) &&
           (test.source.is_imported() || std::ranges::all_of(test.graph.nodes, allows));
  };
  const int64_t wanted = choices.between(1, 4);
  int64_t edits = 0;
  for (int attempts = 0; edits < wanted && attempts < kMutationAttempts; ++attempts) {
    Result<triage::TestCase> mutant =
        attempt([&] { return parent.test.dialect().mutated(parent.test, partner, choices); });
    if (!mutant || !is_allowed(*mutant)) continue;
    parent.test = std::move(*mutant);
    ++edits;
  }
  return edits > 0 ? std::optional(fuzz_case_of(target, std::move(parent), choices.seed())) : std::nullopt;
}

std::optional<FuzzCase> mutated_case(const targets::Target& target, const GeneratorOptions& generator, uint64_t seed,
                                     const Feedback& feedback) {
  SeededChoices choices(derive_seed(seed, 3));
  const auto kept = [&]() -> std::optional<KeptCase> {
    if (feedback.kept.empty()) return std::nullopt;
    // The later a case was kept, the rarer its edges are.
    const std::array indices{choices.below(feedback.kept.size()), choices.below(feedback.kept.size())};
    return attempt([&] { return std::optional(load_kept(feedback.kept[std::ranges::max(indices)])); })
        .value_or(std::nullopt);
  };
  std::optional<KeptCase> parent;
  if (!generator.models.empty() && choices.percent(kPercentFromModels)) {
    parent = {choices.one_of(generator.models), derive_seed(seed, 0)};
  } else if (choices.percent(kPercentFromKept)) {
    parent = kept();
    if (parent && choices.percent(30)) parent->options_seed = derive_seed(seed, 0);
  }
  if (!parent) return std::nullopt;
  const std::optional<KeptCase> partner = kept();
  return mutant_of(std::move(*parent), partner ? &partner->test : nullptr, target, generator, feedback, choices);
}

}  // namespace

std::optional<FuzzCase> kept_case(const targets::Target& target, const GeneratorOptions& generator,
                                  const std::string& folder) {
  Result<KeptCase> kept = attempt([&] { return load_kept(folder); });
  if (!kept || kept->test.source.format != generator.source || kept->test.operator_count() > generator.most_operators) {
    return std::nullopt;
  }
  FuzzCase made = fuzz_case_of(target, std::move(*kept), generator.seed);
  made.folder = folder;
  return made;
}

FuzzCase make_case(const targets::Target& target, const GeneratorOptions& generator, uint64_t number,
                   const Feedback& feedback) {
  const uint64_t seed = derive_seed(generator.seed, number);
  if (std::optional<FuzzCase> mutant = mutated_case(target, generator, seed, feedback)) return std::move(*mutant);
  // Options have their own random sequence, so that fixing one by hand leaves the graphs unchanged.
  SeededChoices option_choices(derive_seed(seed, 0));
  SeededChoices choices(seed);
  FuzzCase made{.target = target.draw_options(option_choices), .options_seed = derive_seed(seed, 0)};

  const Steering steering(feedback, *made.target);
  if (generator.source == &frontends::kTflite) {
    const bool is_steered = !option_choices.percent(kPercentUnsteered);
    generators::GeneratedNetwork generated = generate_network(
        choices, generator.most_operators,
        [&](const frontends::Network& network) {
          return is_steered && steering.vetoes(network, network.layers.back().kind, network.layers.size() - 1);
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
      guidance.veto = [&](const tosa::Graph& graph, const tosa::Node& node) {
        return steering.vetoes(graph, node.op, &node - graph.nodes.data());
      };
    }
  }
  guidance.style = made.style;
  made.test = {generate_for_target(choices, in_scope(made.target->support(), generator.scope), guidance)};
  return made;
}

}  // namespace tosafuzz::fuzz
