#pragma once

#include <set>

#include "results/groups.h"
#include "results/known.h"
#include "triage/investigation.h"

namespace tosafuzz::fuzz {

/// A campaign's groups of failures, and their folders under out/findings. Each reduced case is written once, into a
/// private folder, so that memory does not grow with the cases and a resume can write the findings again.
class FindingsFolder {
 public:
  /// The limit on new groups, so that a broken target cannot fill the disk. Further ones count for the last group.
  static constexpr size_t kMostNew = 2000;

  /// Each known fault that is not fixed becomes a group.
  explicit FindingsFolder(std::filesystem::path out, std::span<const results::KnownFault> known = {});

  results::Groups& groups() { return groups_; }
  const results::Groups& groups() const { return groups_; }
  /// Returns the known faults, each with the number of failures that counted for it.
  std::vector<results::KnownResult> known() const;

  /// Finds or makes the investigation's group, and stores its case if there is room. The caller counts the failure.
  size_t place(triage::Investigation investigation);

  /// Whether any group has a case that is not yet in its folder.
  bool has_news() const { return !changed_.empty(); }
  /// Brings the folders under out/findings up to date.
  void publish();
  /// The size of the findings' folders, and of the private copies of their cases.
  int64_t stored_bytes() const;
  /// Joins each group into one that covers it, and publishes. No failure can be added afterwards.
  void finish();

  /// After loading, the next publish() writes every folder again.
  void serialize(auto& archive) { archive(groups_, known_); }

 private:
  std::filesystem::path folder_of(size_t index) const { return out_ / "findings" / groups_.all()[index].name; }
  /// Copies the files that a user has added to a group's folder, and any README.md that the user has edited.
  void keep_users_files(const std::filesystem::path& from, const std::filesystem::path& to) const;

  struct Published {
    int64_t bytes = 0;
    size_t hash = 0;  // The hash of the group when its finding.json was last written.
  };

  std::filesystem::path out_;
  results::Groups groups_;
  std::vector<results::KnownResult> known_;
  std::set<size_t> changed_;
  std::map<size_t, Published> published_;
};

}  // namespace tosafuzz::fuzz
