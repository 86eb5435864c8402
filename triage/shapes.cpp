#include "triage/shapes.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/json.h"

namespace tosafuzz::triage {
namespace {

bool depends_on(const Trigger& trigger, size_t index, size_t earlier) {
  return std::ranges::any_of(trigger.parts[index].reads,
                             [&](size_t read) { return read == earlier || depends_on(trigger, read, earlier); });
}

bool has_several_readers(const Trigger& trigger, size_t index) {
  const size_t twice = trigger.dialect->property_index("same-operand");
  int64_t readers = 0;
  for (const Trigger::Part& part : trigger.parts) {
    readers += std::ranges::count(part.reads, index) * (part.properties[twice] ? 2 : 1);
  }
  return readers > 1;
}

}  // namespace

ShapeRules::ShapeRules(std::string_view text) {
  const nlohmann::json file = formats::parse_json(text);
  for (const auto& [format, part] : file.items()) {
    const Dialect& dialect = dialect_for(frontends::source_format_named(format));
    const nlohmann::json& classes = part.at("classes");
    const auto step_of = [&](const nlohmann::json& words) {
      Step step;
      for (const std::string word : words) {
        if (const size_t index = dialect.property_index(word); index < dialect.properties.size()) {
          step.properties.set(index);
          continue;
        }
        for (const std::string& name : classes.value(word, std::vector{word})) {
          step.operators.set(operator_named(dialect, name));
        }
      }
      if (step.operators.none()) step.operators.set();
      return step;
    };
    for (const nlohmann::json& cause : part.at("causes")) {
      for (const nlohmann::json& shape : cause.at("shapes")) {
        Rule& rule = rules_.emplace_back(Rule{cause.at("name"), &dialect, cause.value("on", ""),
                                              cause.value("endings", std::vector<std::string>{""}),
                                              cause.value("messages", std::vector<std::string>())});
        for (const nlohmann::json& words : shape.at("chain")) rule.chain.push_back(step_of(words));
        const std::string link = shape.value("link", "reads");
        rule.link = link == "shares" ? Link::kShares : link == "none" ? Link::kNone : Link::kReads;
        rule.needs_message = cause.value("always_with_message", false);
        rule.option = cause.value("option", "");
        rule.fans_out = shape.value("fans_out", false);
        rule.most_operators = shape.value("most", SIZE_MAX);
      }
    }
  }
}

bool ShapeRules::fits(const Rule& rule, const Trigger& trigger, size_t step, size_t previous) {
  if (step == rule.chain.size()) return true;
  const auto is_linked = [&](size_t index) {
    if (step == 0) return !rule.fans_out || has_several_readers(trigger, index);
    if (rule.link == Link::kReads) return depends_on(trigger, index, previous);
    if (rule.link == Link::kNone) return index != previous;
    return std::ranges::count(trigger.parts[std::max(index, previous)].shares, std::min(index, previous)) > 0;
  };
  for (size_t index = 0; index < trigger.parts.size(); ++index) {
    const Trigger::Part& part = trigger.parts[index];
    if (rule.chain[step].operators[part.code] && (rule.chain[step].properties & ~part.properties).none() &&
        is_linked(index) && fits(rule, trigger, step + 1, index)) {
      return true;
    }
  }
  return false;
}

std::optional<Key> ShapeRules::key_for(const Trigger& minimal, std::string_view target, std::string_view family,
                                       const std::string& ending, const Signatures& signatures) const {
  for (const Rule& rule : rules_) {
    const auto is_given = [&](const Signature& each) {
      return each.message.empty() || std::ranges::any_of(rule.messages, [&](const std::string& phrase) {
               return each.message.contains(phrase);
             });
    };
    const bool has_message =
        std::ranges::any_of(signatures, [](const Signature& each) { return !each.message.empty(); });
    if (!std::ranges::all_of(signatures, is_given) || (rule.needs_message && !has_message)) continue;
    if (rule.dialect == minimal.dialect && target.contains(rule.option) &&
        (rule.family.empty() || rule.family == family) && minimal.parts.size() <= rule.most_operators &&
        std::ranges::count(rule.endings, ending) > 0 && fits(rule, minimal, 0, 0)) {
      return Key{rule.family.empty() ? std::string(kBothFamilies) : rule.family, {rule.name}};
    }
  }
  return std::nullopt;
}

const ShapeRules& shape_rules_of(const targets::Target& target) {
  static std::map<const char*, ShapeRules> parsed{{nullptr, {}}};
  const char* text = target.info().shape_rules;
  const auto found = parsed.find(text);
  return found != parsed.end() ? found->second : parsed.emplace(text, ShapeRules(text)).first->second;
}

}  // namespace tosafuzz::triage
