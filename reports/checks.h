#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "results/summary.h"

// A run's results as a list of checks for a CI service to show. Strings are unescaped, and may hold any bytes.
namespace tosafuzz::reports {

struct Check {
  enum class Status : uint8_t { kPassed, kFailed, kBroken, kSkipped };
  Status status = Status::kPassed;
  std::string group;
  std::string name;
  std::string verdict;  // The result in a few words.
  std::string detail;
  /// Whether a short summary lists this check even if it has not failed.
  bool is_news = false;
  /// The address of the ticket, if there is one.
  std::string link;
};

struct CheckList {
  std::string title;
  std::string headline;
  std::vector<Check> checks;
  std::vector<std::string> notes;
  double seconds = 0;
};

/// Returns why a run tested too little to pass, or an empty string: under a tenth of its cases were compared, or for
/// over a tenth the target could not start. `skipped` has the counts by reason.
std::string shortfall(int64_t cases, int64_t compared, const results::NamedCounts& skipped);

/// Returns `list` with its local paths shortened by formats::without_local_paths(), for use on another machine.
CheckList without_local_paths(CheckList list, std::span<const std::filesystem::path> roots);

/// Makes the check of a known fault. A probable failure fails only if `probable_fails`.
Check check_of(const results::KnownResult& fault, bool probable_fails);

/// Makes one check for the cases, and one for each finding, known fault and missing shard.
CheckList checks_of(const results::Summary& summary);

std::string to_junit(const CheckList& list);
std::string to_markdown(const CheckList& list);

/// Returns `text` as valid UTF-8, with control characters escaped as by printable().
std::string clean_text(std::string_view text);

}  // namespace tosafuzz::reports
