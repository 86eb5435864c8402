#include "triage/recognition.h"

#include <algorithm>

namespace tosafuzz::triage {
namespace {

using targets::Target;
using targets::TargetPtr;

/// The most matches of one trigger that are tried in one case.
constexpr size_t kMostPlaces = 6;

bool fails_like(const Finding& finding, const TestCase& test, const Outcome& outcome) {
  return same_symptom(finding.outcome, outcome) &&
         test.dialect().is_rounding_fault(test, outcome) == (finding.key.ending == kRoundingEnding);
}

/// Removes one match of the trigger from `rest`, if that match alone fails as the finding does. Returns whether it did.
bool take_out(const Finding& finding, const Trigger& trigger, const Target& target, ReductionRunner& runner,
              TestCase& rest) {
  const std::unique_ptr<Dataflow> flow = rest.dialect().dataflow_of(rest);
  const bool exposes = trigger.needing("also-output") != nullptr;
  for (std::vector<bool>& place : find_trigger(trigger, *flow, kMostPlaces)) {
    flow->widen(place, target.support());
    const Result<TestCase> piece = attempt([&] { return flow->extract(place, exposes); });
    if (!piece || !fails_like(finding, *piece, runner.run(target, *piece))) continue;
    place.flip();
    Result<TestCase> others = attempt([&] { return flow->extract(place, /*expose=*/true); });
    if (!others) continue;
    rest = std::move(*others);
    return true;
  }
  return false;
}

/// The index of the first finding with a trigger that matches the whole reduced case, and with the same symptom.
std::optional<size_t> finding_with(std::span<const Finding> findings, const Reducer& reducer) {
  const TestCase test = reducer.test();
  const Trigger own = reducer.trigger();
  const auto shape_of = [](const Trigger& trigger) {
    return trigger.dialect->group_key(trigger, {Kind::kWrongResult});
  };
  for (const auto [index, k] : triggers_in(findings, *reducer.target(), test)) {
    const Trigger& trigger = findings[index].triggers[k];
    if (trigger.parts.size() == own.parts.size() && fails_like(findings[index], test, reducer.outcome()) &&
        shape_of(trigger) == shape_of(own)) {
      return index;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<TriggerIndex> triggers_in(std::span<const Finding> findings, const Target& target, const TestCase& test) {
  std::vector<TriggerIndex> list;
  if (findings.empty()) return list;
  const std::unique_ptr<Dataflow> flow = test.dialect().dataflow_of(test);
  for (size_t i = 0; i < findings.size(); ++i) {
    if (!concerns(findings[i], target)) continue;
    for (size_t k = 0; k < findings[i].triggers.size(); ++k) {
      if (!find_trigger(findings[i].triggers[k], *flow, 1).empty()) list.push_back({i, k});
    }
  }
  return list;
}

Explanation explain(std::span<const Finding> findings, const Target& target, const TestCase& test,
                    const Outcome& outcome, const ReductionRunner::Settings& trials) {
  Explanation explanation{.rest = test};
  std::vector<TriggerIndex> candidates = triggers_in(findings, target, test);
  const auto trigger = [&](TriggerIndex at) -> const Trigger& { return findings[at.finding].triggers[at.trigger]; };
  // Try small triggers first, since a larger one may fail only because it contains a smaller one.
  std::ranges::stable_sort(candidates, {}, [&](TriggerIndex at) { return trigger(at).parts.size(); });

  ReductionRunner runner(trials);
  TestCase rest = test;
  for (const TriggerIndex at : candidates) {
    if (!take_out(findings[at.finding], trigger(at), target, runner, rest)) continue;
    explanation.guilty.push_back(at);
    while (take_out(findings[at.finding], trigger(at), target, runner, rest)) continue;
  }
  if (explanation.guilty.empty()) return explanation;
  const Outcome after = rest.graph.nodes.empty() ? Outcome{} : runner.run(target, rest);
  if (after.failed()) explanation.rest = std::move(rest);
  const auto alike = std::ranges::find_if(explanation.guilty, [&](TriggerIndex at) {
    return same_symptom(findings[at.finding].outcome, outcome) && has_variant(findings[at.finding], outcome.kind);
  });
  if (after.kind == Kind::kAgreed && alike != explanation.guilty.end()) explanation.finding = alike->finding;
  return explanation;
}

Recognition recognise(std::span<const Finding> findings, const TargetPtr& target, const TestCase& test,
                      const ReductionRunner::Settings& trials) {
  ReductionRunner runner(trials);
  const std::unique_ptr<Reducer> reducer = test.dialect().reducer_for(runner, target, test);
  if (const Outcome& first = reducer->start(); !first.failed() || first.kind == Kind::kTimeout) {
    return {.target = target, .test = test};
  }
  reducer->reduce();
  Recognition result{finding_with(findings, *reducer), {}, reducer->target(), reducer->test()};
  add_trigger(result.seen, reducer->trigger());
  if (!result.finding) {
    reducer->substitute();
    result.finding = finding_with(findings, *reducer);
  }
  result.seen.outcome = {.kind = reducer->outcome().kind};
  result.seen.variant = variant_name(reducer->trigger(), reducer->test(), reducer->outcome());
  if (!result.finding) {
    reducer->loosen();
    reducer->reduce();
    reducer->substitute();
    result.finding = finding_with(findings, *reducer);
  }
  if (runner.spent()) result.finding.reset();
  return result;
}

}  // namespace tosafuzz::triage
