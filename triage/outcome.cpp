#include "triage/outcome.h"

#include <array>
#include <nlohmann/json.hpp>

namespace tosafuzz::triage {

std::string_view name_of(Kind kind) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"agreed", "skipped", "wrong_result", "hazard", "bad_stream", "lost_io", "crash", "timeout", "internal_error"});
  return kNames.at(static_cast<size_t>(kind));
}

Doubts names_of(const std::vector<npu_sim::Rule>& rules) {
  Doubts names;
  names.reserve(rules.size());
  for (const npu_sim::Rule rule : rules) names.emplace_back(info(rule).name);
  return names;
}

std::string describe(const Doubts& doubts) {
  std::string text(certainty_of(doubts));
  for (const std::string& name : doubts) {
    text += fmt::format("{} rule {} ({})", &name == doubts.data() ? ": rests on" : " and", name,
                        info(npu_sim::rule_named(name).value_or(npu_sim::Rule::kEncoding)).text);
  }
  return text;
}

std::vector<Violation> violations_of(const npu_sim::Evidence& evidence, const std::optional<Error>& error) {
  std::vector<Violation> violations;
  violations.reserve(evidence.hazards.size() + 1);
  for (const auto& [rule, message, commands] : evidence.hazards) {
    violations.push_back({info(rule).kind == npu_sim::RuleKind::kHazard ? Kind::kHazard : Kind::kBadStream,
                          std::string(info(rule).name), message, commands, names_of(evidence.doubts_about(rule))});
  }
  if (const auto rule = error ? npu_sim::rule_named(error->label()) : std::nullopt; error && rule) {
    violations.push_back(
        {Kind::kBadStream, error->label(), error->message(), {}, names_of(evidence.doubts_about(*rule))});
  }
  return violations;
}

std::string describe(const Violation& violation) {
  return fmt::format("{}: {} [{}, {}]", name_of(violation.kind), violation.message, violation.rule,
                     certainty_of(violation.doubts));
}

void to_json(nlohmann::json& json, const Violation& violation) {
  json = {{"kind", name_of(violation.kind)}, {"rule", violation.rule},
          {"detail", violation.message},     {"commands", violation.commands},
          {"rests_on", violation.doubts},    {"certainty", certainty_of(violation.doubts)}};
}

void add_certainty(nlohmann::json& json, const Outcome& outcome) {
  json["certainty"] = certainty_of(outcome.doubts);
  json["rests_on"] = outcome.doubts;
  json["hazards"] = outcome.violations;
}

void to_json(nlohmann::json& json, const Outcome& outcome) {
  nlohmann::json violations = nlohmann::json::array();
  for (const Violation& v : outcome.violations) violations.push_back({v.kind, v.rule, v.message, v.commands, v.doubts});
  nlohmann::json outputs = nlohmann::json::array();
  for (const Bytes& output : outcome.outputs) outputs.push_back(nlohmann::json::binary(output));
  json = nlohmann::json::array({outcome.kind, outcome.stage, outcome.reason, outcome.detail, outcome.doubts, violations,
                                outputs, nlohmann::json::binary(outcome.compiled)});
}

void from_json(const nlohmann::json& json, Outcome& outcome) {
  outcome = {json.at(0), json.at(1), json.at(2), json.at(3), json.at(4), {}, {}, json.at(7).get_binary()};
  for (const nlohmann::json& v : json.at(5)) {
    outcome.violations.push_back({v.at(0), v.at(1), v.at(2), v.at(3), v.at(4)});
  }
  for (const nlohmann::json& output : json.at(6)) outcome.outputs.push_back(output.get_binary());
}

// CBOR, since messages quote names from users' files, which need not be UTF-8.
std::string encode(const nlohmann::json& json) {
  std::string text;
  nlohmann::json::to_cbor(json, text);
  return text;
}

nlohmann::json decode(const std::string& text) { return nlohmann::json::from_cbor(text); }

}  // namespace tosafuzz::triage
