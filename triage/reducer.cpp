#include "triage/reducer.h"

#include <algorithm>

namespace tosafuzz::triage {
namespace {

/// Strips numbers and names from a message, so that messages from different cases can be compared.
std::string skeleton(std::string_view message) {
  std::string text;
  for (size_t at = 0; at < message.size();) {
    const std::string_view word = message.substr(at, message.find(' ', at) - at);
    if (word.find_first_of("0123456789%'") == std::string_view::npos) text += word;
    at += word.size() + 1;
  }
  return text;
}

bool fails_exactly_as(const Outcome& old, const Outcome& outcome) {
  // A wrong result may gain a rule, since its dependence on one shows only once any other fault is gone.
  const bool gains_rule = old.kind == Kind::kWrongResult && old.rule.empty();
  const auto is_old = [&](const std::string& rule) {
    return rule == outcome.rule || std::ranges::count(old.assumptions, rule) > 0;
  };
  return outcome.kind == old.kind && (outcome.rule == old.rule || gains_rule) &&
         std::ranges::all_of(outcome.assumptions, is_old) &&
         (old.kind != Kind::kInternalError || skeleton(outcome.detail) == skeleton(old.detail));
}

}  // namespace

Outcome ReductionRunner::run(const targets::Target& target, TestCase test, Depth depth) {
  if (spent()) return {Kind::kSkipped, {}, "no trials are left"};
  targets::allow_more_time(settings_.isolated ? targets::kAnyTime : std::chrono::milliseconds(0));
  const auto attempt_once = [&](bool short_timeout) {
    test.short_timeout = short_timeout;
    return settings_.isolated ? judge_in_worker(target, test, kernels::Path::kVector, settings_.limits, depth)
                              : judge(target, test, kernels::Path::kVector, depth);
  };
  Outcome outcome = attempt_once(pace_ != Pace::kSlow);
  // The first trial to exceed the short timeout is rerun with the full one, to tell a slow target from one that hangs.
  if (outcome.kind == Kind::kTimeout && pace_ == Pace::kUnknown) {
    outcome = attempt_once(false);
    pace_ = outcome.kind == Kind::kTimeout ? Pace::kHangs : Pace::kSlow;
  }
  left_ -= outcome.kind == Kind::kTimeout ? kTimeOutCost : target.info().trial_cost;
  return outcome;
}

const Outcome& Reducer::start(const std::optional<Outcome>& on_timeout) {
  outcome_ = runner_->run(*target_, test(), Depth::kLocation);
  if (outcome_.kind == Kind::kTimeout && on_timeout) outcome_ = *on_timeout;
  return outcome_;
}

bool Reducer::is_same_failure(const Outcome& outcome) const {
  const Outcome& old = outcome_;
  if (!(loose_ ? same_symptom(old, outcome) : fails_exactly_as(old, outcome))) return false;
  if (old.kind != Kind::kWrongResult || outcome.kind != Kind::kWrongResult) return true;
  const std::vector<OperatorName>& suspects = old.location.suspects;
  return outcome.location.step == old.location.step &&
         (suspects.empty() || std::ranges::find_first_of(suspects, outcome.location.suspects, {}, &OperatorName::result,
                                                         &OperatorName::result) != suspects.end());
}

Reducer::Verdict Reducer::judge_candidate(TestCase candidate, const std::function<bool(const Outcome&)>& accepts) {
  Outcome outcome = runner_->run(*target_, std::move(candidate), Depth::kLocation);
  if (outcome.kind == Kind::kSkipped) return Verdict::kNoEvidence;
  if (!is_same_failure(outcome)) return outcome.kind == Kind::kTimeout ? Verdict::kNoEvidence : Verdict::kLost;
  if (!accepts(outcome)) return Verdict::kKept;
  outcome_ = std::move(outcome);
  return Verdict::kAccepted;
}

bool Reducer::simplify_options() {
  for (const targets::TargetPtr& target : target_->simpler()) {
    Outcome outcome = runner_->run(*target, test(), Depth::kLocation);
    if (!is_same_failure(outcome)) continue;
    target_ = target;
    outcome_ = std::move(outcome);
    return true;
  }
  return false;
}

}  // namespace tosafuzz::triage
