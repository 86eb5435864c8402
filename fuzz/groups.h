#pragma once

#include <filesystem>
#include <set>

#include "fuzz/known.h"
#include "triage/investigation.h"
#include "triage/recognition.h"

namespace tosafuzz::fuzz {

/// A campaign's groups of failures: the known ones that are not fixed, and then its own, each with a folder. Their
/// cases are kept on disk, so that memory does not grow with them.
class Groups {
 public:
  /// So that a broken target cannot fill the disk, further ones count for the last.
  static constexpr size_t kMostNew = 2000;

  /// `out` is the campaign's folder.
  Groups(std::vector<KnownFault> known, std::filesystem::path out);

  nlohmann::json pack() const;
  /// The next publish() writes every folder again.
  static Groups unpack(const nlohmann::json& packed, std::filesystem::path out);

  /// It only ever grows at the end, and so does each one's list of triggers.
  const std::vector<triage::Finding>& all() const { return all_; }
  size_t known_count() const { return known_index_.size(); }

  triage::Trigger& trigger(triage::TriggerIndex at) { return all_[at.finding].triggers[at.trigger]; }
  void learn(size_t index, const triage::Trigger& trigger) { add_trigger(all_[index], trigger); }
  /// Counts a failure of this group on this NPU, which may be empty.
  void count(size_t index, const std::string& npu);
  /// Finds the investigation's group, or makes one.
  size_t place(const triage::Investigation& investigation);

  /// Whether a group has a case that its folder lacks.
  bool has_news() const { return !changed_.empty(); }
  /// Brings the folders up to date.
  void publish();
  /// Of the folders, and of the cases kept for them.
  int64_t stored_bytes() const;
  /// Merges each group into another that covers it, and publishes. No failure can be added afterwards.
  void finish();
  /// The commonest first.
  std::vector<triage::Finding> new_findings() const;
  std::vector<KnownFault> known() const;

 private:
  bool takes(size_t index, const triage::Finding& variant) const;
  void add_variant(size_t index, triage::Finding variant);
  std::filesystem::path folder_of(const triage::Finding& group) const { return out_ / "findings" / group.name; }
  std::filesystem::path file_of(const triage::Finding& variant) const;
  /// An empty file that says that the campaign has written a README.md with this one's contents.
  std::filesystem::path receipt_for(const std::filesystem::path& readme) const;
  /// Copies what a user has put into a group's folder, or has written into its README.md.
  void keep_users_files(const std::filesystem::path& from, const std::filesystem::path& to) const;
  void write_folder(size_t index);

  std::vector<KnownFault> known_;
  std::vector<size_t> known_index_;  // From all_ to known_.
  std::vector<triage::Finding> all_;
  std::map<size_t, std::vector<triage::Finding>> variants_;  // Of the new ones, the most convincing first.
  std::set<size_t> changed_;
  std::map<size_t, int64_t> bytes_;
  std::map<size_t, size_t> published_;  // A hash of each finding.json.
  std::filesystem::path out_;
};

}  // namespace tosafuzz::fuzz
