#pragma once

#include "reports/benchmarks.h"
#include "reports/database.h"
#include "reports/run.h"

namespace tosafuzz::reports {

inline constexpr int kHistoryFormat = 1;

/// The runs and benchmarks of earlier reports, and one transaction on them: without commit(), the file stays as it
/// was. Everything here throws kBadInput.
class History {
 public:
  /// Makes the file if there is none. Without a name, the history begins empty and is not kept.
  explicit History(const std::optional<std::filesystem::path>& file,
                   std::chrono::milliseconds timeout = std::chrono::seconds(10));

  /// False if it has this run already, or a later state of it. An unfinished state of it gives way.
  bool add(const FullRun& full);
  /// False if it has this run already.
  bool add(const BenchRun& bench);
  void commit();

  /// All, and the oldest first.
  std::vector<Run> runs() const;
  /// The latest, and the oldest of them first.
  std::vector<BenchRun> benches(int64_t most) const;
  std::map<std::string, nlohmann::json> briefs() const;
  /// Null if there is none.
  nlohmann::json view(const std::string& fault) const;
  /// By program: the lists of its latest run.
  nlohmann::json coverage_lists() const;

 private:
  void add_faults(const FullRun& full, int64_t id);

  Database database_;
};

}  // namespace tosafuzz::reports
