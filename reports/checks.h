#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "results/summary.h"

// What a run came to, in the terms that a CI service shows. All text is plain, and may hold any bytes.
namespace tosafuzz::reports {

struct Check {
  enum class Status : uint8_t { kPassed, kFailed, kBroken, kSkipped };
  Status status = Status::kPassed;
  std::string group;
  std::string name;
  std::string verdict;  // A few words.
  std::string detail;
  /// It deserves a line in a short summary even if it has not failed.
  bool is_news = false;
};

struct CheckList {
  std::string title;
  std::string headline;
  std::vector<Check> checks;
  std::vector<std::string> notes;
  double seconds = 0;
};

/// Why a run has tested too little to pass: under a tenth of its cases were compared, or for over a tenth the target
/// could not start. Empty if it has tested enough. `skipped` has the counts by reason.
std::string shortfall(int64_t cases, int64_t compared, const results::NamedCounts& skipped);

/// The same list for another machine: see formats::without_local_paths().
CheckList without_local_paths(CheckList list, std::span<const std::filesystem::path> roots);

/// One for the cases, one for each finding and each known fault, and one for each shard that is missing.
CheckList checks_of(const results::Summary& summary);

std::string to_junit(const CheckList& list);
std::string to_markdown(const CheckList& list);

/// Valid UTF-8, with control characters written out as printable() does.
std::string clean_text(std::string_view text);

}  // namespace tosafuzz::reports
