#pragma once

// A store is one lasting folder that remembers faults from night to night:
//
//   store.db      the history, and what is known of each fault
//   faults/ID/    a fault's first case with its bug report, and its other cases in variants/
//   index.html    the dashboard
//   tosafuzz-feedback/   the cases that have reached new edges of an instrumented compiler
//
// The database decides what the store holds. A case's folder is complete before a transaction names it, and never
// changes afterwards, so a writer that dies leaves at most a folder that nothing refers to.

#include "reports/dashboard.h"
#include "targets/build.h"

namespace tosafuzz::tracker {

inline constexpr std::string_view kStoreFile = "store.db";

struct Fault : results::KnownFault {
  /// The names that the fault, or one that was merged into it, had before.
  std::vector<std::string> aliases;
  /// The run that found the fault or saw it back, as reports::campaigns_of() names it.
  std::string news_of;
  /// When the latest run that has been applied to the fault ended.
  std::string as_of;
  /// For a fault without a case, whether its history ends with a fix.
  bool was_fixed = false;
  /// The id of the fault that this one has become part of, or 0.
  int64_t merged_into = 0;

  bool is_fixed() const { return cases.empty() ? was_fixed : KnownFault::is_fixed(); }
  /// "fixed", or else the status of its mark.
  std::string status() const { return is_fixed() ? "fixed" : mark.status; }
  bool answers_to(std::string_view some_name) const;
};

/// An open store. A writer has it alone, and changes nothing until commit(). Every method may throw kBadInput.
class Store {
 public:
  using Access = reports::Database::Access;

  /// Whether the folder holds a store.
  static bool exists(const std::filesystem::path& folder);

  /// A writer creates the store if there is none. Both wait while another writer is at work.
  Store(std::filesystem::path folder, Access access);

  const std::filesystem::path& folder() const { return folder_; }
  reports::History& history() { return history_; }

  /// The faults by id, apart from those that were merged into others.
  std::vector<Fault*> faults();
  /// The fault with this id, or the one that it was merged into; or null.
  Fault* with_id(int64_t id);
  /// The fault that has this name or else had it; or null.
  Fault* with_name(std::string_view name);
  /// The fault that a user means by an id, with or without "#", or by a name. Throws if there is none.
  Fault& meant_by(std::string_view text);
  /// Adds a fault without a case. Its name gets a number if another fault has it.
  Fault& add_fault(const std::string& name);

  /// The least seed that no night has used.
  uint64_t unused_seed() const;
  void use_seed(uint64_t seed);

  void add_build(const targets::Build& build);
  /// The build of the same program that was tested last, other than this one.
  std::optional<targets::Build> build_before(const targets::Build& build) const;

  /// What the dashboard shows of each fault, by its key in the history.
  reports::FaultRecords records();

  /// Saves the faults, and draws the dashboard if `draws`. The store cannot be used afterwards.
  void commit(bool draws = true);

 private:
  void load_faults();

  std::filesystem::path folder_;
  reports::History history_;
  bool is_loaded_ = false;
  std::map<int64_t, Fault> faults_;
  std::map<int64_t, std::string> saved_;  // Each fault's row as it is in the database.
};

/// The faults that a store has cases of.
std::vector<results::KnownFault> faults_in(const std::filesystem::path& store);

}  // namespace tosafuzz::tracker
