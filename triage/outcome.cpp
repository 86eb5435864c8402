#include "triage/outcome.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "triage/witnesses.h"

namespace tosafuzz::triage {

namespace {

constexpr auto kNames =
    std::to_array<std::string_view>({"agreed", "skipped", "wrong_result", "hazard", "bad_stream", "lost_io", "crash",
                                     "timeout", "internal_error", "accepted_invalid"});

nlohmann::json location_json(const Location& location) {
  nlohmann::json json = nlohmann::json::object();
  for (const auto& [op, result] : location.suspects) json["suspects"].push_back({{"operator", op}, {"result", result}});
  if (!location.suspects.empty()) json.update(nlohmann::json(json["suspects"].front()));
  if (const std::optional<Mismatch>& m = location.mismatch) {
    json["tensor"] = {{"name", location.tensor}, {"elements", m->elements}, {"differing", m->count},
                      {"at", m->position},       {"expected", m->expected}, {"actual", m->actual}};
  }
  if (location.command) json["command"] = {{"offset", *location.command}, {"text", location.command_text}};
  if (!location.step.empty()) json["step"] = location.step;
  return json;
}

}  // namespace

std::string_view name_of(Kind kind) { return kNames.at(static_cast<size_t>(kind)); }

Kind kind_named(std::string_view name) {
  const auto index = std::ranges::find(kNames, name) - kNames.begin();
  if (index == std::ssize(kNames)) fail(ErrorKind::kBadInput, "'{}' is no kind of outcome", name);
  return static_cast<Kind>(index);
}

std::string describe(const Location& location, std::string_view indent) {
  std::string text;
  const auto line = [&](const std::string& words) { text += fmt::format("{}{}\n", indent, printable(words)); };
  if (!location.step.empty()) line("first wrong after " + location.step);
  std::string operators;
  for (size_t i = 0; i < location.suspects.size(); ++i) {
    const auto& [op, result] = location.suspects[i];
    operators += fmt::format("{}{} %{}", i == 0 ? "" : i == 1 ? ", computed together with " : ", ", op, result);
  }
  if (!operators.empty()) line("operator: " + operators);
  if (location.mismatch) line(fmt::format("first wrong tensor: %{} {}", location.tensor, describe(*location.mismatch)));
  if (location.command) line(fmt::format("command: {:#06x} {}", *location.command, location.command_text));
  return text;
}

Assumptions names_of(const std::vector<npu_sim::Rule>& rules) {
  Assumptions names;
  names.reserve(rules.size());
  for (const npu_sim::Rule rule : rules) names.emplace_back(info(rule).name);
  return names;
}

std::string describe(const Assumptions& assumptions) {
  std::string text(certainty_of(assumptions));
  for (const std::string& name : assumptions) {
    text += &name == assumptions.data() ? ": rests on " : " and ";
    if (const std::optional<npu_sim::Rule> rule = npu_sim::rule_named(name)) {
      text += fmt::format("rule {} ({})", name, info(*rule).text);
    } else if (name == kOracleAlone) {
      text += name + " (TFLite Micro gives a third result)";
    } else if (name == kSoundMachine) {
      text += name + " (an overloaded one can cause this too)";
    } else {
      text += fmt::format("the condition '{}' ({})", name, describe(testimony_on(name)));
    }
  }
  return text;
}

std::string describe(const Repeats& repeats) {
  if (repeats.earlier_calls > 0) return fmt::format("flaky: it fails after {} earlier calls", repeats.earlier_calls);
  return fmt::format("flaky: it failed again in {} of {} runs", repeats.failures, repeats.runs);
}

std::vector<Violation> violations_of(const npu_sim::Evidence& evidence, const std::optional<Error>& error) {
  std::vector<Violation> violations;
  violations.reserve(evidence.hazards.size() + 1);
  for (const auto& [rule, message, commands] : evidence.hazards) {
    violations.push_back({info(rule).kind == npu_sim::RuleKind::kHazard ? Kind::kHazard : Kind::kBadStream,
                          std::string(info(rule).name), message, commands,
                          names_of(evidence.assumptions_behind(rule))});
  }
  if (const auto rule = error ? npu_sim::rule_named(error->label()) : std::nullopt; error && rule) {
    violations.push_back(
        {Kind::kBadStream, error->label(), error->message(), {}, names_of(evidence.assumptions_behind(*rule))});
    if (evidence.failed_command) violations.back().commands = {*evidence.failed_command};
  }
  return violations;
}

std::string symptom_of(const Outcome& failure) {
  using npu_sim::Rule;
  for (const Rule rule : {Rule::kUnwrittenRead, Rule::kUnwrittenOutput, Rule::kOutsideRegion, Rule::kEncoding}) {
    if (failure.rule == info(rule).name) return {};
  }
  return failure.kind == Kind::kTimeout ? "timeout" : failure.rule;
}

std::string ending_for(const Outcome& outcome) {
  return std::string(!outcome.rule.empty() || outcome.kind == Kind::kWrongResult ? outcome.rule
                                                                                 : name_of(outcome.kind));
}

std::string describe(const Violation& violation) {
  return fmt::format("{}: {} [{}, {}]", name_of(violation.kind), violation.message, violation.rule,
                     certainty_of(violation.assumptions));
}

void to_json(nlohmann::json& json, const Violation& violation) {
  json = {{"kind", name_of(violation.kind)},   {"rule", violation.rule},
          {"detail", violation.message},       {"commands", violation.commands},
          {"rests_on", violation.assumptions}, {"certainty", certainty_of(violation.assumptions)}};
}

void add_evidence(nlohmann::json& json, const Outcome& outcome) {
  json["certainty"] = certainty_of(outcome.assumptions);
  json["rests_on"] = outcome.assumptions;
  json["hazards"] = outcome.violations;
  json["location"] = location_json(outcome.location);
  if (const Repeats& repeats = outcome.repeats; repeats.is_flaky()) {
    json["repeats"] = {
        {"runs", repeats.runs}, {"failures", repeats.failures}, {"earlier_calls", repeats.earlier_calls}};
  }
}

}  // namespace tosafuzz::triage
