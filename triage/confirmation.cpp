#include "triage/confirmation.h"

#include "formats/archive.h"
#include "oracle/oracle.h"
#include "triage/dialect.h"
#include "triage/repeats.h"

namespace tosafuzz::triage {
namespace {

using kernels::Path;

/// A failure counts as steady once it has shown in this many further runs, or in as many as fit into kSteadyTime.
constexpr int64_t kSteadyRuns = 7;
constexpr std::chrono::seconds kSteadyTime{2};

Outcome check_expected_values(const TestCase& test) {
  if (!test.broken_rule.empty()) return {};
  const auto outputs = oracle::run(test.graph, test.inputs, Path::kPlain);
  const auto problem = outputs ? difference(test.expected, *outputs) : outputs.error().message();
  return problem ? Outcome{Kind::kInternalError, {}, {}, *problem} : Outcome{};
}

Outcome too_slow() { return {Kind::kSkipped, {}, "too slow to confirm on the plain path"}; }

Outcome our_own_fault(std::string stage, std::string_view what, const Outcome& seen) {
  return {Kind::kInternalError, std::move(stage), {}, fmt::format("{}: {}", what, seen.detail)};
}

/// Cross-checks a wrong result with the dialect's second reference. The messages assume that it is TFLite Micro.
Outcome with_second_opinion(Outcome outcome, const TestCase& test, const targets::WorkerLimits& limits) {
  const targets::TargetPtr reference = outcome.kind == Kind::kWrongResult ? test.dialect().second_reference() : nullptr;
  if (!reference) return outcome;
  const Outcome second = judge_in_worker(*reference, test, Path::kVector, limits);
  // The second reference adds nothing if it is the target itself.
  if (second.stage == outcome.stage) return outcome;
  if (second.kind == Kind::kAgreed) outcome.detail += "; TFLite Micro agrees with the oracle";
  if (second.kind != Kind::kWrongResult) return outcome;
  if (second.outputs == outcome.outputs) {
    return {
        Kind::kSkipped, {}, "the references differ: TFLite Micro gives the target's result, and the oracle does not"};
  }
  outcome.assumptions.emplace_back(kOracleAlone);
  return outcome;
}

/// Whether the path alone decides the outcome, in turn after turn, while the compiler's output stays the same.
bool fails_on_vector_path_alone(const targets::Target& target, const TestCase& test,
                                const targets::WorkerLimits& limits) {
  for (int64_t turn = 0; turn < kSteadyRuns; ++turn) {
    const Outcome vector = judge_in_worker(target, test, Path::kVector, limits);
    if (!vector.failed()) return false;
    const Outcome plain = judge_in_worker(target, test, Path::kPlain, limits);
    if (plain.failed() || (!vector.compiled.empty() && vector.compiled != plain.compiled)) return false;
  }
  return true;
}

Outcome as_flaky(const targets::Target& target, const TestCase& test, Outcome seen,
                 const targets::WorkerLimits& limits) {
  Series series = measure_flakiness(target, test, limits, /*at_random=*/seen.repeats.is_flaky());
  Outcome outcome = series.repeats.failures > 0 ? std::move(series.failure) : std::move(seen);
  outcome.repeats = series.repeats;
  // The caller has seen the case pass, so that run counts if the series had no other.
  if (!outcome.repeats.is_flaky()) ++outcome.repeats.runs;
  if (outcome.repeats.failures == 0 && (outcome.kind == Kind::kTimeout || outcome.kind == Kind::kCrash)) {
    outcome.assumptions.emplace_back(kSoundMachine);
  }
  return outcome;
}

Outcome confirm_alone(const targets::Target& target, const TestCase& test, const Outcome& seen,
                      const targets::WorkerLimits& limits) {
  if (const Outcome oracle = outcome_in_worker([&] { return check_expected_values(test); }, limits); oracle.failed()) {
    if (oracle.kind == Kind::kTimeout) return too_slow();
    return our_own_fault("oracle", "tosafuzz's oracle differs between its plain and vector paths", oracle);
  }
  Outcome plain = judge_in_worker(target, test, Path::kPlain, limits, Depth::kLocation);
  // A timeout without a stage is the whole worker's, and may be caused by tosafuzz's slow plain paths.
  if (plain.kind == Kind::kTimeout && plain.stage.empty()) {
    return judge_in_worker(target, test, Path::kVector, limits).kind == Kind::kTimeout ? plain : too_slow();
  }
  if (plain.kind == Kind::kTimeout) return plain;
  if (plain.failed()) {
    const SeriesPlan plan{.most_runs = kSteadyRuns, .most_passes = 1, .time = kSteadyTime};
    if (!run_series(target, test, limits, plan).repeats.is_flaky()) {
      return with_second_opinion(std::move(plain), test, limits);
    }
  } else if (fails_on_vector_path_alone(target, test, limits)) {
    return our_own_fault(seen.stage, "tosafuzz fails on its vector path alone", seen);
  }
  return with_second_opinion(as_flaky(target, test, seen, limits), test, limits);
}

void add_blame(Outcome& failure, const targets::Target& target, const TestCase& test,
               const targets::WorkerLimits& limits) {
  const auto work = [&] {
    return formats::pack(
        attempt([&] { return target.backend().blame(target.configure(test.job())); }).value_or(targets::Blame()));
  };
  const targets::Reply reply = run_in_worker_for(target, work, limits);
  if (reply.status != targets::Reply::Status::kAnswered) return;
  failure.blame = formats::unpack<targets::Blame>(reply.text);
  if (!failure.blame.step.empty()) failure.location.step = failure.blame.step;
}

}  // namespace

std::optional<Outcome> excuse_instrumentation(const targets::Target& target, const TestCase& test, const Outcome& seen,
                                              const targets::WorkerLimits& limits) {
  const bool may_lack_resources = seen.kind == Kind::kTimeout || (seen.kind == Kind::kCrash && !seen.code.has_crashed);
  const targets::TargetPtr ordinary = may_lack_resources ? target.ordinary() : nullptr;
  if (!ordinary || judge_in_worker(*ordinary, test, Path::kVector, limits).failed()) return std::nullopt;
  return Outcome{Kind::kSkipped, {}, "only the instrumented build runs out of time or memory"};
}

Outcome confirm(const targets::Target& target, const TestCase& test, const Outcome& seen,
                const targets::WorkerLimits& limits) {
  if (std::optional<Outcome> skip = excuse_instrumentation(target, test, seen, limits)) return std::move(*skip);
  Outcome outcome = confirm_alone(target, test, seen, limits);
  outcome.code.edges = {};
  if (outcome.failed() && target.info().is_slow) add_blame(outcome, target, test, limits);
  if (const targets::TargetPtr ordinary = outcome.failed() ? target.ordinary() : nullptr) {
    const Outcome own = judge_in_worker(*ordinary, test, Path::kVector, limits);
    outcome.ordinary = {own.kind, own.rule, own.detail.empty() ? own.reason : own.detail, own.is_off_by_one};
  }
  return outcome;
}

Outcome judge_and_confirm(const targets::Target& target, const TestCase& test, const targets::WorkerLimits& limits) {
  const Outcome outcome = judge_in_worker(target, test, Path::kVector, limits);
  return outcome.failed() ? confirm(target, test, outcome, limits) : outcome;
}

}  // namespace tosafuzz::triage
