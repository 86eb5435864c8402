#pragma once

#include "reports/benchmarks.h"
#include "reports/database.h"
#include "reports/run.h"

namespace tosafuzz::reports {

/// Format 2 has the evidence "back" and "worse". A file of format 1 becomes one of format 2 when it is first written.
inline constexpr int kHistoryFormat = 2;

/// The database of earlier runs and benchmarks. Only commit() changes the file. Every method may throw kBadInput.
class History {
 public:
  /// A writer creates the file if it does not exist. Without `file`, the history begins empty and is not saved.
  explicit History(const std::optional<std::filesystem::path>& file,
                   std::chrono::milliseconds timeout = std::chrono::seconds(10),
                   Database::Access access = Database::Access::kWrite);

  /// The database, for the tables that a store adds.
  const Database& database() const { return database_; }
  /// Whether the file is a store's, whose faults have ids in place of names.
  bool is_of_store() const;
  /// Throws if SQLite finds the file damaged. That reads all of it.
  void check() const;

  /// Adds a run, replacing an unfinished state of it. Returns false if it, or a later state of it, is already there.
  bool add(const FullRun& full);
  /// Adds a benchmark run. Returns false if it is already there.
  bool add(const BenchRun& bench);
  /// Gives a fault its description and, unless that is null, its view, if it has none yet.
  void describe(const std::string& fault, const nlohmann::json& brief, const nlohmann::json& view);
  /// Makes the sightings of one fault those of another.
  void merge_faults(const std::string& from, const std::string& into);
  void commit();

  /// Returns all runs, oldest first.
  std::vector<Run> runs() const;
  /// Returns the latest `most` benchmark runs, oldest first.
  std::vector<BenchRun> benches(int64_t most) const;
  std::map<std::string, nlohmann::json> briefs() const;
  /// Returns the fault's stored dashboard view, or null if there is none.
  nlohmann::json view(const std::string& fault) const;
  /// Returns the coverage lists of each program's latest run, keyed by program.
  nlohmann::json coverage_lists() const;

 private:
  void add_faults(const FullRun& full, int64_t id);

  Database database_;
};

}  // namespace tosafuzz::reports
