#include "triage/reducer.h"

#include <algorithm>

namespace tosafuzz::triage {
namespace {

bool fails_exactly_as(const Outcome& old, const Outcome& outcome) {
  // A wrong result may gain a rule, since its dependence on one shows only once any other fault is gone.
  const bool gains_rule = old.kind == Kind::kWrongResult && old.rule.empty();
  const auto is_old = [&](const std::string& rule) {
    return rule == outcome.rule || std::ranges::count(old.assumptions, rule) > 0;
  };
  return outcome.kind == old.kind && (outcome.rule == old.rule || gains_rule) &&
         std::ranges::all_of(outcome.assumptions, is_old) && signature_of(outcome).message == signature_of(old).message;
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
  const TestCase first = test();
  outcome_ = runner_->run(*target_, first, Depth::kLocation);
  if (outcome_.kind == Kind::kTimeout && on_timeout) outcome_ = *on_timeout;
  signatures_ = {signature_of(outcome_)};
  signed_operators_ = first.operator_count();
  return outcome_;
}

bool Reducer::is_same_failure(const Outcome& outcome) const {
  const Outcome& old = outcome_;
  if (!(loose_ ? same_symptom(old, outcome) : fails_exactly_as(old, outcome))) return false;
  if (contradicts({signature_of(old)}, signature_of(outcome))) return false;
  if (old.code.has_crashed != outcome.code.has_crashed) return false;
  if (old.kind != Kind::kWrongResult || outcome.kind != Kind::kWrongResult) return true;
  const std::vector<OperatorName>& suspects = old.location.suspects;
  return outcome.location.step == old.location.step &&
         (suspects.empty() || std::ranges::find_first_of(suspects, outcome.location.suspects, {}, &OperatorName::result,
                                                         &OperatorName::result) != suspects.end());
}

Outcome Reducer::trial(const targets::Target& target, TestCase candidate) {
  if (outcome_.kind == Kind::kInternalError || outcome_.kind == Kind::kCrash) candidate.last_stage = outcome_.stage;
  return runner_->run(target, std::move(candidate), Depth::kLocation);
}

Reducer::Verdict Reducer::judge_candidate(const TestCase& candidate,
                                          const std::function<bool(const Outcome&)>& accepts) {
  Outcome outcome = trial(*target_, candidate);
  if (outcome.kind == Kind::kSkipped) return Verdict::kNoEvidence;
  if (!is_same_failure(outcome)) return outcome.kind == Kind::kTimeout ? Verdict::kNoEvidence : Verdict::kLost;
  if (slips_ && slips_(*target_, test(), outcome_, candidate, outcome)) return Verdict::kLost;
  const bool is_accepted = accepts(outcome);
  const int64_t operators = candidate.operator_count();
  // Operators that come after a fault change the size of its errors.
  if (is_accepted && std::exchange(signed_operators_, operators) != operators) signatures_.clear();
  if (operators == signed_operators_) add_signatures(signatures_, {signature_of(outcome)});
  if (!is_accepted) return Verdict::kKept;
  outcome_ = std::move(outcome);
  return Verdict::kAccepted;
}

bool Reducer::simplify_options() {
  for (const targets::TargetPtr& target : target_->simpler()) {
    Outcome outcome = trial(*target, test());
    if (!is_same_failure(outcome)) continue;
    target_ = target;
    outcome_ = std::move(outcome);
    return true;
  }
  return false;
}

}  // namespace tosafuzz::triage
