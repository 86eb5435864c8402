#pragma once

#include <set>

#include "results/groups.h"
#include "results/known.h"
#include "triage/investigation.h"

namespace tosafuzz::fuzz {

/// A campaign's groups of failures, and their folders. Each reduced case is written once, into a
/// private folder, so that memory does not grow with the cases and a resume can write the findings again.
class FindingsFolder {
 public:
  /// Each known fault that is not fixed becomes a group. `retried` has the result for each.
  explicit FindingsFolder(std::filesystem::path out, std::span<const results::KnownFault> known = {},
                          std::vector<results::KnownResult> retried = {});

  results::Groups& groups() { return own_.groups; }
  const results::Groups& groups() const { return own_.groups; }
  /// Returns the known faults, each with the failures that counted for it and the triggers that were learnt.
  std::vector<results::KnownResult> known() const;

  std::vector<triage::Finding> new_variants() const { return variants_.groups.findings(); }

  int64_t new_variant_count() const;

  /// Finds or makes the investigation's group, and stores its case if there is room. The caller counts the failure.
  size_t place(triage::Investigation investigation);

  /// Whether any group has a case that is not yet in its folder.
  bool has_news() const { return !own_.changed.empty() || !variants_.changed.empty(); }
  /// Brings the folders up to date.
  void publish();
  /// The size of the findings' folders, and of the private copies of their cases.
  int64_t stored_bytes() const;
  /// After loading, the next publish() writes every folder again.
  void serialize(auto& archive) { archive(own_.groups, variants_.groups, known_, places_); }

 private:
  /// Copies the files that a user has added to a group's folder, and any README.md that the user has edited.
  void keep_users_files(const std::filesystem::path& from, const std::filesystem::path& to) const;

  struct Published {
    int64_t bytes = 0;
    size_t hash = 0;  // The hash of the group when its finding.json was last written.
  };

  /// Groups whose folders lie side by side.
  struct Shelf {
    results::Groups groups;
    std::set<size_t> changed;
    std::map<size_t, Published> published;
  };

  /// A known fault's place among the groups.
  struct KnownPlace {
    size_t result = 0;    // The index in `known_`.
    size_t triggers = 0;  // How many triggers it began with.

    void serialize(auto& archive) { archive(result, triggers); }
  };

  void keep(Shelf& shelf, size_t index, triage::Investigation investigation) const;
  void publish(Shelf& shelf, const std::filesystem::path& folder) const;

  std::filesystem::path out_;
  Shelf own_;
  /// A group for each known fault that has new variants.
  Shelf variants_{results::Groups::unlimited()};
  std::vector<results::KnownResult> known_;
  std::vector<KnownPlace> places_;  // By group.
};

}  // namespace tosafuzz::fuzz
