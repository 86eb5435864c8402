#include "triage/key.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

namespace tosafuzz::triage {
namespace {

constexpr size_t kMostNamedOperators = 6;

/// The names of the properties that the trigger needs, without those that others imply.
std::vector<std::string> property_words(const Trigger& trigger, bool with_all) {
  const std::vector<PropertyName>& all = trigger.dialect->properties;
  std::vector<std::string> words;
  std::set<std::string_view> implied;
  // Go backwards, since a property implies only earlier ones.
  for (const PropertyName& property : std::views::reverse(all)) {
    const bool is_needed = trigger.needing(property.name) != nullptr && (property.is_removable || with_all);
    if (is_needed && !implied.contains(property.name)) words.emplace(words.begin(), property.name);
    if (is_needed || implied.contains(property.name)) implied.insert(property.implies);
  }
  return words;
}

}  // namespace

std::string word(std::string_view name) {
  std::string text(name);
  for (char& c : text) c = c == '_' ? '-' : static_cast<char>(std::tolower(c));
  return text;
}

Key whole_key(const Trigger& trigger, std::string ending, bool with_all) {
  Key key{{}, {}, property_words(trigger, with_all), std::move(ending)};
  for (const Trigger::Part& part : trigger.parts) {
    key.operators.push_back(word(trigger.dialect->operator_name(part.code)));
  }
  if (std::ranges::any_of(trigger.parts, [](const Trigger::Part& part) { return !part.shares.empty(); })) {
    key.properties.insert(key.properties.begin(), "shared-operand");
  }
  return key;
}

std::string variant_name(const Trigger& trigger, const TestCase& test, const Outcome& outcome) {
  const bool is_rounding = trigger.dialect->is_rounding_fault(test, outcome);
  return name_for(whole_key(trigger, is_rounding ? std::string(kRoundingEnding) : ending_for(outcome)));
}

std::string name_for(const Key& key) {
  std::vector<std::string> words = key.operators;
  if (!key.pass.empty()) words = {word(key.pass.substr(key.pass.rfind('.') + 1))};
  if (words.empty() && key.properties.empty() && key.ending.empty()) words.emplace_back("no-operator");
  if (words.size() > kMostNamedOperators) {
    words.resize(kMostNamedOperators);
    words.emplace_back("etc");
  } else {
    words.insert(words.end(), key.properties.begin(),
                 key.properties.begin() + std::min<int64_t>(std::ssize(key.properties), 8));
  }
  if (!key.family.empty()) words.insert(words.begin(), key.family);
  const bool names_family = key.ending.starts_with("u55-") || key.ending.starts_with("u85-");
  if (!key.ending.empty()) words.push_back(word(key.ending.substr(names_family ? 4 : 0)));
  return fmt::format("{}", fmt::join(words, "-"));
}

void to_json(nlohmann::json& json, const Key& key) {
  json = {{"family", key.family}, {"operators", key.operators}, {"traits", key.properties}, {"ending", key.ending}};
  if (!key.pass.empty()) json["pass"] = key.pass;
}

void from_json(const nlohmann::json& json, Key& key) {
  key = {json.at("family"), json.at("operators"), json.at("traits"), json.at("ending"), json.value("pass", "")};
}

}  // namespace tosafuzz::triage
