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
  /// Past this many new groups, further ones count for the last, so that a broken target cannot fill the disk.
  static constexpr size_t kMostNew = 2000;

  /// Each known fault that is not fixed becomes a group.
  explicit FindingsFolder(std::filesystem::path out, std::span<const results::KnownFault> known = {});

  results::Groups& groups() { return groups_; }
  const results::Groups& groups() const { return groups_; }
  /// The known faults, with the failures that have counted for each.
  std::vector<results::KnownResult> known() const;

  /// Finds or makes the investigation's group, and stores its case if the group has room. The failure is not counted.
  size_t place(triage::Investigation investigation);

  /// Whether a group has a case that its folder lacks.
  bool has_news() const { return !changed_.empty(); }
  /// Brings the folders up to date.
  void publish();
  /// The size of the findings' folders, and of the private copies of their cases.
  int64_t stored_bytes() const;
  /// Joins the groups that cover each other, and publishes. No failure can be added afterwards.
  void finish();

  /// After loading, the next publish() writes every folder again.
  void serialize(auto& archive) { archive(groups_, known_); }

 private:
  std::filesystem::path folder_of(size_t index) const { return out_ / "findings" / groups_.all()[index].name; }
  /// Copies what a user has put into a group's folder, or has written into its README.md.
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
