#pragma once

#include "fuzz/campaign.h"
#include "fuzz/case_runner.h"
#include "fuzz/groups.h"

namespace tosafuzz::fuzz {

/// How many of a shard's cases the feedback for the one at `position` comes from. That is fixed, so that results do not
/// depend on the number of jobs; and it lags, so that the other workers go on while one is in a long reduction.
uint64_t cases_behind(uint64_t position);

/// All that a campaign has learnt from its cases, which it is given in order. It grows only with new coverage, new
/// groups and the time of each reduction.
class CampaignState {
 public:
  CampaignState(const Campaign& campaign, std::vector<KnownFault> known, double checking_seconds);
  /// From what pack() gave.
  CampaignState(const Campaign& campaign, const nlohmann::json& packed);
  nlohmann::json pack() const;

  /// Takes the next case, when the campaign has run for `seconds`.
  void settle(const Record& record, double seconds);
  void add_campaign_cpu(double seconds) { summary_.timing.campaign_cpu += seconds; }

  /// For workers. It lasts until another is asked for.
  const Feedback& feedback_for(uint64_t position) const;
  Groups& groups() { return groups_; }
  /// Without findings, known faults or coverage.
  const Summary& counts() const { return summary_; }
  /// Without coverage, and marked as interrupted.
  Summary summary_so_far() const;
  /// No case can be added afterwards.
  Summary finish();

 private:
  void describe_campaign();
  void place(const Record& record);
  void cover(const Record& record);
  targets::TargetPtr target_of(const std::pair<size_t, std::string>& index_and_npu) const;
  void count(const Record& record);
  void update_feedback();

  const Campaign& campaign_;
  Groups groups_;
  std::map<std::string, Coverage> coverage_;
  /// For each of those, one of the campaign's targets and the NPU that it ran on.
  std::map<std::string, std::pair<size_t, std::string>> covered_;
  std::map<std::pair<size_t, std::string>, std::string> coverage_names_;  // Each is worked out once.
  /// By the count of cases that each comes from. They stay packed in the campaign's process, a tenth of their size.
  std::map<uint64_t, Bytes> feedback_;
  mutable std::optional<std::pair<uint64_t, Feedback>> unpacked_;
  Summary summary_;
};

}  // namespace tosafuzz::fuzz
