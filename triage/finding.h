#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>
#include <vector>

#include "triage/judge.h"
#include "triage/key.h"

namespace tosafuzz::triage {

inline constexpr int kFindingFormat = 1;

/// Another way in which a group's fault shows.
struct Variant {
  std::string name;  // Of its folder under variants/.
  Kind kind = Kind::kWrongResult;

  void serialize(auto& archive) { archive(name, kind); }
};

/// A group of failures, and the reduced case that stands for them.
struct Finding {
  std::string name;  // Of its folder: the key in words.
  Key key;
  std::string variant;            // This case's own operators, properties and kind of failure, in words.
  std::vector<Variant> variants;  // The others.
  std::string target;             // The full target string.
  std::string version;            // Of the target, where it is known.
  Outcome outcome;
  std::set<std::string> npus;
  std::vector<Trigger> triggers;
  /// The outcome on each release of the target that was given.
  std::map<std::string, Kind> releases;
  /// Set in a corpus: `replay` then takes the failures in `releases` as expected.
  bool expected = false;
  uint64_t seed = 0;
  uint64_t case_number = 0;
  int64_t operators = 0;
  int64_t original_operators = 0;
  bool reduced = false;  // The reducer ran to its end.
  int64_t count = 1;     // The failures that it stands for.
  std::vector<std::string> own_command;
  /// For a finding that is being merged, the text of its finding.json. to_json() keeps all of that but the group's
  /// fields.
  std::string stored;

  void serialize(auto& archive) {
    archive(name, key, variant, variants, target, version, outcome, npus, triggers, releases, expected, seed,
            case_number, operators, original_operators, reduced, count, own_command);
  }
};

/// The oldest release from which on every one that was tried fails, if an older one agrees.
std::optional<std::string> first_bad_release(const Finding& finding);

/// Whether the finding's program is the target's, and it fails on an NPU of the target's family.
bool concerns(const Finding& finding, const targets::Target& target);
/// Whether its case or one of the other variants has this name, or this kind.
bool has_variant(const Finding& finding, std::string_view name);
bool has_variant(const Finding& finding, Kind kind);
/// Whether the variant is new to the group, and the group would keep it.
bool has_room(const Finding& group, const Finding& variant);
/// Sort key: reduced, then certain, then fewest operators. The first represents the group.
std::tuple<bool, bool, int64_t> weakness_of(const Finding& variant);
/// The group of the same name, or else the first that covers it. The count of groups if there is none.
size_t group_of(const Finding& finding, std::span<const Finding> groups);
/// Adds a trigger that has parts. If the finding has one of the same shape, their counts are summed.
void add_trigger(Finding& finding, Trigger trigger);

/// The shell command that runs a finding's case again, in its folder and on any machine.
std::string repeat_command(std::string_view target);
/// One word for a POSIX shell.
std::string shell_word(std::string_view text);

/// It holds no path of this machine.
void to_json(nlohmann::json& json, const Finding& finding);
/// Reads a finding.json, less the outcome's details. Throws kBadInput.
Finding parse_finding(std::string_view text);

}  // namespace tosafuzz::triage
