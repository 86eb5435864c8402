#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "targets/target.h"
#include "targets/workers.h"

// Every operator and type row, on one target.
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
  /// Also a hazard, a bad stream or a lost output.
  int64_t wrong = 0;
  /// Also a case that the target ran only in part, or that cannot be judged.
  int64_t refused = 0;
  /// Also a time-out or an internal error.
  int64_t crashed = 0;
  /// Of the first case with the row's status.
  std::string detail;

  /// The worst that happened, except that a row with some cases passed and the rest refused has passed.
  std::string_view status() const {
    return crashed > 0 ? "crashed" : wrong > 0 ? "wrong" : passed > 0 ? "passed" : "refused";
  }
  void serialize(auto& archive) { archive(passed, wrong, refused, crashed, detail); }
};

std::vector<RowResult> sweep(const Sweep& settings);

}  // namespace tosafuzz::fuzz
