#include "triage/prober.h"

namespace tosafuzz::triage {

Outcome Prober::run(const targets::Target& target, TestCase test, Depth depth) {
  if (spent()) return {Kind::kSkipped, {}, "no trials are left"};
  targets::allow_more_time(settings_.isolated ? targets::kAnyTime : std::chrono::milliseconds(0));
  test.hurried = true;
  Outcome outcome = settings_.isolated ? judge_in_worker(target, test, kernels::Path::kVector, settings_.limits, depth)
                                       : judge(target, test, kernels::Path::kVector, depth);
  left_ -= outcome.kind == Kind::kTimeout ? kTimeOutCost : target.trial_cost();
  return outcome;
}

}  // namespace tosafuzz::triage
