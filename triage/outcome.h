#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "npu_sim/evidence.h"
#include "targets/evidence/code_trace.h"
#include "targets/execution.h"
#include "triage/compare.h"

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
  // The last three come only from a comparison with a baseline.
  kNewlyRefused,
  kLeftNpu,
  kSlower,
};

inline bool needs_baseline(Kind kind) { return kind >= Kind::kNewlyRefused; }

/// The name of a kind in JSON and in output, such as "wrong_result".
std::string_view name_of(Kind kind);
/// The kind with this name. Throws kBadInput if there is none.
Kind kind_named(std::string_view name);

/// What a failure rests on: unchecked simulator rules, unsettled conditions, or one of the two below. If empty, it is
/// certain.
using Assumptions = std::vector<std::string>;
/// The assumption that the oracle is right when TFLite Micro agrees with neither the oracle nor the target.
inline constexpr std::string_view kOracleAlone = "the oracle alone";

/// The assumption behind a crash or a timeout that was seen once and never again.
inline constexpr std::string_view kSoundMachine = "a sound machine";

/// The assumption behind a slowdown, whose cycles are estimates.
inline constexpr std::string_view kTimingModel = "the timing model";

Assumptions names_of(const std::vector<npu_sim::Rule>& rules);
inline std::string_view certainty_of(const Assumptions& assumptions) {
  return assumptions.empty() ? "certain" : "probable";
}
/// Returns "certain", or "probable: rests on" followed by each assumption and its reason.
std::string describe(const Assumptions& assumptions);

/// A rule that a stream breaks.
struct Violation {
  Kind kind = Kind::kHazard;  // kHazard or kBadStream.
  std::string rule;
  std::string message;
  std::vector<uint32_t> commands;
  Assumptions assumptions;

  void serialize(auto& archive) { archive(kind, rule, message, commands, assumptions); }
};

/// Lists the hazards of a run and, last, the error that ended it, if the stream caused that error.
std::vector<Violation> violations_of(const npu_sim::Evidence& evidence, const std::optional<Error>& error);

/// Formats a violation as one line: its kind, message, rule and certainty.
std::string describe(const Violation& violation);

/// Identifies an operator in a graph by the name of its result.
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
  /// The offset and disassembly of the command that wrote the first wrong element, or that breaks a rule.
  std::optional<uint32_t> command;
  std::string command_text;
  /// The first compiler step whose result is wrong, such as "pass fold-pad", if the target shows its steps.
  std::string step;

  void serialize(auto& archive) { archive(suspects, tensor, mismatch, command, command_text, step); }
};

/// Formats the known parts of a location as lines that each start with `indent`.
std::string describe(const Location& location, std::string_view indent);

/// How often a failure showed when its case was run again.
struct Repeats {
  int64_t runs = 0;
  int64_t failures = 0;
  /// How many calls of the target must come before the failure, in the same process.
  int64_t earlier_calls = 0;

  bool is_flaky() const { return failures < runs; }
  void serialize(auto& archive) { archive(runs, failures, earlier_calls); }
};

/// Such as "flaky: it failed again in 5 of 212 runs".
std::string describe(const Repeats& repeats);

/// What the ordinary build of a compiler does with a case on which the instrumented one fails.
struct OrdinaryRun {
  Kind kind = Kind::kAgreed;
  std::string rule;
  std::string detail;
  bool is_off_by_one = false;

  void serialize(auto& archive) { archive(kind, rule, detail, is_off_by_one); }
};

/// What an earlier compiler made of a case that it got right.
struct Baseline {
  std::string target;  // It is empty if there is no baseline.
  std::string version;
  targets::Costs costs;

  void serialize(auto& archive) { archive(target, version, costs); }
};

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
  /// The rule that a hazard or bad stream breaks. For a wrong result, the condition whose alternative would fix it.
  std::string rule;
  Location location;
  /// The hardware modes that the simulator ran. They are not serialised, so a worker does not return them.
  npu_sim::ModeUse modes;
  targets::Costs costs;
  /// Whether this is a wrong result whose integer outputs are all within one step of the oracle's.
  bool is_off_by_one = false;
  Repeats repeats;
  targets::CodeTrace code;
  std::optional<OrdinaryRun> ordinary;
  /// Whether this is a skip because the target itself refuses the graph.
  bool is_refusal = false;
  Baseline baseline;
  /// What Backend::blame() has found. Its step is also that of `location`.
  targets::Blame blame;

  bool failed() const { return kind != Kind::kAgreed && kind != Kind::kSkipped; }
  void serialize(auto& archive) {
    archive(kind, stage, reason, detail, assumptions, violations, outputs, compiled, rule, location, costs,
            is_off_by_one, repeats, code, ordinary, is_refusal, baseline, blame);
  }
};

/// The ordinary build's run as an outcome, which is a skip if there was none.
Outcome ordinary_outcome(const Outcome& outcome);
/// The outcome `now` of a case that has failed as in `stored`. It becomes a skip if it agrees on a build that lacks the
/// only check known to show the fault.
Outcome unless_blind(const Outcome& stored, Outcome now);

/// Such as "regor::Scheduler::Process, compiler/scheduler.cpp:120".
std::string describe(const targets::Frame& frame);
/// Formats a failure's frames and the ordinary build's outcome as lines that each start with `indent`.
std::string describe_code(const Outcome& outcome, std::string_view indent);

/// What failures of one cause share: the rule, or a kind such as "timeout". It is empty for a mistake about data, which
/// shows as a wrong result, a crash, a lost output, a stray access or an error message, depending on what lies nearby
/// in memory.
std::string symptom_of(const Outcome& failure);
inline bool same_symptom(const Outcome& a, const Outcome& b) {
  return a.failed() && b.failed() && symptom_of(a) == symptom_of(b);
}

inline bool fails_alike(const Outcome& a, const Outcome& b) { return a.kind == b.kind && a.rule == b.rule; }
/// The ending of a finding's name: the rule if there is one, else the kind, or nothing for a plain wrong result.
std::string ending_for(const Outcome& outcome);

/// Produces the form that users see in finding.json and with --json.
void to_json(nlohmann::json& json, const Violation& violation);
nlohmann::json frames_json(const targets::Frames& frames);
/// Throws the JSON library's exceptions.
targets::Frames frames_from(const nlohmann::json& json);
/// Adds "certainty", "rests_on", "hazards" and "location" to a JSON object; and "repeats", "frames", "caught_by",
/// "ordinary" and "baseline" if the failure has them.
void add_evidence(nlohmann::json& json, const Outcome& outcome);

}  // namespace tosafuzz::triage
