#include "triage/reduce/runner.h"

namespace tosafuzz::triage {

Outcome ReductionRunner::run(const targets::Target& target, TestCase test, Depth depth) {
  if (spent()) return {Kind::kSkipped, {}, "no trials are left"};
  targets::allow_more_time(settings_.isolated ? targets::kAnyTime : std::chrono::milliseconds(0));
  const auto attempt_once = [&](bool short_timeout) {
    test.short_timeout = short_timeout;
    return settings_.isolated ? judge_in_worker(target, test, kernels::Path::kVector, settings_.limits, depth)
                              : judge(target, test, kernels::Path::kVector, depth);
  };
  Outcome outcome = attempt_once(pace_ != Pace::kSlow);
  // The first trial that runs out of its short time gets the full one, to tell a slow target from one that hangs.
  if (outcome.kind == Kind::kTimeout && pace_ == Pace::kUnknown) {
    outcome = attempt_once(false);
    pace_ = outcome.kind == Kind::kTimeout ? Pace::kHangs : Pace::kSlow;
  }
  left_ -= outcome.kind == Kind::kTimeout ? kTimeOutCost : target.trial_cost();
  return outcome;
}

}  // namespace tosafuzz::triage
