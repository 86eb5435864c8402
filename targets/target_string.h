#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

// A target string names a target and its options: NAME[:key=value,...].
namespace tosafuzz::targets {

/// Returns the NAME of a target string.
inline std::string_view program_of(std::string_view target) { return target.substr(0, target.find(':')); }
/// Returns the part of a target string that follows the colon.
inline std::string_view pairs_in(std::string_view target) {
  return target.substr(std::min(program_of(target).size() + 1, target.size()));
}

/// Whether the key's value is the path of a file.
bool names_file(std::string_view key);

/// Splits "key=value,..." into pairs. In a file name or `args`, a comma that is doubled or starts no `key=` is literal.
std::vector<std::pair<std::string, std::string>> split_pairs(std::string_view pairs);
/// Writes one pair so that split_pairs() reads it back.
std::string pair_text(std::string_view key, std::string_view value);
std::string target_string(std::string_view name, const std::vector<std::string>& pairs);

/// Returns the target string with each path cut to its file name, for use on another machine.
std::string without_folders(std::string_view target);

/// Parses a whole number within a range. Throws kBadInput, naming `key`.
int64_t number_for(std::string_view key, std::string_view text, int64_t min, int64_t max);

/// The pairs of a target string, from which the maker of a target takes the keys that it knows.
class TargetKeys {
 public:
  explicit TargetKeys(std::string_view pairs);

  std::optional<std::string> take(const std::string& key);
  /// Throws kBadInput if any key has not been taken.
  void check_all_taken() const;

 private:
  std::map<std::string, std::string> pairs_;
  std::vector<std::string> known_keys_;
};

}  // namespace tosafuzz::targets
