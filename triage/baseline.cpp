#include "triage/baseline.h"

namespace tosafuzz::triage {

Outcome compared_with(const Baseline& baseline, Outcome now) {
  if (baseline.target.empty()) return now;
  const std::string name =
      baseline.version.empty() ? "the baseline" : fmt::format("the baseline, {},", baseline.version);
  const auto failure = [&](Kind kind, std::string detail) {
    std::tie(now.kind, now.detail, now.reason, now.baseline) = std::tuple(kind, std::move(detail), "", baseline);
    return std::move(now);
  };
  if (now.is_refusal) return failure(Kind::kNewlyRefused, fmt::format("{}; {} takes it", now.detail, name));
  if (now.kind != Kind::kAgreed) return now;
  if (!now.reason.empty()) return failure(Kind::kLeftNpu, fmt::format("{}; {} uses the NPU", now.reason, name));
  if (targets::moves_work_to_cpu(baseline.costs, now.costs)) {
    return failure(Kind::kLeftNpu,
                   fmt::format("the CPU has {} multiply-adds or elements to compute, where {} leaves it {}",
                               now.costs.at(targets::kCpuWork), name, baseline.costs.at(targets::kCpuWork)));
  }
  for (const auto& [cost, before, after] : targets::growths(baseline.costs, now.costs, kAllowedSlowdown)) {
    if (cost != targets::kCycles || before == 0) continue;
    now.assumptions = {std::string(kTimingModel)};
    return failure(Kind::kSlower, fmt::format("an estimated {} cycles, {:.2f} times the {} that {} takes", after,
                                              static_cast<double>(after) / static_cast<double>(before), before, name));
  }
  return now;
}

Outcome compared_with_baseline(const targets::Target& target, Outcome now,
                               const std::function<Outcome(const targets::Target&, bool has_failed)>& judge_on) {
  if (now.kind == Kind::kSkipped && !now.is_refusal) return now;
  const targets::TargetPtr earlier = target.baseline();
  if (!earlier) return {Kind::kSkipped, {}, "the baseline lacks one of the options"};
  Outcome before = judge_on(*earlier, now.failed());
  if (before.reason.ends_with(targets::kCannotStart)) return before;
  if (now.failed()) return before.failed() ? Outcome{Kind::kSkipped, {}, "the baseline fails too"} : std::move(now);
  if (!is_compiled_rightly(before)) return now;
  return compared_with({earlier->name(), earlier->version(), before.costs}, std::move(now));
}

TestCase held_to(const Outcome& stored, TestCase test) {
  test.baseline = stored.baseline;
  return test;
}

}  // namespace tosafuzz::triage
