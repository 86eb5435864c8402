#pragma once

#include "fuzz/campaign.h"
#include "fuzz/case_runner.h"
#include "fuzz/findings_folder.h"
#include "fuzz/retries.h"

namespace tosafuzz::fuzz {

/// Returns how many of the shard's first cases supply the feedback for the case at `position`. The number is fixed, so
/// results do not depend on the number of jobs. It lags, so other workers keep going during a long reduction.
uint64_t cases_behind(uint64_t position);

/// All that a campaign has learnt from its cases. It grows only with new coverage, new groups and reduction times.
class CampaignState {
 public:
  CampaignState(const Campaign& campaign, std::span<const results::KnownFault> known, const Retries& retries);
  /// Restores a state from the result of pack().
  CampaignState(const Campaign& campaign, std::string_view packed);
  std::string pack() const;

  /// Adds the record of the next case, in case order. `seconds` is how long the campaign has run.
  void add(const Record& record, double seconds);
  void add_campaign_cpu(double seconds) { counts_.timing.campaign_cpu += seconds; }

  /// Returns the feedback for generating the case at `position`. The reference is valid until the next call.
  const Feedback& feedback_for(uint64_t position) const;
  /// The folders of the cases that earlier nights have kept in the store.
  const std::vector<std::string>& earlier_kept() const { return earlier_kept_; }
  FindingsFolder& findings() { return findings_; }
  /// Returns a summary that has only the counts, the seconds and the timing.
  const results::Summary& counts() const { return counts_; }
  /// Returns the summary so far, without coverage.
  results::Summary summary(bool interrupted) const;
  /// Returns the complete summary.
  results::Summary finish(bool interrupted);

  /// Lists all that a checkpoint holds. After a change here, raise the number in kRelease (checkpoint.cpp).
  void serialize(auto& archive) {
    results::for_each_count([&](const char* /*key*/, auto& count) { archive(count); }, counts_);
    archive(counts_.seconds, counts_.timing, digest_, findings_, coverage_, covered_, feedback_, avoids_known_, code_,
            kept_, earlier_kept_);
  }

 private:
  /// The index of one of the campaign's targets, and the name of the NPU that was drawn for it, if any.
  using TargetOnNpu = std::pair<size_t, std::string>;

  void place(const Record& record);
  void cover(const Record& record);
  void cover_code(const Record& record);
  targets::TargetPtr target_of(const TargetOnNpu& where) const;
  void count(const Record& record);
  void update_feedback();

  const Campaign& campaign_;
  results::Summary counts_;
  uint64_t digest_ = 0;
  bool avoids_known_ = false;
  FindingsFolder findings_;
  /// `coverage_` and `covered_` are keyed by Coverage::name_for(). `covered_` holds the first target with each name.
  std::map<std::string, Coverage> coverage_;
  std::map<std::string, TargetOnNpu> covered_;
  std::map<TargetOnNpu, std::string> coverage_names_;  // Caches Coverage::name_for().
  std::vector<CodeCoverage> code_;                     // By target.
  std::vector<std::string> kept_;
  std::vector<std::string> earlier_kept_;
  /// Feedback snapshots, keyed by the number of cases that each covers. Packing cuts their memory to a tenth.
  std::map<uint64_t, std::string> feedback_;
  mutable std::optional<std::pair<uint64_t, Feedback>> unpacked_;
};

}  // namespace tosafuzz::fuzz
