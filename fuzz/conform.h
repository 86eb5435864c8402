#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "targets/target.h"
#include "targets/workers.h"

// The conformance sweep, which tests every operator and type row on one target.
namespace tosafuzz::fuzz {

struct Sweep {
  targets::TargetPtr target;
  generators::Support rows;
  uint64_t seed = 0;
  int64_t cases_per_row = 8;
  int jobs = 1;
  /// Where to store the first failing case of each row.
  std::optional<std::filesystem::path> out;
  targets::WorkerLimits limits;
  std::function<void(size_t rows_done)> progress = [](size_t) {};
};

struct RowResult {
  generators::Form form;
  int64_t passed = 0;
  /// Wrong results, hazards, bad streams and lost outputs.
  int64_t wrong = 0;
  /// Cases that the target refused or ran only in part, or that cannot be judged.
  int64_t refused = 0;
  /// Crashes, timeouts and internal errors.
  int64_t crashed = 0;
  /// The detail or reason of the first case that has the row's status.
  std::string detail;

  /// Returns the worst outcome. A row whose cases partly passed and were otherwise refused counts as passed.
  std::string_view status() const {
    return crashed > 0 ? "crashed" : wrong > 0 ? "wrong" : passed > 0 ? "passed" : "refused";
  }
  void serialize(auto& archive) { archive(passed, wrong, refused, crashed, detail); }
};

std::vector<RowResult> sweep(const Sweep& settings);

}  // namespace tosafuzz::fuzz
