#include "triage/recognition.h"

#include <algorithm>
#include <ranges>

namespace tosafuzz::triage {
namespace {

using targets::Target;

/// The most matches of one trigger that are tried in one case.
constexpr size_t kMostPlaces = 6;

bool fails_like(const Finding& finding, const Outcome& outcome) {
  return outcome.failed() && accounts_for(finding.signatures, signature_of(outcome));
}

/// Returns the case that one match of the trigger makes alone, if that fails as the finding does.
std::optional<TestCase> guilty_piece(const Finding& finding, const Trigger& trigger, const Target& target,
                                     ReductionRunner& runner, const Dataflow& flow, std::vector<bool>& place) {
  flow.widen(place, target.support());
  Result<TestCase> piece = attempt([&] { return flow.extract(place, trigger.needing("also-output") != nullptr); });
  if (!piece || !fails_like(finding, runner.run(target, *piece))) return std::nullopt;
  return std::move(*piece);
}

/// Removes one match of the trigger from `rest`, if that match alone fails as the finding does, and needs no more than
/// the trigger to do so. Returns whether it did.
bool take_out(const Finding& finding, const Trigger& trigger, const Target& target, ReductionRunner& runner,
              TestCase& rest) {
  const std::unique_ptr<Dataflow> flow = rest.dialect().dataflow_of(rest);
  for (std::vector<bool>& place : find_trigger(trigger, *flow, kMostPlaces)) {
    const std::optional<TestCase> piece = guilty_piece(finding, trigger, target, runner, *flow, place);
    if (!piece) continue;
    const std::optional<TestCase> plain = piece->dialect().stripped(*piece, trigger);
    if (plain && !fails_like(finding, runner.run(target, *plain))) continue;
    place.flip();
    Result<TestCase> others = attempt([&] { return flow->extract(place, /*expose=*/true); });
    if (!others) continue;
    rest = std::move(*others);
    return true;
  }
  return false;
}

}  // namespace

std::vector<TriggerIndex> triggers_in(std::span<const Finding> findings, const Target& target, const TestCase& test) {
  std::vector<TriggerIndex> list;
  if (findings.empty()) return list;
  const std::unique_ptr<Dataflow> flow = test.dialect().dataflow_of(test);
  for (size_t i = 0; i < findings.size(); ++i) {
    if (!concerns(findings[i], target) || !findings[i].key.pass.empty()) continue;
    for (size_t k = 0; k < findings[i].triggers.size(); ++k) {
      if (!find_trigger(findings[i].triggers[k], *flow, 1).empty()) list.push_back({i, k});
    }
  }
  return list;
}

Explanation explain(std::span<const Finding> findings, const Target& target, const TestCase& test,
                    const Outcome& outcome, const ReductionRunner::Settings& trials) {
  Explanation explanation;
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
  if (after.failed()) {
    explanation.rest = std::move(rest);
    explanation.rest_outcome = after;
  }
  const auto alike = std::ranges::find_if(explanation.guilty, [&](TriggerIndex at) {
    // The operators after a fault change the size of its errors.
    Signature whole = signature_of(outcome);
    whole.is_off_by_one = true;
    return accounts_for(findings[at.finding].signatures, whole);
  });
  if (after.kind == Kind::kAgreed && alike != explanation.guilty.end()) explanation.finding = alike->finding;
  return explanation;
}

std::optional<Explanation> explain_by_stack(std::span<const Finding> findings, const Target& target,
                                            const TestCase& test, const Outcome& outcome) {
  const Signature now = signature_of(outcome);
  const auto same = std::ranges::find_if(findings, [&](const Finding& each) {
    return targets::program_of(each.target) == target.backend().name && is_same_crash(each.signatures, now);
  });
  if (same == findings.end()) return std::nullopt;
  Explanation explanation{triggers_in({&*same, 1}, target, test), same - findings.begin()};
  for (TriggerIndex& at : explanation.guilty) at.finding = same - findings.begin();
  if (explanation.guilty.empty() && same->triggers.size() < kMostVariants) return std::nullopt;
  return explanation;
}

std::optional<size_t> explain_by_pass(std::span<const Finding> findings, targets::TargetPtr& target,
                                      const TestCase& test, Outcome& outcome, const ReductionRunner::Settings& trials) {
  ReductionRunner runner(trials);
  std::optional<size_t> first;
  const std::vector<std::string> passes = target->info().general_passes;
  for (const std::string& pass : std::views::reverse(passes)) {
    // The operators after a fault change the size of its errors.
    Signature now = signature_of(outcome);
    now.is_off_by_one = true;
    const auto group = std::ranges::find_if(findings, [&](const Finding& each) {
      return each.key.pass == pass && concerns(each, *target) && std::cmp_greater(each.count, kMostVariants) &&
             accounts_for(each.signatures, now);
    });
    if (group == findings.end()) continue;
    targets::TargetPtr fewer = target->without(pass);
    Outcome rest = runner.run(*fewer, test);
    if (rest.kind == Kind::kAgreed) return first.value_or(group - findings.begin());
    if (!rest.failed()) continue;
    if (!first && !fails_like(*group, rest)) first = group - findings.begin();
    target = std::move(fewer);
    outcome = std::move(rest);
  }
  return std::nullopt;
}

std::optional<size_t> finding_with(std::span<const Finding> findings, const Reducer& reducer) {
  if (!reducer.target()->info().general_passes.empty()) return std::nullopt;
  const Trigger own = reducer.trigger();
  for (const auto [index, k] : triggers_in(findings, *reducer.target(), reducer.test())) {
    const Trigger& trigger = findings[index].triggers[k];
    if (trigger.parts.size() == own.parts.size() && (own.needs() & ~trigger.needs()).none() &&
        fails_like(findings[index], reducer.outcome())) {
      return index;
    }
  }
  return std::nullopt;
}

Reducer::SlipTest slips_into(std::span<const Finding> findings, ReductionRunner& runner) {
  if (findings.empty()) return nullptr;
  return [findings, &runner](const Target& target, const TestCase& from, const Outcome& before, const TestCase& to,
                             const Outcome& after) {
    const std::vector<TriggerIndex> held = triggers_in(findings, target, to);
    if (held.empty()) return false;
    const std::unique_ptr<Dataflow> earlier = from.dialect().dataflow_of(from);
    const std::unique_ptr<Dataflow> flow = to.dialect().dataflow_of(to);
    const size_t size = flow->operators.size();
    return std::ranges::any_of(held, [&](TriggerIndex at) {
      const Finding& finding = findings[at.finding];
      const Trigger& trigger = finding.triggers[at.trigger];
      const bool was_held = !find_trigger(trigger, *earlier, 1).empty();
      if (trigger.parts.size() < size) {
        std::vector<bool> place = find_trigger(trigger, *flow, 1).front();
        return !was_held && guilty_piece(finding, trigger, target, runner, *flow, place);
      }
      // Several operators that turn into a finding's own show that the fault does not depend on which they are.
      const bool is_new = was_held ? earlier->operators.size() == size && !fails_like(finding, before) : size == 1;
      return is_new && fails_like(finding, after);
    });
  };
}

}  // namespace tosafuzz::triage
