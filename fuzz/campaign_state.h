#pragma once

#include "fuzz/campaign.h"
#include "fuzz/case_runner.h"
#include "fuzz/findings_folder.h"

namespace tosafuzz::fuzz {

/// How many of a shard's cases the feedback for the case at `position` comes from. The number is fixed, so that results
/// do not depend on the number of jobs. It lags, so that the other workers go on while one is in a long reduction.
uint64_t cases_behind(uint64_t position);

/// All that a campaign has learnt from its cases, which it is given in order. It grows only with new coverage, new
/// groups and the time of each reduction.
class CampaignState {
 public:
  /// `checking_seconds` is the workers' time that went on checking the known faults.
  CampaignState(const Campaign& campaign, std::span<const results::KnownFault> known, double checking_seconds);
  /// Restores the state that pack() gave.
  CampaignState(const Campaign& campaign, std::string_view packed);
  std::string pack() const;

  /// Takes the record of the next case, when the campaign has run for `seconds`.
  void add(const Record& record, double seconds);
  void add_campaign_cpu(double seconds) { counts_.timing.campaign_cpu += seconds; }

  /// The feedback that a worker makes this case with. The reference lasts until the next call.
  const Feedback& feedback_for(uint64_t position) const;
  FindingsFolder& findings() { return findings_; }
  /// A summary that has only the counts, the seconds and the timing.
  const results::Summary& counts() const { return counts_; }
  /// The summary so far, without coverage.
  results::Summary summary(bool interrupted) const;
  /// The whole summary. No case can be added afterwards.
  results::Summary finish(bool interrupted);

  /// Lists all that a checkpoint holds. A change here needs a new number in checkpoint.cpp.
  void serialize(auto& archive) {
    results::for_each_count([&](const char* /*key*/, auto& count) { archive(count); }, counts_);
    archive(counts_.seconds, counts_.timing, digest_, findings_, coverage_, covered_, feedback_);
  }

 private:
  /// The index of one of the campaign's targets, and the name of the NPU that was drawn for it, if any.
  using TargetOnNpu = std::pair<size_t, std::string>;

  void place(const Record& record);
  void cover(const Record& record);
  targets::TargetPtr target_of(const TargetOnNpu& where) const;
  void count(const Record& record);
  void update_feedback();

  const Campaign& campaign_;
  results::Summary counts_;
  uint64_t digest_ = 0;
  FindingsFolder findings_;
  /// Both are keyed by Coverage::name_for(). `covered_` has the first target that had each name.
  std::map<std::string, Coverage> coverage_;
  std::map<std::string, TargetOnNpu> covered_;
  std::map<TargetOnNpu, std::string> coverage_names_;  // A cache.
  /// Snapshots of the feedback, by the number of cases that each comes from. Packed, they take a tenth of the memory.
  std::map<uint64_t, std::string> feedback_;
  mutable std::optional<std::pair<uint64_t, Feedback>> unpacked_;
};

}  // namespace tosafuzz::fuzz
