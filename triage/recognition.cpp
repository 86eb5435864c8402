#include "triage/recognition.h"

#include <algorithm>

#include "triage/layers/inquiry.h"
#include "triage/reduce/reducer.h"

namespace tosafuzz::triage {
namespace {

using targets::Target;
using targets::TargetPtr;

/// Of one trigger in one graph.
constexpr size_t kMostPlaces = 6;

/// A piece must not end in a type that the target cannot store, nor leave the rest to begin with one.
void take_in_wide_neighbours(const tosa::Graph& graph, std::vector<bool>& marks) {
  const std::vector<int> producer = producers(graph);
  for (size_t i = 0; i < marks.size(); ++i) {
    if (graph.nodes[i].inputs.empty()) continue;
    const tosa::ValueId id = graph.nodes[i].inputs.front();
    if (graph.type(id).dtype == tosa::DType::kInt48 && producer[id] >= 0 && (marks[i] || marks[producer[id]])) {
      marks[i] = marks[producer[id]] = true;
    }
  }
}

/// Takes one place out of `rest` if it fails alone as the finding does.
bool take_out(const Finding& finding, const Trigger& trigger, const Target& target, ReductionRunner& runner,
              Draft& rest) {
  const bool exposes = std::ranges::any_of(
      trigger.parts, [](const Trigger::Part& part) { return part.properties[property_named("also-output")]; });
  for (std::vector<bool>& place : find_trigger(trigger, rest.graph, kMostPlaces)) {
    if (!target.support().stored_int48) take_in_wide_neighbours(rest.graph, place);
    const Result<Draft> piece = attempt([&] { return extract(rest, place, exposes); });
    if (!piece || !same_symptom(runner.run(target, *piece), finding.outcome)) continue;
    place.flip();
    Result<Draft> others = attempt([&] { return extract(rest, place, /*expose=*/true); });
    if (!others) continue;
    rest = std::move(*others);
    return true;
  }
  return false;
}

/// The first with a trigger that is the whole of the reduced case.
std::optional<size_t> finding_with(std::span<const Finding> findings, const Reducer& reducer) {
  const Candidate& best = reducer.best();
  const Key key = outline_key(reducer.trigger(), {});
  for (const auto [index, k] : triggers_in(findings, *best.target, best.draft.graph)) {
    const Trigger& trigger = findings[index].triggers[k];
    if (trigger.parts.size() == best.draft.graph.nodes.size() && same_symptom(findings[index].outcome, best.outcome) &&
        outline_key(trigger, {}) == key) {
      return index;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<TriggerIndex> triggers_in(std::span<const Finding> findings, const Target& target,
                                      const tosa::Graph& graph) {
  std::vector<TriggerIndex> list;
  if (findings.empty()) return list;
  const OperatorSet present = operators_in(graph);
  for (size_t i = 0; i < findings.size(); ++i) {
    if (!concerns(findings[i], target)) continue;
    for (size_t k = 0; k < findings[i].triggers.size(); ++k) {
      const Trigger& trigger = findings[i].triggers[k];
      if (has_parts_among(trigger, present) && !find_trigger(trigger, graph, 1).empty()) list.push_back({i, k});
    }
  }
  return list;
}

Explanation explain(std::span<const Finding> findings, const Target& target, const TestCase& test,
                    const Outcome& outcome, const ReductionRunner::Settings& probing) {
  Explanation explanation{.rest = test};
  if (test.is_network()) return explanation;
  std::vector<TriggerIndex> candidates = triggers_in(findings, target, test.graph);
  if (candidates.empty()) return explanation;
  const auto trigger = [&](TriggerIndex at) -> const Trigger& { return findings[at.finding].triggers[at.trigger]; };
  // A larger trigger may fail only because it holds a smaller one.
  std::ranges::stable_sort(candidates, {}, [&](TriggerIndex at) { return trigger(at).parts.size(); });

  ReductionRunner runner(probing);
  Draft rest = draft_of(test.graph, test.inputs);
  for (const TriggerIndex at : candidates) {
    if (!take_out(findings[at.finding], trigger(at), target, runner, rest)) continue;
    explanation.guilty.push_back(at);
    while (take_out(findings[at.finding], trigger(at), target, runner, rest)) continue;
  }
  if (explanation.guilty.empty()) return explanation;
  const Outcome after = rest.graph.nodes.empty() ? Outcome{} : runner.run(target, rest);
  if (after.failed()) explanation.rest = case_of(rest);
  const auto alike = std::ranges::find_if(explanation.guilty, [&](TriggerIndex at) {
    return same_symptom(findings[at.finding].outcome, outcome) && has_variant(findings[at.finding], outcome.kind);
  });
  if (after.kind == Kind::kAgreed && alike != explanation.guilty.end()) explanation.finding = alike->finding;
  return explanation;
}

Recognition recognise(std::span<const Finding> findings, const TargetPtr& target, const TestCase& test,
                      const ReductionRunner::Settings& probing) {
  if (test.is_network()) return recognise_network(findings, target, test, probing);
  ReductionRunner runner(probing);
  Candidate first{target, draft_of(test.graph, test.inputs)};
  first.outcome = runner.run(*target, first.draft, Depth::kLocation);
  Recognition result{.target = target, .test = test};
  if (!first.outcome.failed() || first.outcome.kind == Kind::kTimeout) return result;

  Reducer reducer(runner, std::move(first));
  reducer.reduce();
  add_trigger(result.seen, reducer.trigger());
  result.target = reducer.best().target;
  result.test = case_of(reducer.best().draft);
  result.finding = finding_with(findings, reducer);
  if (!result.finding) {
    reducer.substitute();
    result.finding = finding_with(findings, reducer);
  }
  result.seen.outcome = {.kind = reducer.best().outcome.kind};
  result.seen.variant = name_for(whole_key(reducer.trigger(), ending_for(reducer.best().outcome)));
  if (!result.finding) {
    reducer.loosen();
    reducer.reduce();
    reducer.substitute();
    result.finding = finding_with(findings, reducer);
  }
  if (runner.spent()) result.finding.reset();
  return result;
}

}  // namespace tosafuzz::triage
