#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "triage/trigger.h"

namespace tosafuzz::triage {

inline constexpr std::string_view kBothFamilies = "ethos";

/// The ending of a key whose failures are one step of rounding.
inline constexpr std::string_view kRoundingEnding = "rounding";

/// What tells one group of failures from another, in words.
struct Key {
  std::string family;  // "u55" for the U55 and U65, "u85", or "ethos" for both; or a target's name, other than Vela's.
  std::vector<std::string> operators;
  std::vector<std::string> properties;
  std::string ending;  // A rule or a kind of failure, or nothing.

  bool operator==(const Key&) const = default;
  void serialize(auto& archive) { archive(family, operators, properties, ending); }
};

/// From "CONV_2D" to "conv-2d".
std::string word(std::string_view name);

/// Every operator and property, in the graph's order: depthwise-conv2d, rescale; int48, per-channel, strided.
Key whole_key(const Trigger& trigger, std::string ending);
/// The names of the properties that the trigger needs, without those that others imply.
std::vector<std::string> property_words(const Trigger& trigger, bool telling_only);

/// The name of a reduced case among the variants of its group.
std::string variant_name(const Trigger& trigger, const TestCase& test, const Outcome& outcome);

/// "u85-matmul-rescale-per-channel"
std::string name_for(const Key& key);

/// Whether `other` is `key` with more operators, as when a fault needs a bystander to show. A single operator covers
/// nothing, unless a rule is named with it.
bool covers(const Key& key, const Key& other);

void to_json(nlohmann::json& json, const Key& key);
void from_json(const nlohmann::json& json, Key& key);

}  // namespace tosafuzz::triage
