#pragma once

#include <array>

#include "fuzz/campaign.h"
#include "fuzz/corpus.h"
#include "targets/process.h"
#include "triage/investigation.h"
#include "triage/recognition.h"

namespace tosafuzz::fuzz {

/// A worker's report on one case.
struct Record {
  triage::Outcome outcome;
  int64_t operators = 0;
  uint64_t hash = 0;
  std::string npu;
  std::vector<std::array<size_t, 3>> triggers;  // For each trigger in the case: {group, trigger, 1 if at fault}.
  int64_t group = -1;
  std::optional<triage::Investigation> investigation;
  CaseCoverage coverage;
  double seconds = 0;
  double reduction_seconds = 0;
  /// The CPU time since the worker's previous case, up to this case's outcome. Triage is excluded.
  targets::CpuTime cpu;
  /// For an instrumented compiler: the edges that are new to the case's feedback, and those of them that show each
  /// time.
  std::string module;
  std::vector<targets::Edge> new_edges;
  std::vector<targets::Edge> steady_edges;
  /// If there are steady edges, the case or else the folder that already has it.
  std::optional<KeptCase> kept;
  std::string kept_folder;

  /// Writes or reads a record. Its outcome holds only kind, stage and reason.
  void serialize(auto& archive) {
    archive(outcome.kind, outcome.stage, outcome.reason, operators, hash, npu, triggers, group, investigation, coverage,
            seconds, reduction_seconds, cpu.own, cpu.others, module, new_edges, steady_edges, kept, kept_folder);
  }
};

/// Makes and runs a campaign's cases, and explains or reduces failures. A `position` is a case's index in its shard.
class CaseRunner {
 public:
  using FeedbackFor = std::function<const Feedback&(uint64_t position)>;

  /// The first cases are those in the folders `earlier`.
  CaseRunner(const Campaign& campaign, std::span<const std::string> earlier, FeedbackFor feedback_for,
             std::function<bool()> out_of_time)
      : campaign_(campaign),
        earlier_(earlier),
        feedback_for_(std::move(feedback_for)),
        out_of_time_(std::move(out_of_time)) {}

  /// Called in a worker: runs one case and returns its packed Record.
  std::string run(uint64_t position);
  /// Called in the main process: unpacks a reply. A case that ended its worker is run again in isolation.
  Record record_of(uint64_t position, const targets::Reply& reply);

 private:
  FuzzCase case_at(uint64_t position) const;
  /// `death` is set if the case has ended a worker. Every run of the target then gets a worker of its own.
  Record run(uint64_t position, const std::optional<triage::Outcome>& death);
  triage::Outcome first_outcome(FuzzCase& made, bool isolated) const;
  void note_edges(const FuzzCase& made, const CodeCoverage& so_far, bool isolated, Record& record) const;
  void place_valid(const FuzzCase& made, const Feedback& feedback, bool isolated, Record& record) const;
  triage::TriageOptions triage_options(const Feedback& feedback, const triage::ReductionRunner::Settings& trials) const;
  std::vector<triage::TriggerIndex> find_group(FuzzCase made, const Feedback& feedback, bool isolated,
                                               Record& record) const;
  std::optional<size_t> flaky_group(const FuzzCase& made, const Feedback& feedback, bool isolated,
                                    triage::Outcome& seen) const;

  const Campaign& campaign_;
  std::span<const std::string> earlier_;
  FeedbackFor feedback_for_;
  std::function<bool()> out_of_time_;
  targets::CpuTime accounted_;  // The worker's CPU time that is already in a record, or was spent on triage.
};

}  // namespace tosafuzz::fuzz
