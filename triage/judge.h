#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "generators/generator.h"
#include "targets/target.h"
#include "targets/workers.h"

// From a valid case and a target to one of three ends: agreed, skipped for a reason, or failed.
namespace tosafuzz::triage {

using TestCase = generators::GeneratedCase;

enum class Kind : uint8_t { kAgreed, kSkipped, kWrongResult, kBadStream, kLostIo, kCrash, kTimeout, kInternalError };

/// "wrong_result"
std::string_view name_of(Kind kind);

struct Outcome {
  Kind kind = Kind::kAgreed;
  /// Where the results were compared, or where the target failed, if that is known.
  std::string stage;
  /// Why the case was skipped, or went no further than `stage`. The same words for every case of one cause.
  std::string reason;
  /// What went wrong in this case.
  std::string detail;

  bool failed() const { return kind != Kind::kAgreed && kind != Kind::kSkipped; }
};

// For the way back from a worker.
void to_json(nlohmann::json& json, const Outcome& outcome);
void from_json(const nlohmann::json& json, Outcome& outcome);
std::string encode(const nlohmann::json& json);
nlohmann::json decode(const std::string& text);

/// Runs the target in this process.
Outcome judge(const targets::Target& target, const TestCase& test, kernels::Path path);

/// Runs it in a fresh worker.
Outcome judge_in_worker(const targets::Target& target, const TestCase& test, kernels::Path path,
                        const targets::WorkerLimits& limits);

/// Takes a case that has failed once and decides who is at fault, in fresh workers. The target is accused only if it
/// fails again on the plain paths. If only a vector path of ours is wrong, that is an internal error of its own. If
/// nothing fails again, the case is skipped.
Outcome confirm(const targets::Target& target, const TestCase& test, const targets::WorkerLimits& limits);

}  // namespace tosafuzz::triage
