#include "triage/outcome.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "formats/paths.h"
#include "targets/target_string.h"
#include "triage/witnesses.h"

namespace tosafuzz::triage {

namespace {

constexpr auto kNames = std::to_array<std::string_view>({"agreed", "skipped", "wrong_result", "hazard", "bad_stream",
                                                         "lost_io", "crash", "timeout", "internal_error",
                                                         "accepted_invalid", "newly_refused", "left_npu", "slower"});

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
    } else if (name == kTimingModel) {
      text += name + " (the cycles are estimates)";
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

Outcome ordinary_outcome(const Outcome& outcome) {
  const OrdinaryRun run = outcome.ordinary.value_or(OrdinaryRun{Kind::kSkipped});
  return {.kind = run.kind, .detail = run.detail, .rule = run.rule, .is_off_by_one = run.is_off_by_one};
}

Outcome unless_blind(const Outcome& stored, Outcome now) {
  const std::string& check = stored.code.caught_by;
  if (now.kind != Kind::kAgreed || check.empty() || ordinary_outcome(stored).failed() ||
      std::ranges::count(now.code.checks, check) > 0) {
    return now;
  }
  return {Kind::kSkipped, {}, fmt::format("the fault shows only to the {} of an instrumented build", check)};
}

std::string describe(const targets::Frame& frame) {
  return fmt::format("{}, {}:{}", frame.function, frame.file, frame.line);
}

std::string describe_code(const Outcome& outcome, std::string_view indent) {
  std::string text;
  for (const targets::Frame& frame : outcome.code.frames) {
    text += fmt::format("{}{} {}\n", indent, text.empty() ? "in:  " : "from:", printable(describe(frame)));
  }
  if (const std::optional<OrdinaryRun>& run = outcome.ordinary) {
    text += fmt::format("{}the ordinary build: {}{}{}\n", indent, name_of(run->kind), run->detail.empty() ? "" : ": ",
                        printable(formats::without_local_paths(run->detail)));
  }
  return text;
}

std::string symptom_of(const Outcome& failure) {
  using npu_sim::Rule;
  for (const Rule rule : {Rule::kUnwrittenRead, Rule::kUnwrittenOutput, Rule::kOutsideRegion, Rule::kEncoding}) {
    if (failure.rule == info(rule).name) return {};
  }
  return failure.kind == Kind::kTimeout || needs_baseline(failure.kind) ? std::string(name_of(failure.kind))
                                                                        : failure.rule;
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

nlohmann::json frames_json(const targets::Frames& frames) {
  nlohmann::json list = nlohmann::json::array();
  for (const auto& [function, file, line] : frames) {
    list.push_back({{"function", function}, {"file", file}, {"line", line}});
  }
  return list;
}

targets::Frames frames_from(const nlohmann::json& json) {
  targets::Frames frames;
  for (const nlohmann::json& each : json) frames.push_back({each.at("function"), each.at("file"), each.at("line")});
  return frames;
}

void add_evidence(nlohmann::json& json, const Outcome& outcome) {
  json["certainty"] = certainty_of(outcome.assumptions);
  json["rests_on"] = outcome.assumptions;
  json["hazards"] = outcome.violations;
  json["location"] = location_json(outcome.location);
  if (!outcome.code.frames.empty()) json["frames"] = frames_json(outcome.code.frames);
  if (!outcome.code.caught_by.empty()) json["caught_by"] = outcome.code.caught_by;
  if (const std::optional<OrdinaryRun>& run = outcome.ordinary) {
    json["ordinary"] = {
        {"kind", name_of(run->kind)}, {"rule", run->rule}, {"detail", formats::without_local_paths(run->detail)}};
  }
  if (const auto& [target, version, costs] = outcome.baseline; !target.empty()) {
    json["baseline"] = {{"target", targets::without_folders(target)}, {"version", version}, {"costs", costs}};
    json["costs"] = outcome.costs;
  }
  if (const Repeats& repeats = outcome.repeats; repeats.is_flaky()) {
    json["repeats"] = {
        {"runs", repeats.runs}, {"failures", repeats.failures}, {"earlier_calls", repeats.earlier_calls}};
  }
}

}  // namespace tosafuzz::triage
