#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "formats/bytes.h"
#include "npu_sim/evidence.h"
#include "targets/execution.h"
#include "triage/compare.h"

// How a case ended: agreed, skipped for a reason, or failed.
namespace tosafuzz::triage {

enum class Kind : uint8_t {
  kAgreed,
  kSkipped,
  kWrongResult,
  kHazard,
  kBadStream,
  kLostIo,
  kCrash,
  kTimeout,
  kInternalError,
  kAcceptedInvalid,
};

/// "wrong_result"
std::string_view name_of(Kind kind);
/// Throws kBadInput.
Kind kind_named(std::string_view name);

/// What a claim rests on: the simulator's [source] rules, conditions without settled witnesses, or kOracleAlone. With
/// none it is certain; otherwise probable.
using Assumptions = std::vector<std::string>;
/// TensorFlow Lite Micro gives a third result, which is neither the oracle's nor the target's.
inline constexpr std::string_view kOracleAlone = "the oracle alone";

Assumptions names_of(const std::vector<npu_sim::Rule>& rules);
inline std::string_view certainty_of(const Assumptions& assumptions) {
  return assumptions.empty() ? "certain" : "probable";
}
/// "certain", or "probable: rests on" and each doubt with its reason.
std::string describe(const Assumptions& assumptions);

/// A rule that a stream breaks.
struct Violation {
  Kind kind = Kind::kHazard;  // Or kBadStream.
  std::string rule;
  std::string message;
  std::vector<uint32_t> commands;
  Assumptions assumptions;

  void serialize(auto& archive) { archive(kind, rule, message, commands, assumptions); }
};

/// The hazards of a run and, last, the fault that ended it, if it was the stream's.
std::vector<Violation> violations_of(const npu_sim::Evidence& evidence, const std::optional<Error>& error);

/// One line: the kind, the message and the certainty.
std::string describe(const Violation& violation);

/// An operator of the graph, by the name of its result.
struct OperatorName {
  std::string op;
  std::string result;
  bool operator==(const OperatorName&) const = default;
  void serialize(auto& archive) { archive(op, result); }
};

/// Where a failure first shows. Each part is empty if it is not known.
struct Location {
  /// The operators from the last right tensors to the first wrong one, the likeliest first.
  std::vector<OperatorName> suspects;
  /// The first wrong tensor, and how it differs.
  std::string tensor;
  std::optional<Mismatch> mismatch;
  /// The offset of the command that wrote its first wrong element, or that breaks a rule; and its disassembly.
  std::optional<uint32_t> command;
  std::string command_text;
  /// For a target that shows its steps: "pass fold-pad".
  std::string step;

  void serialize(auto& archive) { archive(suspects, tensor, mismatch, command, command_text, step); }
};

/// A few lines, each with `indent` before it.
std::string describe(const Location& location, std::string_view indent);

struct Outcome {
  Kind kind = Kind::kAgreed;
  /// Where the results were compared, or where the target failed, if that is known.
  std::string stage;
  /// Why the case was skipped, or went no further than `stage`. The same words for every case of one cause.
  std::string reason;
  /// What went wrong in this case. For one that agreed, the layer that rounds in another legitimate way, if any.
  std::string detail;
  Assumptions assumptions;
  std::vector<Violation> violations;
  /// The elements of the target's outputs, if it gave any.
  std::vector<Bytes> outputs;
  /// The model that the target's compiler made, if any.
  Bytes compiled;
  /// The simulator's rule that a hazard or a bad stream breaks. For a wrong result, a name for the doubt whose
  /// alternative would make it right.
  std::string rule;
  Location location;
  /// What the simulator ran. It does not come back from a worker.
  npu_sim::ModeUse modes;
  targets::Costs costs;

  bool failed() const { return kind != Kind::kAgreed && kind != Kind::kSkipped; }
  void serialize(auto& archive) {
    archive(kind, stage, reason, detail, assumptions, violations, outputs, compiled, rule, location, costs);
  }
};

/// What failures of one cause have in common. It is empty for a mistake about data, which shows as a wrong result, a
/// crash, a lost output, a stray access or a complaint, depending on what lies nearby. Otherwise it is the rule, or
/// "timeout".
std::string symptom_of(const Outcome& failure);
inline bool same_symptom(const Outcome& a, const Outcome& b) {
  return a.failed() && b.failed() && symptom_of(a) == symptom_of(b);
}

inline bool fails_alike(const Outcome& a, const Outcome& b) { return a.kind == b.kind && a.rule == b.rule; }
/// For a name: the rule, or the kind unless that is a wrong result.
std::string ending_for(const Outcome& outcome);

/// As users see it in findings and with --json.
void to_json(nlohmann::json& json, const Violation& violation);
/// Adds "certainty", "rests_on", "hazards" and "location" to a JSON object.
void add_evidence(nlohmann::json& json, const Outcome& outcome);

}  // namespace tosafuzz::triage
