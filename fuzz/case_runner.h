#pragma once

#include <array>

#include "fuzz/campaign.h"
#include "targets/process.h"
#include "triage/investigation.h"
#include "triage/recognition.h"

namespace tosafuzz::fuzz {

/// What a worker has to say of a case.
struct Record {
  triage::Outcome outcome;
  int64_t operators = 0;
  uint64_t hash = 0;
  std::string npu;
  std::vector<std::array<size_t, 3>> triggers;  // Of those that the graph holds: the group, the trigger, 1 if guilty.
  int64_t group = -1;
  std::vector<triage::Trigger> new_triggers;  // For that group.
  std::optional<triage::Investigation> investigation;
  CaseCoverage coverage;
  double seconds = 0;
  double reduction_seconds = 0;
  /// Since the worker's last case, up to the verdict on this one.
  targets::CpuTime cpu;

  /// Writes or reads a record. Its outcome holds only kind, stage and reason.
  void serialize(auto& archive) {
    archive(outcome.kind, outcome.stage, outcome.reason, operators, hash, npu, triggers, group, new_triggers,
            investigation, coverage, seconds, reduction_seconds, cpu.own, cpu.others);
  }
};

/// The workers' side of a campaign: it makes a case, runs it, and explains or reduces a failure. Cases are named by
/// their position in the shard.
class CaseRunner {
 public:
  using FeedbackFor = std::function<const Feedback&(uint64_t position)>;

  CaseRunner(const Campaign& campaign, FeedbackFor feedback_for, std::function<bool()> out_of_time)
      : campaign_(campaign), feedback_for_(std::move(feedback_for)), out_of_time_(std::move(out_of_time)) {}

  /// In a worker: runs these cases together, where their targets prefer that.
  void run_batch(std::span<const uint64_t> positions);
  /// In a worker: its answer for one case.
  std::string run(uint64_t position);
  /// In the campaign's process. A case that ended its worker is examined again.
  Record record_of(uint64_t position, const targets::Reply& reply);

 private:
  FuzzCase case_at(uint64_t position) const;
  Record run(uint64_t position, bool isolated);
  triage::Outcome first_outcome(uint64_t position, FuzzCase& made, bool isolated);
  void place_valid(const FuzzCase& made, const Feedback& feedback, bool isolated, Record& record) const;
  triage::TriageOptions triage_options(const Feedback& feedback, const triage::ReductionRunner::Settings& trials) const;
  std::vector<triage::TriggerIndex> find_group(const FuzzCase& made, const Feedback& feedback, bool isolated,
                                               Record& record) const;
  void reduce(const targets::TargetPtr& target, const triage::TestCase& test, const Feedback& feedback,
              const triage::ReductionRunner::Settings& trials, Record& record) const;

  const Campaign& campaign_;
  FeedbackFor feedback_for_;
  std::function<bool()> out_of_time_;
  /// The cases that have agreed in a batch, and the time that it took, which the next record is charged with.
  std::map<uint64_t, triage::Outcome> agreed_;
  double batch_seconds_ = 0;
  targets::CpuTime accounted_;  // The worker's time that is in a record, or that went on failures.
};

}  // namespace tosafuzz::fuzz
