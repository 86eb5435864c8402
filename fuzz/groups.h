#pragma once

#include <filesystem>

#include "fuzz/known.h"
#include "triage/investigation.h"

namespace tosafuzz::fuzz {

/// The group of the same name, or else the first that covers it. The count of groups if there is none.
size_t group_of(const triage::Finding& finding, std::span<const triage::Finding> groups);

/// Whether the variant is new to the group, and the group would keep it.
bool has_room(const triage::Finding& group, const triage::Finding& variant);

/// A campaign's groups of failures: the known ones that are not fixed, and then its own, each with a folder.
class Groups {
 public:
  /// So that a broken target cannot fill the disk, further ones count for the last.
  static constexpr size_t kMostNew = 2000;

  /// `program` is how the commands that repeat a finding call tosafuzz.
  Groups(std::vector<KnownFault> known, std::filesystem::path folder, std::string program);

  /// It only ever grows at the end, and so does each one's list of triggers.
  const std::vector<triage::Finding>& all() const { return all_; }
  size_t known_count() const { return known_index_.size(); }

  triage::Trigger& trigger(triage::TriggerIndex at) { return all_[at.finding].triggers[at.trigger]; }
  void learn(size_t index, const triage::Trigger& trigger) { add_trigger(all_[index], trigger); }
  /// Counts a failure of this group on this NPU, which may be empty.
  void count(size_t index, const std::string& npu);
  /// Finds the investigation's group, or makes and saves it.
  size_t place(triage::Investigation investigation);

  /// Brings the stored counts up to date.
  void flush() const;
  /// Merges each group into a later one that covers it, and flushes. No failure can be added afterwards.
  void finish();
  /// The commonest first.
  std::vector<triage::Finding> new_findings() const;
  std::vector<KnownFault> known() const;

 private:
  void add_variant(size_t index, triage::Investigation variant);
  void save(size_t index);

  std::vector<KnownFault> known_;
  std::vector<size_t> known_index_;  // From all_ to known_.
  std::vector<triage::Finding> all_;
  std::map<size_t, std::vector<triage::Investigation>> cases_;  // The variants of the new ones.
  std::filesystem::path folder_;
  std::string program_;
};

}  // namespace tosafuzz::fuzz
