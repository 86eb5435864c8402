#pragma once

#include <functional>

#include "triage/draft.h"

namespace tosafuzz::triage {

/// A case with what a target made of it.
struct Candidate {
  targets::TargetPtr target;
  Draft draft;
  Outcome outcome;
};

/// Runs trial cases, up to a budget. That is counted in trials and not in time, so that results repeat.
class ReductionRunner {
 public:
  struct Settings {
    targets::WorkerLimits limits;
    /// A worker for each trial: for a target that can bring down the process that runs it.
    bool isolated = false;
    /// Ends the budget early.
    std::function<bool()> out_of_time = [] { return false; };
  };

  explicit ReductionRunner(Settings settings) : settings_(std::move(settings)) {}

  /// Once the budget is spent, every trial is skipped.
  Outcome run(const targets::Target& target, const Draft& draft, Depth depth = Depth::kVerdict) {
    return run(target, case_of(draft), depth);
  }
  Outcome run(const targets::Target& target, TestCase test, Depth depth = Depth::kVerdict);
  bool spent() const { return left_ <= 0 || settings_.out_of_time(); }

 private:
  static constexpr int kTrials = 2000;
  static constexpr int kTimeOutCost = kTrials / 40;

  enum class Pace : uint8_t { kUnknown, kSlow, kHangs };

  Settings settings_;
  Pace pace_ = Pace::kUnknown;
  int left_ = kTrials;
};

}  // namespace tosafuzz::triage
