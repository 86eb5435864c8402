#include "triage/investigation.h"

#include "formats/archive.h"
#include "generators/invalid.h"

namespace tosafuzz::triage {
namespace {

using targets::Target;
using targets::TargetPtr;

[[noreturn]] void needs_original_data() {
  fail({ErrorKind::kUnsupported, "a failure that needs the original data"},
       "the failure does not survive synthetic data, so nothing was written");
}

/// The target's own NPU, and each other NPU on which the reduced case fails with the same symptom.
std::set<std::string> failing_npus(ReductionRunner& runner, const Reducer& reducer) {
  const npu_sim::Npu* own = reducer.target()->npu();
  if (own == nullptr) return {};
  const TestCase test = reducer.test();
  std::set<std::string> names{std::string(own->name)};
  for (const npu_sim::Npu& npu : npu_sim::all_npus()) {
    const TargetPtr other = &npu != own ? reducer.target()->on(npu) : nullptr;
    if (other && same_symptom(runner.run(*other, test), reducer.outcome())) names.emplace(npu.name);
  }
  return names;
}

/// Key::family: the backend's name or, if it names findings by NPU, the NPU's family ("ethos" if most others fail too).
std::string family_for(const Finding& finding, const Target& target) {
  if (!target.info().names_findings_by_npu) return target.backend().name;
  const auto is_u85 = [](const npu_sim::Npu& npu) { return npu.product == npu_sim::Product::kU85; };
  int majority = 0;
  for (const npu_sim::Npu& npu : npu_sim::all_npus()) {
    if (is_u85(npu) != is_u85(*target.npu())) majority += finding.npus.contains(std::string(npu.name)) ? 1 : -1;
  }
  return majority > 0 ? std::string(kBothFamilies) : is_u85(*target.npu()) ? "u85" : "u55";
}

/// Keeps the findings of an imported format apart from TOSA's: "-tflite", or nothing for TOSA.
std::string format_suffix(const TestCase& test) {
  return test.source.is_imported() ? fmt::format("-{}", test.source.format->name) : "";
}

Key key_for(const Finding& finding, const Reducer& minimal) {
  const Target& target = *minimal.target();
  const TestCase test = minimal.test();
  Key key = test.dialect().group_key(minimal.trigger(), minimal.outcome());
  if (test.dialect().is_rounding_fault(test, minimal.outcome())) key.ending = kRoundingEnding;
  if (key.family.empty() || !target.info().names_findings_by_npu) key.family = family_for(finding, target);
  key.family += format_suffix(test);
  return key;
}

/// Makes a finding of the case as it is. All unreduced failures with the same rule or kind share one group.
Investigation unreduced(const Target& target, TestCase test, Outcome outcome) {
  Finding finding{.target = target.name(), .outcome = std::move(outcome)};
  if (target.npu() != nullptr) finding.npus.emplace(target.npu()->name);
  finding.key = {family_for(finding, target) + format_suffix(test), {"unreduced"}, {}, ending_for(finding.outcome)};
  finding.name = name_for(finding.key);
  return {std::move(finding), std::move(test)};
}

/// Reduces and names a confirmed failure. Returns nullopt if it does not repeat reliably enough.
std::optional<Investigation> reduce(const TargetPtr& target, const TestCase& test, const Outcome& confirmed,
                                    const TriageOptions& options) {
  ReductionRunner runner(options.trials);
  const std::unique_ptr<Reducer> reducer = test.dialect().reducer_for(runner, target, test);
  if (!fails_alike(reducer->start(confirmed), confirmed)) return std::nullopt;

  // Synthesise early as well as at the end, when the case may be so small that only its own weights make it fail.
  const bool is_synthetic = options.synthetic && reducer->synthesise();
  Finding finding{.target = target->name()};
  // Each trial that reproduces a timeout has to wait for it, so a timeout gets only the first stage of reduction.
  const bool is_slow = confirmed.kind == Kind::kTimeout;
  const auto simplify = [&](Reducer& some) {
    some.reduce();
    add_trigger(finding, some.trigger());
    if (is_slow) return;
    some.substitute();
    add_trigger(finding, some.trigger());
  };
  simplify(*reducer);
  const std::unique_ptr<Reducer> minimal = reducer->clone();
  minimal->loosen();
  if (!is_slow) simplify(*minimal);
  finding.outcome = reducer->outcome();
  finding.variant = variant_name(reducer->trigger(), reducer->test(), finding.outcome);
  finding.reduced = !runner.spent();
  if (!finding.reduced) finding.triggers.clear();
  ReductionRunner afterwards({options.trials.limits, options.trials.isolated});
  finding.npus = failing_npus(afterwards, *minimal);
  finding.key = key_for(finding, *minimal);
  if (!options.wanted(finding)) return Investigation{std::move(finding)};

  finding.name = name_for(finding.key);
  if (!is_slow) reducer->shrink();
  if (options.synthetic) {
    reducer->continue_with(afterwards);
    if (!reducer->synthesise() && !is_synthetic) needs_original_data();
    reducer->anonymise();
  }

  targets::allow_more_time(targets::kAnyTime);
  TestCase small = reducer->test();
  finding.target = reducer->target()->name();
  finding.own_command = reducer->target()->info().own_command;
  finding.outcome = confirm(*reducer->target(), small, options.trials.limits);
  if (!fails_alike(finding.outcome, reducer->outcome())) return std::nullopt;
  return Investigation{std::move(finding), std::move(small)};
}

/// Runs reduce() in a fresh worker, free of the target's earlier state. If that dies, retries with a worker per trial.
std::optional<Investigation> reduce_in_worker(const TargetPtr& target, const TestCase& test, const Outcome& confirmed,
                                              TriageOptions options) {
  for (const bool isolated : {false, true}) {
    options.trials.isolated = isolated;
    const auto work = [&] {
      return formats::pack(attempt([&] { return reduce(target, test, confirmed, options); }).value_or(std::nullopt));
    };
    const targets::Reply reply = run_in_fresh_worker(work, options.trials.limits);
    if (reply.status == targets::Reply::Status::kAnswered) {
      return formats::unpack<std::optional<Investigation>>(reply.text);
    }
  }
  return std::nullopt;
}

}  // namespace

Investigation investigate(const TargetPtr& target, const TestCase& test, const TriageOptions& options) {
  targets::allow_more_time(targets::kAnyTime);
  Outcome confirmed = confirm(*target, test, options.trials.limits);
  if (!confirmed.failed()) return {{.outcome = std::move(confirmed)}};
  std::optional<Investigation> result = reduce_in_worker(target, test, confirmed, options);
  if (!result && options.synthetic) needs_original_data();
  if (!result) {
    result = unreduced(*target, test, std::move(confirmed));
    result->finding.own_command = target->info().own_command;
  }

  Finding& finding = result->finding;
  if (finding.name.empty()) return std::move(*result);
  finding.version = target->version();
  finding.operators = result->test.operator_count();
  finding.original_operators = test.operator_count();
  if (!finding.version.empty()) finding.releases[finding.version] = finding.outcome.kind;
  for (const TargetPtr& other : options.releases) {
    const std::string version = other->version();
    if (version.empty() || finding.releases.contains(version) ||
        targets::program_of(other->name()) != targets::program_of(finding.target)) {
      continue;
    }
    finding.releases[version] =
        judge_and_confirm(*other->with_options_of(finding.target), result->test, options.trials.limits).kind;
  }
  return std::move(*result);
}

Investigation investigate_negative(const Target& target, const TestCase& test, const Outcome& outcome,
                                   const TriageOptions& options) {
  Finding finding{.target = target.name(), .version = target.version(), .outcome = outcome};
  if (target.npu() != nullptr) finding.npus.emplace(target.npu()->name);
  const std::string ending = fmt::format(
      "{}-{}", outcome.kind == Kind::kAcceptedInvalid ? "accepts" : name_of(outcome.kind), test.broken_rule);
  finding.key = {std::string(targets::program_of(finding.target)), {}, {}, ending};
  finding.variant = name_for(whole_key({{{static_cast<OperatorCode>(test.graph.nodes.back().op)}}}, ending));
  if (!options.wanted(finding)) return {std::move(finding)};

  targets::allow_more_time(targets::kAnyTime);
  TestCase small{generators::last_operator_alone(test)};
  finding.outcome = confirm(target, small, options.trials.limits);
  finding.reduced = finding.outcome.kind == outcome.kind;
  if (!finding.reduced) finding.outcome = confirm(target, small = test, options.trials.limits);
  if (finding.outcome.kind != outcome.kind) return {{.outcome = not_repeated()}};
  finding.name = name_for(finding.key);
  finding.own_command = target.info().own_command;
  finding.operators = std::ssize(small.graph.nodes);
  if (!finding.version.empty()) finding.releases[finding.version] = outcome.kind;
  return {std::move(finding), std::move(small)};
}

}  // namespace tosafuzz::triage
