#pragma once

#include <functional>

#include "triage/judge.h"
#include "triage/trigger.h"

namespace tosafuzz::triage {

/// Runs a reduction's trials, up to a budget. The budget is counted in trials and not in time, so that results repeat.
class ReductionRunner {
 public:
  struct Settings {
    targets::WorkerLimits limits;
    /// Run each trial in a worker of its own, for a target that can bring down the process that runs it.
    bool isolated = false;
    /// Once this returns true, the budget counts as spent.
    std::function<bool()> out_of_time = [] { return false; };
  };

  explicit ReductionRunner(Settings settings) : settings_(std::move(settings)) {}

  /// Once the budget is spent, every trial is skipped.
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

/// Makes a failing case smaller and plainer. This class decides whether a candidate fails in the same way, and
/// simplifies the target's options. Each dialect derives from it to supply the edits.
class Reducer {
 public:
  Reducer(ReductionRunner& runner, targets::TargetPtr target) : runner_(&runner), target_(std::move(target)) {}
  Reducer(const Reducer&) = default;
  Reducer& operator=(const Reducer&) = delete;
  virtual ~Reducer() = default;
  virtual std::unique_ptr<Reducer> clone() const = 0;

  /// Runs the case as the reducer has it, to learn the failure that every later step must keep. If that run times out,
  /// `on_timeout` takes its place: a graph that is too slow for a trial may have a part that is not.
  const Outcome& start(const std::optional<Outcome>& on_timeout = {});
  /// From now on a step need only keep the symptom. What is left then is the minimal case, which this failure shares
  /// with the other failures of its cause.
  void loosen() { loose_ = true; }
  void continue_with(ReductionRunner& runner) { runner_ = &runner; }

  /// Takes away operators, options and properties.
  virtual void reduce() = 0;
  /// Replaces the operators that are left with plainer ones.
  virtual void substitute() {}
  /// Makes the tensors small and the numbers simple. The trigger stays as it is.
  virtual void shrink() = 0;
  /// Replaces all data. Returns false, and changes nothing, if the failure does not survive that.
  virtual bool synthesise() = 0;
  /// Gives every tensor a name that says nothing.
  virtual void anonymise() = 0;

  /// The smallest failing case so far, with its trigger, target and outcome.
  virtual TestCase test() const = 0;
  virtual Trigger trigger() const = 0;
  const targets::TargetPtr& target() const { return target_; }
  const Outcome& outcome() const { return outcome_; }

 protected:
  enum class Verdict : uint8_t { kNoEvidence, kLost, kKept, kAccepted };

  /// Runs a candidate. If it fails in the same way and `accepts` agrees, its outcome becomes the reducer's, and the
  /// caller must keep the candidate.
  Verdict judge_candidate(TestCase candidate, const std::function<bool(const Outcome&)>& accepts);
  /// Gives one of the target's options a plainer value, if the failure survives that. Returns whether it did.
  bool simplify_options();
  bool is_spent() const { return runner_->spent(); }

 private:
  /// The same failure has the same kind, rule and message, and no new assumption. A wrong result also keeps a suspect.
  bool is_same_failure(const Outcome& outcome) const;

  ReductionRunner* runner_;
  targets::TargetPtr target_;
  Outcome outcome_;
  bool loose_ = false;
};

}  // namespace tosafuzz::triage
