#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "npu_sim/conditions.h"
#include "npu_sim/isa/rules.h"
#include "npu_sim/modes.h"

namespace tosafuzz::npu_sim {

/// A rule that a stream broke, without making it impossible to go on.
struct Hazard {
  Rule rule;
  /// Names the commands and the bytes.
  std::string message;
  /// Offsets in the stream: the command that breaks the rule, then any that it conflicts with.
  std::vector<uint32_t> commands;
};

/// What a run saw and what it assumed, however it ended.
struct Evidence {
  /// Past this many, only a rule that was not yet broken is listed.
  static constexpr size_t kMostHazards = 100;

  /// In the order of the run, and at most one for each rule and command.
  std::vector<Hazard> hazards;
  RuleSet relied;
  /// Empty unless Options::varied is set.
  Conditions conditions;
  /// Whether an alternative of the kind "the results are others" was taken.
  bool is_spoilt = false;
  ModeUse modes;
  /// The offset of the command that ended the run with an error, if a command did.
  std::optional<uint32_t> failed_command;

  void add(Hazard hazard);
  /// Adds the evidence of a later stream or invocation of the same model.
  void append(const Evidence& later);
  /// The [source] rules of one kind that the run relied on.
  std::vector<Rule> unchecked(RuleKind kind) const;
  /// The [source] rules behind the claim that the stream breaks `broken`. With none, the claim is certain.
  std::vector<Rule> assumptions_behind(Rule broken) const;
};

}  // namespace tosafuzz::npu_sim
