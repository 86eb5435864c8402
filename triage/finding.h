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

/// One of the differently reduced cases that a group keeps.
struct Variant {
  std::string name;  // The name of its folder under variants/.
  Kind kind = Kind::kWrongResult;

  void serialize(auto& archive) { archive(name, kind); }
};

/// A group of failures, and the reduced case that represents them.
struct Finding {
  std::string name;  // The folder's name, made from the key.
  Key key;
  std::string variant;            // The variant name of this case: its operators, properties and kind of failure.
  std::vector<Variant> variants;  // The group's other variants.
  std::string target;             // The full target string.
  std::string version;            // The target's version, if known.
  Outcome outcome;
  std::set<std::string> npus;
  std::vector<Trigger> triggers;
  /// The kind of outcome on each release that was tried, by version.
  std::map<std::string, Kind> releases;
  /// Set in a corpus: `replay` then takes the failures in `releases` as expected.
  bool expected = false;
  uint64_t seed = 0;
  uint64_t case_number = 0;
  int64_t operators = 0;
  int64_t original_operators = 0;
  bool reduced = false;  // Reduction finished within its budget.
  int64_t count = 1;     // The number of failures in the group.
  std::vector<std::string> own_command;
  /// When merging, the text of the finding's finding.json. to_json() keeps it and updates only the group's fields.
  std::string stored;

  void serialize(auto& archive) {
    archive(name, key, variant, variants, target, version, outcome, npus, triggers, releases, expected, seed,
            case_number, operators, original_operators, reduced, count, own_command);
  }
};

/// The oldest release of the run of failing ones that ends at the finding's version, or nullopt if no older one agrees.
std::optional<std::string> first_bad_release(const Finding& finding);

/// Whether the finding is about the target's program and, if the target has an NPU, fails on one of the same family.
bool concerns(const Finding& finding, const targets::Target& target);
/// Whether the finding's own case or one of its other variants has this name, or this kind.
bool has_variant(const Finding& finding, std::string_view name);
bool has_variant(const Finding& finding, Kind kind);
/// Whether the variant is new to the group, and the group would keep it.
bool has_room(const Finding& group, const Finding& variant);
/// Sort key: reduced, then certain, then fewest operators. The first represents the group.
std::tuple<bool, bool, int64_t> sort_key_of(const Finding& variant);
/// The index of the finding's group: the one with the same name, else the first that covers() it, else groups.size().
size_t group_of(const Finding& finding, std::span<const Finding> groups);
/// Adds a trigger, unless it has no parts. If the finding has one of the same shape, their counts are summed instead.
void add_trigger(Finding& finding, Trigger trigger);

/// The shell command that runs a finding's case again, in its folder and on any machine.
std::string repeat_command(std::string_view target);
/// Quotes `text`, if necessary, as one word for a POSIX shell.
std::string shell_word(std::string_view text);

/// Produces the contents of finding.json, with local paths removed.
void to_json(nlohmann::json& json, const Finding& finding);
/// Parses a finding.json. Of the outcome, only the kind and rule are read. Throws kBadInput.
Finding parse_finding(std::string_view text);

}  // namespace tosafuzz::triage
