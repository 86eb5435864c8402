#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "triage/judge.h"

namespace tosafuzz::triage {

inline constexpr int kFindingFormat = 1;

/// A confirmed failure, saved as a case.
struct Finding {
  std::string name;     // Of its folder.
  std::string target;   // The full target string.
  std::string version;  // Of the target, where it is known.
  Outcome outcome;
  uint64_t seed = 0;
  uint64_t case_number = 0;
  int64_t operators = 0;
  int64_t count = 1;   // The failures that it stands for.
  std::string repeat;  // A shell command.
};

void to_json(nlohmann::json& json, const Finding& finding);

/// JSON as people read it. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const nlohmann::json& json);

/// Saves failures under one folder. Each gets a folder of its own until kMostAlike have the same target, NPU, kind,
/// stage and doubts. Further ones only add to the count of the first, so that a broken target cannot fill the disk.
class FindingStore {
 public:
  static constexpr int64_t kMostAlike = 100;

  /// `program` is how the commands that repeat a finding call tosafuzz.
  FindingStore(std::filesystem::path folder, std::string program)
      : folder_(std::move(folder)), program_(std::move(program)) {}

  /// If so many alike are stored that this one would get no folder, counts it and returns true.
  bool absorb(const Finding& finding);
  /// Fills in the name and the command.
  void add(Finding finding, const TestCase& test);
  /// Brings the stored counts up to date.
  void flush() const;
  const std::vector<Finding>& findings() const { return findings_; }

 private:
  void write(const Finding& finding) const;

  std::filesystem::path folder_;
  std::string program_;
  std::vector<Finding> findings_;
};

}  // namespace tosafuzz::triage
