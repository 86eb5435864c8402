#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>
#include <vector>

#include "triage/diagnosis.h"
#include "triage/judge.h"
#include "triage/key.h"
#include "triage/signature.h"

namespace tosafuzz::triage {

inline constexpr int kFindingFormat = 1;

/// Once a new group has this many variants, it accepts only those with a new kind of failure.
inline constexpr size_t kMostVariants = 10;

/// One of the differently reduced cases that a group keeps.
struct Variant {
  std::string name;  // The name of its folder under variants/.
  Kind kind = Kind::kWrongResult;

  void serialize(auto& archive) { archive(name, kind); }
};

/// The outcome of a finding's case on the build that was tested before the one that it failed on.
struct LastGood {
  std::string build;
  Kind kind = Kind::kSkipped;

  bool operator==(const LastGood&) const = default;
  void serialize(auto& archive) { archive(build, kind); }
};

/// A group of failures, and the reduced case that represents them.
struct Finding {
  std::string name;  // The folder's name, made from the key.
  int64_t id = 0;    // The fault's id in a store, or 0.
  Key key;
  std::string variant;            // The variant name of this case: its operators, properties and kind of failure.
  std::vector<Variant> variants;  // The group's other variants.
  std::string target;             // The full target string.
  std::string version;            // The target's version, if known.
  Outcome outcome;
  Diagnosis diagnosis;
  std::set<std::string> npus;
  std::vector<Trigger> triggers;
  /// The trigger of the minimal case, which has no parts if the reduction did not get there.
  Trigger minimal;
  /// The ways in which the case and those like it have failed.
  Signatures signatures;
  /// The names of the target's shape rules that fit the minimal cases. Rules change, so a campaign renews these.
  std::set<std::string> shapes;
  std::string build;  // The name of the target's build, if the campaign knows it.
  LastGood last_good;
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
  /// The paths of the files that the target's options name, of which the report holds copies.
  std::vector<std::string> option_files;
  /// When merging, the text of the finding's finding.json. to_json() keeps it and updates only the group's fields.
  std::string stored;

  void serialize(auto& archive) {
    archive(name, key, variant, variants, target, version, outcome, npus, triggers, releases, expected, seed,
            case_number, operators, original_operators, reduced, count, own_command, option_files, id, minimal,
            signatures, shapes, build, last_good, diagnosis);
  }
};

/// The oldest release of the run of failing ones that ends at the finding's version, or nullopt if no older one agrees.
std::optional<std::string> first_bad_release(const Finding& finding);

/// The ways in which the finding's case is expected to fail on a version, or none if it is expected to agree. A version
/// that was not tried is taken to be like the latest earlier one that was, or else like the oldest.
Signatures signatures_on(const Finding& finding, const std::string& version);

/// Such as "a regression: the build 5.1.0@0123abcd is right", or an empty string if no earlier build was tried.
std::string origin_of(const Finding& finding);

/// Whether the finding is about the target's program and, if the target has an NPU, fails on one of the same family.
bool concerns(const Finding& finding, const targets::Target& target);
/// Whether the finding's own case or one of its other variants has this name, or this kind.
bool has_variant(const Finding& finding, std::string_view name);
bool has_variant(const Finding& finding, Kind kind);
/// Whether the variant is new to the group, and the group would keep it.
bool has_room(const Finding& group, const Finding& variant, size_t most_variants = kMostVariants);
/// Whether the variant shows something that the group has not: other needs, or another way of failing.
bool is_new_to(const Finding& group, const Finding& variant);

/// Sort key: reduced, then certain, then fewest operators. The first represents the group.
std::tuple<bool, bool, int64_t> sort_key_of(const Finding& variant);
/// Whether `finding` is a variant of the fault `group`: it needs the same things, and fails in a way that the fault
/// accounts for. One cause can show as several kinds of failure, so any kind will do if one shape rule fits both, or
/// unless the group `is_known` from an earlier campaign. Crashes with frames are told apart by those alone, and likely
/// functions that all agree or all differ overrule the needs.
bool belongs_to(const Finding& finding, const Finding& group, bool is_known);

/// The index of the first group that the finding belongs to, or groups.size(). The known groups come first.
size_t group_of(const Finding& finding, std::span<const Finding> groups, size_t known_count);

/// Adds a finding's count, NPUs, triggers, signatures and shapes to its group.
void add_to_group(Finding& group, const Finding& finding);

/// Returns the key of the target's shape rule that fits the finding's minimal case, if any, and notes it in `shapes`.
std::optional<Key> apply_shape_rules(Finding& finding, const targets::Target& target);

/// Adds a trigger, unless it has no parts. If the list has one of the same shape, their counts are summed instead.
void add_trigger(std::vector<Trigger>& triggers, Trigger trigger);

/// The shell command that runs a finding's case again, in its folder and on any machine.
std::string repeat_command(std::string_view target);
/// Whether a finding or a variant may have this name, which is also that of its folder.
bool is_folder_name(std::string_view name);

/// Returns `name`, followed by a number if `is_taken` says so.
std::string unused_name(const std::string& name, const std::function<bool(const std::string&)>& is_taken);

/// Quotes `text`, if necessary, as one word for a POSIX shell.
std::string shell_word(std::string_view text);

/// Produces the contents of finding.json, with local paths removed.
void to_json(nlohmann::json& json, const Finding& finding);
/// Parses a finding.json. Of the outcome, only the kind, rule, repeats, baseline and evidence from the code are read.
/// Throws kBadInput.
Finding parse_finding(std::string_view text);

}  // namespace tosafuzz::triage
