#include "triage/diagnosis.h"

#include <algorithm>

#include <ranges>
#include "formats/archive.h"
#include "generators/data.h"
#include "oracle/oracle.h"
#include "tosa/text.h"
#include "triage/dialect.h"
#include "triage/operations.h"
#include "triage/signature.h"
#include "triage/spectrum.h"

namespace tosafuzz::triage {
namespace {

using targets::Target;
using targets::TargetPtr;

/// The trials of a target of trial_cost 1. Budgets are not in seconds, so that results repeat.
constexpr int kNeighbourTrials = 24;
/// For an instrumented target: mutants, new cases of the same operators, and new cases of any.
constexpr int kMutantTrials = 50;
constexpr int kAlikeTrials = 40;
constexpr int kOtherTrials = 80;
constexpr int kMostTimeouts = 3;
/// A case passes only if it also does on this many further inputs.
constexpr int kFurtherInputs = 4;
constexpr size_t kLongestDump = 6000;

class Diagnoser {
 public:
  Diagnoser(TargetPtr target, TestCase test, const Outcome& failure)
      : target_(std::move(target)), test_(std::move(test)), failure_(failure) {}

  Diagnosis run() && {
    vary_flat_inputs();
    if (!failure_.code.module.empty()) try_case(*target_, test_);
    try_neighbours();
    if (!failure_.code.module.empty()) {
      try_mutants();
      try_generated();
      targets::SourceScope scope = target_->info().source_scope;
      if (failure_.kind == Kind::kInternalError) scope.inert.clear();
      diagnosis_.functions = spectrum_.rank(failure_.code.module, scope);
    }
    if (!target_->info().is_slow) add_dump();
    return std::move(diagnosis_);
  }

 private:
  enum class Verdict : uint8_t { kPasses, kFailsAlike, kOther };

  /// Unless it `may_fail`, a failure is taken to have another cause.
  Verdict try_case(const Target& target, TestCase& test, bool may_fail = true) {
    if (timeouts_ >= kMostTimeouts) return Verdict::kOther;
    targets::allow_more_time({});
    test.short_timeout = true;
    Outcome outcome = judge_widely(target, test, {kFurtherInputs, static_cast<uint64_t>(++trials_)});
    if (outcome.kind == Kind::kTimeout) ++timeouts_;
    const bool is_alike = same_symptom(failure_, outcome) && !outcome.code.has_crashed &&
                          signature_of(outcome).message == signature_of(failure_).message;
    if (outcome.kind != Kind::kAgreed && !(is_alike && may_fail)) return Verdict::kOther;
    spectrum_.add(std::move(outcome.code.edges), is_alike);
    return is_alike ? Verdict::kFailsAlike : Verdict::kPasses;
  }

  /// The reducer makes inputs zero where it can, and on those a neighbour would pass by luck.
  void vary_flat_inputs() {
    TestCase varied = test_;
    for (tosa::Tensor& input : varied.inputs) {
      const auto [least, most] = generators::value_range(input);
      if (least != most || info(input.dtype()).is_float) continue;
      input = generators::uniform_tensor(&input - varied.inputs.data(), input.type(),
                                         generators::within({-100, 100}, generators::full_range(input.dtype())));
    }
    Result<std::vector<tosa::Tensor>> expected = oracle::run(varied.graph, varied.inputs);
    if (!expected || varied.inputs == test_.inputs) return;
    varied.expected = std::move(*expected);
    if (try_case(*target_, varied) == Verdict::kFailsAlike) test_ = std::move(varied);
  }

  /// The nearest of the passing neighbours is the one whose stream differs least. A slow target gets no such choice.
  void try_neighbours() {
    const std::vector<Operation> failing = operations_of(failure_.compiled, test_);
    for (auto& [edit, test] :
         attempt([&] { return test_.dialect().neighbours(test_); }).value_or(std::vector<Neighbour>())) {
      if (trials_ * target_->info().trial_cost >= kNeighbourTrials) return;
      if (try_case(*target_, test) != Verdict::kPasses) continue;
      std::string difference;
      if (const Result<targets::Execution> run = failing.empty() ? targets::Execution() : target_->run(test.job())) {
        difference = difference_between(failing, operations_of(run->compiled, test));
      }
      const bool is_nearest = diagnosis_.passes.empty() || difference.size() < diagnosis_.stream_difference.size();
      diagnosis_.passes.insert(is_nearest ? diagnosis_.passes.begin() : diagnosis_.passes.end(), edit);
      if (is_nearest) {
        std::tie(diagnosis_.nearest_graph, diagnosis_.stream_difference) = std::pair(test.listing(), difference);
      }
      if (target_->info().is_slow) return;
    }
  }

  /// Walks at random from the failing cases, so that those vary in all that the fault does not need.
  void try_mutants() {
    generators::SeededChoices choices(0);
    std::vector<std::pair<TargetPtr, TestCase>> failing{{target_, test_}};
    const TargetPtr open = target_->with_options_of("");
    for (int attempts = 0, end = trials_ + kMutantTrials; trials_ < end && attempts < 20 * kMutantTrials; ++attempts) {
      auto [target, test] = choices.one_of(failing);
      if (choices.percent(10)) {
        target = open->draw_options(choices);
      } else {
        Result<TestCase> mutant = attempt([&] { return test.dialect().mutated(test, nullptr, choices); });
        if (!mutant || !mutant->is_affordable(target->support())) continue;
        test = std::move(*mutant);
      }
      if (try_case(*target, test) == Verdict::kFailsAlike) failing.emplace_back(target, std::move(test));
    }
  }

  /// Where every graph with some operator fails, only graphs without it can show which code is common to all.
  void try_generated() {
    generators::SeededChoices choices(1);
    for (int i = 0; i < kAlikeTrials + kOtherTrials; ++i) {
      const bool is_alike = i < kAlikeTrials;
      Result<TestCase> test =
          attempt([&] { return test_.dialect().generated(test_, is_alike, target_->support(), choices); });
      if (test) try_case(*target_, *test, /*may_fail=*/is_alike);
    }
  }

  void add_dump() {
    targets::allow_more_time({});
    targets::CodeTrace code{.wants_dump = true};
    targets::Job job = test_.job();
    job.code_trace = &code;
    std::ignore = target_->run(job);
    diagnosis_.dump = code.dump.substr(0, kLongestDump);
  }

  TargetPtr target_;
  TestCase test_;
  const Outcome& failure_;
  int trials_ = 0;
  int timeouts_ = 0;
  Spectrum spectrum_;
  Diagnosis diagnosis_;
};

}  // namespace

std::string describe(const Diagnosis& diagnosis, std::string_view indent) {
  std::string text =
      diagnosis.passes.empty() ? "" : fmt::format("{}passes {}\n", indent, printable(diagnosis.passes.front()));
  for (const targets::Frame& frame : diagnosis.functions | std::views::take(3)) {
    text += fmt::format("{}likely in: {}\n", indent, printable(describe(frame)));
  }
  return text;
}

Diagnosis diagnose(const TargetPtr& target, const TestCase& test, const Outcome& failure,
                   const targets::WorkerLimits& limits) {
  if (failure.kind == Kind::kTimeout || failure.kind == Kind::kCrash || failure.repeats.is_flaky()) return {};
  const auto work = [&] {
    return formats::pack(attempt([&] { return Diagnoser(target, test, failure).run(); }).value_or(Diagnosis()));
  };
  const targets::Reply reply = run_in_worker_for(*target, work, limits);
  return reply.status == targets::Reply::Status::kAnswered ? formats::unpack<Diagnosis>(reply.text) : Diagnosis();
}

}  // namespace tosafuzz::triage
