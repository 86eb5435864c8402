#include "triage/judge.h"

#include <algorithm>

#include "formats/archive.h"
#include "formats/limits.h"
#include "generators/data.h"
#include "oracle/oracle.h"
#include "tosa/verifier.h"
#include "triage/baseline.h"
#include "triage/certainty.h"
#include "triage/dialect.h"

namespace tosafuzz::triage {
namespace {

using kernels::Path;
using targets::Execution;

Kind kind_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kBadStream: return Kind::kBadStream;
    case ErrorKind::kLostIo: return Kind::kLostIo;
    case ErrorKind::kCrash: return Kind::kCrash;
    case ErrorKind::kTimeout: return Kind::kTimeout;
    default: return Kind::kInternalError;
  }
}

Outcome outcome_of_error(const Error& error) {
  if (error.kind() == ErrorKind::kUnsupported) return {Kind::kSkipped, {}, error.label(), error.message()};
  return {kind_of(error.kind()), error.label(), {}, error.message()};
}

/// Whether some other values for input `index` change an output. The graph's edges cannot tell: a SLICE may cut the
/// input away, or a MUL may multiply it by a constant 0.
bool affects_outputs(const TestCase& test, size_t index) {
  const tosa::TensorType& type = test.inputs[index].type();
  const tosa::ValueRange seen = generators::value_range(test.inputs[index]);
  const tosa::ValueRange full = generators::full_range(type.dtype);
  const tosa::ValueRange wider{std::max(seen.min - 1, full.min), std::min(seen.max + 1, full.max)};
  std::vector<tosa::Tensor> inputs = test.inputs;
  uint64_t seed = 0;
  for (const tosa::ValueRange range : {seen, seen, wider, full, {seen.min, seen.min}, {seen.max, seen.max}, {0, 0}}) {
    inputs[index] = generators::uniform_tensor(++seed, type, range);
    const auto outputs = oracle::run(test.graph, inputs, Path::kPlain);
    if (outputs && first_flaw(test.reference(), *outputs)) return true;
  }
  return false;
}

struct Symptom {
  Kind kind;
  std::string detail;
  Assumptions assumptions;
  std::string rule;
};

/// Describes the first wrong output, if any. If another legitimate rounding explains the outputs, sets `rounding`.
std::optional<std::string> flaw_in(const Execution& execution, const TestCase& test, std::string* rounding = nullptr) {
  std::optional<std::string> flaw = first_flaw(test.reference(execution.stage), execution.outputs);
  const std::optional<std::string> explanation = flaw ? test.dialect().excuse(test, execution) : std::nullopt;
  if (explanation && rounding != nullptr) *rounding = *explanation;
  return explanation ? std::nullopt : flaw;
}

Symptom wrong_values(const Execution& execution, const TestCase& test, std::string detail) {
  auto [assumptions, explanation] =
      certainty_of_wrong_values(execution, test, [&](const Execution& other) { return !flaw_in(other, test); });
  return {Kind::kWrongResult, std::move(detail), std::move(assumptions), std::move(explanation)};
}

/// Lists all that is wrong with a run, worst first. Reads `outcome.violations`; notes a rounding in `outcome.detail`.
std::vector<Symptom> symptoms(const Execution& execution, const TestCase& test, Outcome& outcome) {
  const std::vector<Violation>& violations = outcome.violations;
  std::vector<Symptom> list;
  for (const size_t index : execution.dropped_inputs) {
    if (!affects_outputs(test, index)) continue;
    list.push_back(
        {Kind::kLostIo, fmt::format("input {} (%{}) affects the outputs, but the compiled model does not read it",
                                    index, test.graph.values[test.graph.inputs[index]].name)});
  }
  const auto add = [&](const Violation& v) { list.push_back({v.kind, v.message, v.assumptions, v.rule}); };
  if (execution.error) {
    if (execution.error->kind() == ErrorKind::kBadStream) add(violations.back());
  } else if (execution.outputs.size() != test.expected.size()) {
    list.push_back({Kind::kLostIo,
                    fmt::format("there are {} outputs, expected {}", execution.outputs.size(), test.expected.size())});
  } else if (const auto text = flaw_in(execution, test, &outcome.detail)) {
    list.push_back(wrong_values(execution, test, *text));
  }
  std::ranges::for_each(violations, add);
  return list;
}

bool is_within_one_step(const TestCase& test, const Execution& execution) {
  for (size_t k = 0; k < test.expected.size(); ++k) {
    if (execution.outputs[k] == test.expected[k]) continue;
    const tosa::DType dtype = test.expected[k].dtype();
    if (execution.outputs[k].type() != test.expected[k].type() || info(dtype).is_float || dtype == tosa::DType::kBool) {
      return false;
    }
    const tosa::Tensor expected = with_own_sign(test.graph, test.graph.outputs[k], test.expected[k]);
    const tosa::Tensor actual = with_own_sign(test.graph, test.graph.outputs[k], execution.outputs[k]);
    for (int64_t i = 0; i < actual.size(); ++i) {
      if (actual[i] > expected[i] + 1 || actual[i] < expected[i] - 1) return false;
    }
  }
  return true;
}

/// Adds what the target made, which a bug report shows.
Outcome with_products(Outcome outcome, const Execution& execution) {
  outcome.compiled = execution.compiled;
  for (const tosa::Tensor& output : execution.outputs) {
    outcome.outputs.emplace_back(output.bytes().begin(), output.bytes().end());
  }
  return outcome;
}

Outcome conclude(const TestCase& test, const Execution& execution, Depth depth) {
  Outcome outcome{Kind::kAgreed, execution.stage, execution.stopped_because};
  if (execution.is_partial) return outcome;
  outcome.violations = violations_of(execution.evidence, execution.error);
  const Result<std::vector<Symptom>> found = attempt([&] { return symptoms(execution, test, outcome); });
  if (!found) return outcome_of_error(found.error());
  if (const std::vector<Symptom>& list = *found; !list.empty()) {
    const auto certain = std::ranges::find_if(list, [](const Symptom& symptom) { return symptom.assumptions.empty(); });
    const Symptom& chosen = certain != list.end() ? *certain : list.front();
    std::tie(outcome.kind, outcome.detail, outcome.assumptions, outcome.rule) =
        std::tie(chosen.kind, chosen.detail, chosen.assumptions, chosen.rule);
    outcome.is_off_by_one = outcome.kind == Kind::kWrongResult && is_within_one_step(test, execution);
    if (depth == Depth::kLocation) outcome.location = test.dialect().locate(test, execution, outcome);
  } else if (execution.error) {
    outcome = outcome_of_error(*execution.error);
  }
  outcome.modes = execution.evidence.modes;
  return outcome;
}

/// Runs the job, and adds what the compiler showed of its code to the outcome that `judge_run` gives.
Outcome traced(const targets::Target& target, targets::Job job,
               const std::function<Outcome(const Result<Execution>&)>& judge_run) {
  targets::CodeTrace code;
  job.code_trace = &code;
  Result<Execution> execution = target.run(job);
  // A script around the compiler may report its crash as an error, or even as a refusal.
  if (!execution && code.has_crashed && execution.error().kind() != ErrorKind::kTimeout) {
    const Error& error = execution.error();
    execution = std::unexpected(Error({ErrorKind::kCrash, error.kind() == ErrorKind::kUnsupported ? "" : error.label()},
                                      code.report.empty() ? error.message() : code.report));
  }
  Outcome outcome = judge_run(execution);
  // A traceback before a fatal signal says nothing of where that came from.
  if (!outcome.failed() || (outcome.kind == Kind::kCrash && !code.has_crashed)) code.frames.clear();
  outcome.code = std::move(code);
  if (execution) outcome.costs = execution->costs;
  outcome.is_refusal = !execution && outcome.kind == Kind::kSkipped && outcome.reason != formats::kBeyondLimit.label &&
                       !outcome.reason.ends_with(targets::kCannotStart);
  return outcome;
}

Outcome judge_negative(const TestCase& test, const Result<Execution>& execution) {
  const std::optional<Error> error = execution ? execution->error : execution.error();
  if (error) {
    const ErrorKind kind = error->kind();
    if (kind == ErrorKind::kCrash || kind == ErrorKind::kTimeout) return outcome_of_error(*error);
    // The compiler may have left the invalid operator to the CPU, which is a skip.
    if (execution && kind == ErrorKind::kUnsupported) return outcome_of_error(*error);
    if (!execution && kind != ErrorKind::kLostIo) return {Kind::kAgreed, "refusal"};
  }
  const Result<void> verdict = tosa::verify(test.graph);
  return {
      .kind = Kind::kAcceptedInvalid,
      .detail = fmt::format("no error, although {} [{}]",
                            verdict ? "an operand's value is illegal" : verdict.error().message(), test.broken_rule),
      .compiled = execution ? execution->compiled : Bytes()};
}

/// A crash on an invalid graph comes from a missing check, even where a valid graph stops at the same place. So its
/// signature gets the broken rule.
Outcome judge_negative(const targets::Target& target, const TestCase& test, const targets::Job& job) {
  Outcome outcome = traced(target, job, [&](const Result<Execution>& run) { return judge_negative(test, run); });
  if (outcome.code.has_crashed) outcome.rule = test.broken_rule;
  return outcome;
}

/// A baseline must be right on these too. It could otherwise be quicker for leaving out work that some inputs need.
constexpr MoreInputs kBaselineInputs{.count = 3};

/// Runs the job with `judge_run`, and then holds the outcome against the baseline, if there is one.
Outcome judge_valid(const targets::Target& target, const TestCase& test, targets::Job job, bool is_first_run,
                    const std::function<Outcome(const Execution&)>& judge_run) {
  job.wants_cycles = job.wants_cycles || (test.baseline ? !test.baseline->target.empty() : target.has_baseline());
  Bytes compiled;
  Outcome outcome = traced(target, job, [&](const Result<Execution>& execution) {
    if (execution && job.wants_cycles) compiled = execution->compiled;
    return execution ? judge_run(*execution) : outcome_of_error(execution.error());
  });
  if (outcome.compiled.empty()) outcome.compiled = std::move(compiled);
  if (test.baseline) return compared_with(*test.baseline, std::move(outcome));
  if (!target.has_baseline()) return outcome;
  return compared_with_baseline(target, std::move(outcome), [&](const targets::Target& earlier, bool has_failed) {
    TestCase same = test;
    // A campaign waits long for a baseline only if that decides whether a failure is new.
    same.short_timeout = same.short_timeout || (is_first_run && !has_failed);
    same.wants_cycles = true;
    return judge_widely(earlier, same, kBaselineInputs);
  });
}

}  // namespace

Outcome judge(const targets::Target& target, const TestCase& test, Path path, Depth depth) {
  targets::Job job = test.job(path);
  if (!test.broken_rule.empty()) return judge_negative(target, test, job);
  job.wants_trace = depth == Depth::kLocation;
  return judge_valid(target, test, job, /*is_first_run=*/false,
                     [&](const Execution& run) { return with_products(conclude(test, run, depth), run); });
}

Outcome judge_widely(const targets::Target& target, TestCase& test, MoreInputs more) {
  if (!test.broken_rule.empty()) return judge_negative(target, test, test.job());
  return judge_valid(target, test, test.job(), /*is_first_run=*/true,
                     [&](const Execution& run) { return judge_widely(test, run, more); });
}

Outcome judge_widely(TestCase& test, const Execution& execution, MoreInputs more) {
  Outcome outcome = conclude(test, execution, Depth::kVerdict);
  if (outcome.failed()) return with_products(std::move(outcome), execution);
  if (outcome.kind != Kind::kAgreed || !execution.instance || more.count == 0) return outcome;
  const Result<oracle::Prepared> prepared = oracle::Prepared::make(test.graph);
  if (!prepared) return outcome;

  generators::SeededChoices choices(more.seed);
  for (int i = 0; i < more.count; ++i) {
    using enum generators::Values;
    const generators::Values values = choices.one_of({kUniform, kEnds, kEnds, kSmall, kSameSign, kSparse});
    std::optional<generators::OtherInputs> other = other_inputs(test, *prepared, values, choices.seed());
    if (!other) continue;
    const auto swap_data = [&] {
      test.inputs.swap(other->inputs);
      test.expected.swap(other->expected);
    };
    swap_data();
    Execution again = execution.rerun(test.inputs);
    if (Outcome next = conclude(test, again, Depth::kVerdict); next.failed()) {
      again.compiled = execution.compiled;
      return with_products(std::move(next), again);
    }
    swap_data();
  }
  return outcome;
}

targets::Reply run_in_worker_for(const targets::Target& target, const std::function<std::string()>& work,
                                 const targets::WorkerLimits& limits) {
  return target.info().is_slow ? run_in_any_worker(work, limits) : run_in_fresh_worker(work, limits);
}

Outcome judge_in_worker(const targets::Target& target, const TestCase& test, Path path,
                        const targets::WorkerLimits& limits, Depth depth) {
  const targets::Reply reply =
      run_in_worker_for(target, [&] { return formats::pack(judge(target, test, path, depth)); }, limits);
  if (reply.status == targets::Reply::Status::kAnswered) return formats::unpack<Outcome>(reply.text);
  if (test.baseline || !target.has_baseline()) return outcome_of_death(reply);
  // Either of the two may have brought the worker down.
  return compared_with_baseline(target, outcome_of_death(reply), [&](const targets::Target& earlier, bool) {
    return judge_in_worker(earlier, test, path, limits);
  });
}

Outcome outcome_of_death(const targets::Reply& reply) {
  return {reply.status == targets::Reply::Status::kTimedOut ? Kind::kTimeout : Kind::kCrash, {}, {}, reply.text};
}

Outcome outcome_in_worker(const std::function<Outcome()>& work, const targets::WorkerLimits& limits) {
  const targets::Reply reply = run_in_fresh_worker([&] { return formats::pack(work()); }, limits);
  return reply.status == targets::Reply::Status::kAnswered ? formats::unpack<Outcome>(reply.text)
                                                           : outcome_of_death(reply);
}

}  // namespace tosafuzz::triage
