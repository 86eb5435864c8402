#pragma once

#include <functional>

#include "triage/judge.h"
#include "triage/signature.h"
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

  /// Runs one trial. Once the budget is spent, every trial is skipped.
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

/// Reduces a failing case. This base judges candidates and simplifies options; each dialect's subclass has the edits.
class Reducer {
 public:
  Reducer(ReductionRunner& runner, targets::TargetPtr target) : runner_(&runner), target_(std::move(target)) {}
  Reducer(const Reducer&) = default;
  Reducer& operator=(const Reducer&) = delete;
  virtual ~Reducer() = default;
  virtual std::unique_ptr<Reducer> clone() const = 0;

  /// Runs the current case to learn the failure that every later step must keep. If that run times out, `on_timeout` is
  /// used as its outcome: a graph that is too slow for a trial may have a part that is not.
  const Outcome& start(const std::optional<Outcome>& on_timeout = {});
  /// From now on, steps need only keep symptom_of(). That leads to the minimal case, which failures of one cause share.
  void loosen() { loose_ = true; }
  /// Says whether a step from one failing case to another has left the fault for a different one.
  using SlipTest = std::function<bool(const targets::Target& target, const TestCase& from, const Outcome& before,
                                      const TestCase& to, const Outcome& after)>;
  /// From now on, a step that slips counts as one that loses the failure.
  void guard_with(SlipTest slips) { slips_ = std::move(slips); }
  void continue_with(ReductionRunner& runner) { runner_ = &runner; }

  /// Removes the operators, options and properties that the failure does not need.
  virtual void reduce() = 0;
  /// Replaces the operators that are left with plainer ones.
  virtual void substitute() {}
  /// Tries each operator with other types, so that the trigger can leave out those with which the case passes.
  virtual void probe_types() {}
  /// Drops from the trigger each property without which the failure was only lost by unlucky data. Returns false if
  /// the case fails on too few sets of data to tell.
  virtual bool prove_needs() { return true; }
  /// Makes the tensors small and the numbers simple. The trigger stays as it is.
  virtual void shrink() = 0;
  /// Replaces all data. Returns false, and changes nothing, if the failure does not survive that.
  virtual bool synthesise() = 0;
  /// Replaces the tensors' names with meaningless ones.
  virtual void anonymise() = 0;

  /// The smallest failing case so far, with its trigger, target and outcome.
  virtual TestCase test() const = 0;
  virtual Trigger trigger() const = 0;
  const targets::TargetPtr& target() const { return target_; }
  const Outcome& outcome() const { return outcome_; }
  /// The ways in which cases with the present operators have failed.
  const Signatures& signatures() const { return signatures_; }

 protected:
  enum class Verdict : uint8_t { kNoEvidence, kLost, kKept, kAccepted };

  /// Runs a candidate. kAccepted means it fails in the same way and `accepts` agrees; the caller must then adopt it.
  Verdict judge_candidate(const TestCase& candidate, const std::function<bool(const Outcome&)>& accepts);
  /// Gives one of the target's options a plainer value, if the failure survives that. Returns whether it did.
  bool simplify_options();
  bool is_spent() const { return runner_->spent(); }

 private:
  /// Runs a candidate, which need not go beyond the stage that has reported an error or crashed.
  Outcome trial(const targets::Target& target, TestCase candidate);
  /// Requires the same kind, rule and message and no new assumption, or after loosen() the same symptom.
  /// A wrong result must also keep its compiler step and one of its suspects.
  bool is_same_failure(const Outcome& outcome) const;

  ReductionRunner* runner_;
  targets::TargetPtr target_;
  Outcome outcome_;
  bool loose_ = false;
  SlipTest slips_;
  Signatures signatures_;
  int64_t signed_operators_ = 0;  // The number of operators in the cases that `signatures_` come from.
};

}  // namespace tosafuzz::triage
