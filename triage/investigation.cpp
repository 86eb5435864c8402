#include "triage/investigation.h"

#include "formats/archive.h"
#include "generators/invalid.h"
#include "targets/trials.h"
#include "triage/baseline.h"
#include "triage/confirmation.h"
#include "triage/invocations.h"
#include "triage/recognition.h"
#include "triage/repeats.h"

namespace tosafuzz::triage {
namespace {

using targets::Target;
using targets::TargetPtr;

constexpr int kOrdinaryInputs = 8;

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

/// The key that lists all that the minimal case needs.
Key key_for(const Finding& finding, const Reducer& minimal) {
  const TestCase test = minimal.test();
  const Trigger trigger = minimal.trigger();
  // A single operator does not identify a cause, so its key also has the kind of failure.
  std::string ending = trigger.parts.size() > 1 ? symptom_of(minimal.outcome()) : ending_for(finding.outcome);
  if (test.dialect().is_rounding_fault(test, minimal.outcome())) ending = kRoundingEnding;
  Key key = whole_key(trigger, std::move(ending), /*with_all=*/false);
  key.family = family_for(finding, *minimal.target()) + format_suffix(test);
  return key;
}

/// Names a crash after the first function of its stack that is no helper in a header.
Key crash_key(const Target& target, const Outcome& crash) {
  const std::vector<std::string> functions = signature_of(crash).frames;
  const std::string& function = functions[functions.size() > 2 ? 1 : 0];
  std::string name;
  char before = ' ';
  for (const char c : function.substr(function.rfind(':') + 1).substr(0, 80)) {
    const bool starts_word = std::isalnum(before) == 0 || (std::islower(before) != 0 && std::isupper(c) != 0);
    if (std::isalnum(c) != 0) name += fmt::format("{}{}", starts_word && !name.empty() ? "-" : "", c);
    before = c;
  }
  const std::string& check = crash.code.caught_by;
  const std::string_view ending = check == targets::kAddressSanitizer     ? "bad-access"
                                  : check == targets::kUndefinedSanitizer ? "undefined"
                                  : check.empty()                         ? name_of(Kind::kCrash)
                                                                          : check;
  return {target.backend().name,
          {word(name.empty() ? "unnamed" : name)},
          {},
          fmt::format("{}{}{}", ending, crash.rule.empty() ? "" : "-", crash.rule)};
}

bool has_stack(const Outcome& outcome) { return outcome.code.has_crashed && !signature_of(outcome).frames.empty(); }

/// Returns the finding's group, if that would not keep the finding's case.
std::optional<size_t> group_without_room(const Finding& finding, const TriageOptions& options) {
  // Only its case can show whether a finding is a regression, and so not of the group that it resembles.
  if (options.last_good && !finding.triggers.empty()) return std::nullopt;
  const size_t index = group_of(finding, options.groups, options.known_count);
  if (index == options.groups.size()) return std::nullopt;
  const Finding& group = options.groups[index];
  return (index < options.known_count ? is_new_to(group, finding) : has_room(group, finding)) ? std::nullopt
                                                                                              : std::optional(index);
}

void note_target(Finding& finding, const Target& target) {
  finding.target = target.name();
  finding.own_command = target.info().own_command;
  for (const std::filesystem::path& file : target.option_files()) finding.option_files.push_back(file);
}

/// Lets a crash with a stack account for the way in which the ordinary build fails. Returns whether that build does.
bool sign_ordinary_failure(Finding& finding) {
  const Outcome ordinary = ordinary_outcome(finding.outcome);
  if (!ordinary.failed() || !has_stack(finding.outcome)) return false;
  add_signatures(finding.signatures, {signature_of(ordinary)});
  return true;
}

/// Makes a finding of the case as it is. All such failures with the same signature share one group.
Investigation unreduced(const Target& target, TestCase test, Outcome outcome) {
  Finding finding{.outcome = std::move(outcome)};
  note_target(finding, target);
  if (target.npu() != nullptr) finding.npus.emplace(target.npu()->name);
  finding.signatures = {signature_of(finding.outcome)};
  // Nothing is known of the operators after the fault, so the size of the errors says nothing.
  finding.signatures.front().is_off_by_one = false;
  if (const Repeats& repeats = finding.outcome.repeats; repeats.is_flaky()) {
    finding.key = flaky_key(target, test, finding.outcome.kind, repeats.earlier_calls > 0);
    finding.variant = name_for({{}, finding.key.operators, {}, ending_for(finding.outcome)});
  } else if (has_stack(finding.outcome)) {
    finding.key = crash_key(target, finding.outcome);
    sign_ordinary_failure(finding);
  } else {
    finding.key = {family_for(finding, target) + format_suffix(test), {"unreduced"}, {}, ending_for(finding.outcome)};
  }
  finding.name = name_for(finding.key);
  return {std::move(finding), std::move(test)};
}

bool needs_general_pass(const Reducer& reducer) { return !reducer.target()->info().general_passes.empty(); }

/// Removes all that the failure does not need. Returns the group that it has then turned out to be of, if any.
std::optional<size_t> simplify(Reducer& reducer, std::vector<Trigger>& triggers, std::span<const Finding> groups) {
  reducer.reduce();
  if (const std::optional<size_t> group = finding_with(groups, reducer)) return group;
  // Each trial that reproduces a timeout has to wait for it, so a timeout gets only the first stage of reduction.
  // The later stages would tell nothing about a fault that is known by its pass.
  const bool stops_early = reducer.outcome().kind == Kind::kTimeout || needs_general_pass(reducer);
  if (!stops_early) reducer.probe_types();
  const Trigger own = reducer.trigger();
  add_trigger(triggers, own);
  if (stops_early) return std::nullopt;
  reducer.substitute();
  if (const std::optional<size_t> group = finding_with(groups, reducer)) return group;
  if (!reducer.trigger().has_shape_of(own)) {
    reducer.probe_types();
    add_trigger(triggers, reducer.trigger());
  }
  return std::nullopt;
}

/// Goes on from the reduced case to the minimal one, which failures of one cause share. The finding is named after
/// the target's shape rule that fits that case, or else after all that the case is proven to need.
void name_after_minimal_case(Finding& finding, const Reducer& reducer, const TriageOptions& options) {
  if (needs_general_pass(reducer)) {
    const Target& target = *reducer.target();
    finding.key = {target.backend().name, {}, {}, ending_for(finding.outcome), target.info().general_passes.back()};
    return;
  }
  const std::unique_ptr<Reducer> minimal = reducer.clone();
  minimal->loosen();
  if (finding.outcome.kind != Kind::kTimeout) simplify(*minimal, finding.triggers, {});
  finding.minimal = minimal->trigger();
  add_trigger(finding.triggers, finding.minimal);
  ReductionRunner afterwards({options.trials.limits, options.trials.isolated});
  finding.npus = failing_npus(afterwards, *minimal);
  if (has_stack(finding.outcome)) {
    finding.key = crash_key(*minimal->target(), finding.outcome);
    return;
  }
  finding.key = key_for(finding, *minimal);
  if (std::optional<Key> by_rule = apply_shape_rules(finding, *minimal->target())) {
    finding.key = std::move(*by_rule);
    return;
  }
  const bool is_proven = minimal->prove_needs();
  add_trigger(finding.triggers, minimal->trigger());
  for (Trigger& trigger : finding.triggers) trigger.is_fragile = !is_proven;
  finding.key = key_for(finding, *minimal);
}

/// Returns nullopt if the failure does not repeat at the start, or if its reduced case cannot be confirmed.
std::optional<Investigation> reduce(const TargetPtr& target, const TestCase& test, const Outcome& seen,
                                    const TriageOptions& options) {
  if (target->info().is_one_build) return std::nullopt;
  ReductionRunner runner(options.trials);
  const std::unique_ptr<Reducer> reducer = test.dialect().reducer_for(runner, target, test);
  if (!reducer->start(seen).failed()) return std::nullopt;
  reducer->guard_with(slips_into(options.groups, runner));
  // Synthesise early as well as at the end, when the case may be so small that only its own weights make it fail.
  const bool is_synthetic = options.synthetic && reducer->synthesise();
  Finding finding{.target = target->name()};
  // The second attempt, after one that has gone astray, runs each trial alone.
  const auto search = [&](const std::function<void()>& steps) {
    options.trials.isolated ? steps() : targets::with_batched_trials(steps);
  };
  std::optional<size_t> group;
  search([&] { group = simplify(*reducer, finding.triggers, options.groups); });
  finding.outcome = reducer->outcome();
  finding.outcome.code.edges = {};
  if (group && !runner.spent()) return Investigation{std::move(finding), {}, group};
  finding.signatures = reducer->signatures();
  finding.variant = variant_name(reducer->trigger(), reducer->test(), finding.outcome);
  search([&] { name_after_minimal_case(finding, *reducer, options); });
  finding.reduced = !runner.spent();
  if (!finding.reduced) {
    finding.triggers.clear();
    finding.minimal = {};
  }
  if (const std::optional<size_t> full = group_without_room(finding, options)) {
    return Investigation{std::move(finding), {}, full};
  }
  finding.name = name_for(finding.key);
  if (finding.outcome.kind != Kind::kTimeout) search([&] { reducer->shrink(); });
  if (options.synthetic) {
    ReductionRunner afterwards({options.trials.limits, options.trials.isolated});
    reducer->continue_with(afterwards);
    if (!reducer->synthesise() && !is_synthetic) needs_original_data();
    reducer->anonymise();
  }
  targets::allow_more_time(targets::kAnyTime);
  TestCase small = reducer->test();
  // A crash needs no particular inputs, so the case gets some on which the ordinary build fails, if there are any.
  if (const TargetPtr ordinary = has_stack(finding.outcome) ? reducer->target()->ordinary() : nullptr) {
    judge_widely(*ordinary, small, {.count = kOrdinaryInputs});
    targets::allow_more_time(targets::kAnyTime);
  }
  note_target(finding, *reducer->target());
  finding.outcome = confirm(*reducer->target(), small, reducer->outcome(), options.trials.limits);
  const Repeats& repeats = finding.outcome.repeats;
  // A fault that reads unwritten memory can be right now and then, and the reduction still holds.
  const bool is_reliable = !repeats.is_flaky() || (repeats.earlier_calls == 0 && 2 * repeats.failures > repeats.runs);
  if (!same_symptom(finding.outcome, reducer->outcome()) || !is_reliable ||
      (finding.outcome.kind == Kind::kInternalError && !fails_alike(finding.outcome, reducer->outcome()))) {
    return std::nullopt;
  }
  add_signatures(finding.signatures, {signature_of(finding.outcome)});
  if (sign_ordinary_failure(finding)) apply_shape_rules(finding, *reducer->target());
  // A stray access may crash elsewhere in a fresh process, and the name should fit the report.
  if (has_stack(finding.outcome)) finding.name = name_for(finding.key = crash_key(*target, finding.outcome));
  finding.diagnosis = diagnose(reducer->target(), small, finding.outcome, options.trials.limits);
  return Investigation{std::move(finding), std::move(small)};
}

/// Runs reduce() in a worker, free of the target's earlier state. Also returns nullopt if the worker dies.
std::optional<Investigation> reduce_in_worker(const TargetPtr& target, const TestCase& test, const Outcome& seen,
                                              TriageOptions options, bool isolated) {
  options.trials.isolated = isolated;
  const auto work = [&] {
    return formats::pack(attempt([&] { return reduce(target, test, seen, options); }).value_or(std::nullopt));
  };
  const targets::Reply reply = run_in_worker_for(*target, work, options.trials.limits);
  if (reply.status != targets::Reply::Status::kAnswered) return std::nullopt;
  return formats::unpack<std::optional<Investigation>>(reply.text);
}

/// Runs the finding's case on the other releases and on the last good build.
void try_other_builds(Finding& finding, const TestCase& reduced, const TriageOptions& options) {
  const TestCase test = held_to(finding.outcome, reduced);
  const auto kind_on = [&](const Target& other) {
    const auto kind = [&] {
      const TargetPtr same = other.with_options_of(finding.target);
      const Repeats& repeats = finding.outcome.repeats;
      return unless_blind(finding.outcome, repeats.is_flaky() ? retry(*same, test, repeats, /*believed_fixed=*/false,
                                                                      options.trials.limits)
                                                              : judge_and_confirm(*same, test, options.trials.limits))
          .kind;
    };
    return attempt(kind).value_or(Kind::kSkipped);
  };
  const auto is_same_program = [&](const TargetPtr& other) {
    return other && targets::program_of(other->name()) == targets::program_of(finding.target);
  };
  if (!finding.version.empty()) finding.releases[finding.version] = finding.outcome.kind;
  std::vector<TargetPtr> releases(options.releases.begin(), options.releases.end());
  for (const TargetPtr& each : options.releases) releases.push_back(each->baseline());
  for (const TargetPtr& other : releases) {
    if (!other || other->version().empty() || finding.releases.contains(other->version()) || !is_same_program(other)) {
      continue;
    }
    finding.releases[other->version()] = kind_on(*other);
  }
  if (is_same_program(options.last_good)) finding.last_good = {options.last_good_name, kind_on(*options.last_good)};
}

}  // namespace

Key flaky_key(const Target& target, const TestCase& test, Kind kind, bool needs_earlier_calls) {
  return {target.backend().name + format_suffix(test),
          {needs_earlier_calls ? "after-earlier-calls" : "flaky"},
          {},
          ending_for({kind})};
}

Investigation investigate(const TargetPtr& target, const TestCase& whole, const Outcome& seen,
                          const TriageOptions& options) {
  targets::allow_more_time(targets::kAnyTime);
  if (std::optional<Outcome> skip = excuse_instrumentation(*target, whole, seen, options.trials.limits)) {
    return {{.outcome = std::move(*skip)}};
  }
  std::optional<TestCase> shorter;
  offer_fewer_invocations(whole, seen, [&](const TestCase& candidate) {
    const Outcome outcome = judge_in_worker(*target, candidate, kernels::Path::kVector, options.trials.limits);
    if (same_symptom(seen, outcome)) shorter = candidate;
    return shorter.has_value();
  });
  const TestCase& test = shorter ? *shorter : whole;
  std::optional<Investigation> result;
  // A failure that is already known to be flaky would only lead the reducer astray.
  if (!seen.repeats.is_flaky()) result = reduce_in_worker(target, test, seen, options, options.trials.isolated);
  if (!result) {
    Outcome confirmed = confirm(*target, test, seen, options.trials.limits);
    if (!confirmed.failed()) return {{.outcome = std::move(confirmed)}};
    // The target may have ended the worker, or have misled the reducer through the state that it keeps.
    if (!confirmed.repeats.is_flaky()) result = reduce_in_worker(target, test, confirmed, options, /*isolated=*/true);
    if (!result && options.synthetic) needs_original_data();
    if (!result) result = unreduced(*target, test, std::move(confirmed));
  }
  Finding& finding = result->finding;
  if (finding.name.empty()) return std::move(*result);
  finding.version = target->version();
  finding.operators = result->test.operator_count();
  finding.original_operators = test.operator_count();
  try_other_builds(finding, result->test, options);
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
  finding.signatures = {has_stack(outcome) ? signature_of(outcome) : Signature{outcome.kind}};
  if (has_stack(outcome)) finding.key = crash_key(target, outcome);
  finding.outcome.code.edges = {};
  if (const std::optional<size_t> full = group_without_room(finding, options)) return {std::move(finding), {}, full};

  targets::allow_more_time(targets::kAnyTime);
  TestCase small{generators::last_operator_alone(test)};
  finding.outcome = judge_and_confirm(target, small, options.trials.limits);
  finding.reduced = finding.outcome.kind == outcome.kind;
  if (!finding.reduced) finding.outcome = confirm(target, small = test, outcome, options.trials.limits);
  if (!finding.outcome.failed()) return {{.outcome = std::move(finding.outcome)}};
  if (finding.outcome.repeats.is_flaky()) {
    finding = unreduced(target, {}, std::move(finding.outcome)).finding;
    finding.version = target.version();
  } else {
    finding.name = name_for(finding.key);
    note_target(finding, target);
    sign_ordinary_failure(finding);
  }
  finding.operators = std::ssize(small.graph.nodes);
  try_other_builds(finding, small, options);
  return {std::move(finding), std::move(small)};
}

}  // namespace tosafuzz::triage
