#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "triage/trigger.h"

namespace tosafuzz::triage {

inline constexpr std::string_view kBothFamilies = "ethos";

/// The ending of a key whose failures are off by one rounding step.
inline constexpr std::string_view kRoundingEnding = "rounding";

/// The parts of a group's name.
struct Key {
  std::string family;  // "u55" (U55 and U65), "u85", "ethos" (both) or a backend. Imports add a suffix: "-tflite".
  std::vector<std::string> operators;
  std::vector<std::string> properties;
  std::string ending;  // A rule or a kind of failure, or nothing.
  std::string pass;    // The general pass that the fault needs, in which case there are no operators.

  bool operator==(const Key&) const = default;
  void serialize(auto& archive) { archive(family, operators, properties, ending, pass); }
};

/// Converts a name to the form used in keys: "CONV_2D" becomes "conv-2d".
std::string word(std::string_view name);

/// The key that lists every operator of the trigger, in order, and the properties that it needs. The family is empty.
/// Properties that the reducer cannot take away are listed only `with_all`.
Key whole_key(const Trigger& trigger, std::string ending, bool with_all = true);

/// The name of a reduced case among the variants of its group.
std::string variant_name(const Trigger& trigger, const TestCase& test, const Outcome& outcome);

/// Joins a key into a name such as "u85-matmul-rescale-per-channel".
std::string name_for(const Key& key);

void to_json(nlohmann::json& json, const Key& key);
void from_json(const nlohmann::json& json, Key& key);

}  // namespace tosafuzz::triage
