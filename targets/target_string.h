#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

// A target string names a target and its options: NAME[:key=value,...].
namespace tosafuzz::targets {

/// The NAME of a target string.
inline std::string_view program_of(std::string_view target) { return target.substr(0, target.find(':')); }
/// The part of a target string that follows the colon.
inline std::string_view pairs_in(std::string_view target) {
  return target.substr(std::min(program_of(target).size() + 1, target.size()));
}

/// Splits that part into keys and values. In the name of a file and in `args`, a comma belongs to the value if it is
/// doubled or if no `key=` follows it.
std::vector<std::pair<std::string, std::string>> split_pairs(std::string_view pairs);
/// Writes one pair so that split_pairs() reads it back.
std::string pair_text(std::string_view key, std::string_view value);
std::string target_string(std::string_view name, const std::vector<std::string>& pairs);

/// A target string for another machine: files are given by their names alone.
std::string without_folders(std::string_view target);

/// Parses a whole number within a range. Throws kBadInput, naming `key`.
int64_t number_for(std::string_view key, std::string_view text, int64_t min, int64_t max);

/// The pairs of a target string, from which the maker of a target takes the keys that it knows.
class TargetKeys {
 public:
  explicit TargetKeys(std::string_view pairs);

  std::optional<std::string> take(const std::string& key);
  /// Throws kBadInput if a pair is left.
  void check_all_taken() const;

 private:
  std::map<std::string, std::string> pairs_;
  std::vector<std::string> known_keys_;
};

}  // namespace tosafuzz::targets
