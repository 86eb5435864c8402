#pragma once

#include "triage/finding.h"

namespace tosafuzz::results {

/// A reduced case, and the folder that holds its report.
struct StoredCase {
  triage::Finding finding;
  std::string folder;

  void serialize(auto& archive) { archive(finding, folder); }
};

/// Failures grouped by cause, in a campaign or a merge. The known faults come first, and have no stored cases.
/// Groups and their triggers are only ever appended, so indices stay valid.
class Groups {
 public:
  Groups() = default;
  /// A new group never gets the name of a known one, nor one of `other_names`.
  explicit Groups(std::vector<triage::Finding> known, std::set<std::string> other_names = {})
      : heads_(std::move(known)), known_count_(heads_.size()), other_names_(std::move(other_names)) {}
  /// Groups that keep every variant.
  static Groups unlimited();

  /// Returns each group's best finding, with the name, key, count, NPUs, triggers and variants of the whole group.
  const std::vector<triage::Finding>& all() const { return heads_; }
  size_t known_count() const { return known_count_; }
  /// Returns the index of the finding's group, or the number of groups if it would begin a new one.
  size_t find(const triage::Finding& finding) const;
  /// Returns the index of the group with this name, or the number of groups.
  size_t named(std::string_view name) const;
  /// Whether add_case() would keep this case, without dropping another.
  bool has_room_for(size_t index, const triage::Finding& variant) const;

  /// Adds a finding's count and evidence to group `index`, which is new if that is the number of groups.
  void join(size_t index, const triage::Finding& finding);
  /// Offers a case to a group, which keeps the best case of each variant. The best of all represents the group.
  void add_case(size_t index, StoredCase added);
  triage::Trigger& trigger(size_t index, size_t k) { return heads_[index].triggers[k]; }

  bool has_cases(size_t index) const { return cases_.contains(index); }
  /// Returns the groups that have stored cases, the most frequent first.
  std::vector<triage::Finding> findings() const;

  /// Writes a group's folder by copying the reports of its cases. Each StoredCase::folder is relative to `root`.
  void write(size_t index, const std::filesystem::path& root, const std::filesystem::path& folder) const;

  void serialize(auto& archive) { archive(heads_, known_count_, cases_, other_names_, most_variants_); }

 private:
  std::vector<triage::Finding> heads_;
  size_t known_count_ = 0;
  std::map<size_t, std::vector<StoredCase>> cases_;  // By group, with the best case first.
  std::set<std::string> other_names_;
  size_t most_variants_ = triage::kMostVariants;
};

}  // namespace tosafuzz::results
