#include "triage/investigation.h"

#include <nlohmann/json.hpp>

#include "formats/json.h"
#include "generators/invalid.h"
#include "tosa/text.h"
#include "triage/layers/inquiry.h"
#include "triage/reduce/data.h"
#include "triage/reduce/reducer.h"
#include "triage/spread.h"

namespace tosafuzz::triage {
namespace {

using targets::Target;
using targets::TargetPtr;

/// One operator alone says too little, so there the kind of failure counts.
Key key_for(const Finding& finding, const Trigger& trigger, const Candidate& minimal) {
  Key key = outline_key(trigger, trigger.parts.size() > 1 ? symptom_of(minimal.outcome) : ending_for(minimal.outcome));
  if (key.family.empty() || targets::program_of(finding.target) != "vela") {
    key.family = family_for(finding, *minimal.target);
  }
  return key;
}

/// The case as it is, in a group with all others that could not be reduced and fail alike.
Investigation unreduced(const Target& target, TestCase test, Outcome outcome) {
  Finding finding{.target = target.name(), .outcome = std::move(outcome)};
  if (target.npu() != nullptr) finding.npus.emplace(target.npu()->name);
  finding.key = {family_for(finding, target), {"unreduced"}, {}, ending_for(finding.outcome)};
  finding.name = name_for(finding.key);
  return {std::move(finding), std::move(test)};
}

/// Gives nothing if the failure is too fickle to reduce.
std::optional<Investigation> reduce(const TargetPtr& target, const TestCase& test, const Outcome& confirmed,
                                    const TriageOptions& options) {
  ReductionRunner runner(options.probing);
  Candidate first{target, draft_of(test.graph, test.inputs)};
  first.outcome = runner.run(*target, first.draft, Depth::kLocation);
  // A graph that is too slow for a trial may have a part that is not.
  if (first.outcome.kind == Kind::kTimeout) first.outcome = confirmed;
  if (!fails_alike(first.outcome, confirmed)) return std::nullopt;

  Reducer reducer(runner, std::move(first));
  // Also done at the end, but by then the case may be so small that only its own weights make it fail.
  const bool is_synthetic = options.synthetic && reducer.synthesise();
  Finding finding{.target = target->name()};
  // Every step that keeps a time-out has to wait for it, so those get the first stage alone.
  const bool is_slow = confirmed.kind == Kind::kTimeout;
  const auto simplify = [&](Reducer& some) {
    some.reduce();
    add_trigger(finding, some.trigger());
    if (is_slow) return;
    some.substitute();
    add_trigger(finding, some.trigger());
  };
  simplify(reducer);
  Reducer minimal = reducer;
  minimal.loosen();
  if (!is_slow) simplify(minimal);
  finding.outcome = reducer.best().outcome;
  finding.variant = name_for(whole_key(reducer.trigger(), ending_for(finding.outcome)));
  finding.reduced = !runner.spent();
  if (!finding.reduced) finding.triggers.clear();
  ReductionRunner afterwards({options.probing.limits, options.probing.isolated});
  finding.npus =
      failing_npus(afterwards, *minimal.best().target, case_of(minimal.best().draft), minimal.best().outcome);
  finding.key = key_for(finding, minimal.trigger(), minimal.best());
  if (!options.wanted(finding)) return Investigation{std::move(finding)};

  finding.name = name_for(finding.key);
  if (!is_slow) reducer.shrink();

  Candidate last = reducer.best();
  if (options.synthetic) {
    Reducer hider(afterwards, last);
    if (!hider.synthesise() && !is_synthetic) needs_original_data();
    last = hider.best();
    anonymise(last.draft);
  }
  return confirm_reduced(std::move(finding), *last.target, case_of(last.draft), last.outcome, options);
}

/// In a worker of its own, so that what a target's process has seen before makes no difference.
std::optional<Investigation> reduce_in_worker(const TargetPtr& target, const TestCase& test, const Outcome& confirmed,
                                              TriageOptions options) {
  for (const bool isolated : {false, true}) {
    options.probing.isolated = isolated;
    const targets::Reply reply = run_in_fresh_worker(
        [&] {
          const auto result =
              attempt([&] { return (test.is_network() ? reduce_network : reduce)(target, test, confirmed, options); });
          return formats::to_cbor(result && *result ? nlohmann::json(**result) : nlohmann::json());
        },
        options.probing.limits);
    if (reply.status != targets::Reply::Status::kAnswered) continue;
    const nlohmann::json answer = formats::from_cbor(reply.text);
    return answer.is_null() ? std::nullopt : std::optional(answer.get<Investigation>());
  }
  return std::nullopt;
}

}  // namespace

std::optional<Investigation> confirm_reduced(Finding finding, const Target& target, TestCase small, const Outcome& like,
                                             const TriageOptions& options) {
  targets::allow_more_time(targets::kAnyTime);
  finding.target = target.name();
  finding.own_command = target.own_command();
  finding.outcome = confirm(target, small, options.probing.limits);
  if (!fails_alike(finding.outcome, like)) return std::nullopt;
  return Investigation{std::move(finding), std::move(small)};
}

void needs_original_data() {
  fail({ErrorKind::kUnsupported, "a failure that needs the original data"},
       "the failure does not survive synthetic data, so nothing was written");
}

Investigation investigate(const TargetPtr& target, const TestCase& test, const TriageOptions& options) {
  targets::allow_more_time(targets::kAnyTime);
  Outcome confirmed = confirm(*target, test, options.probing.limits);
  if (!confirmed.failed()) return {{.outcome = std::move(confirmed)}};
  std::optional<Investigation> result = reduce_in_worker(target, test, confirmed, options);
  if (!result && options.synthetic) needs_original_data();
  if (!result) {
    result = unreduced(*target, test, std::move(confirmed));
    result->finding.own_command = target->own_command();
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
        judge_and_confirm(*other->with_options_of(finding.target), result->test, options.probing.limits).kind;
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
  finding.variant = name_for(whole_key({{{test.graph.nodes.back().op}}}, ending));
  if (!options.wanted(finding)) return {std::move(finding)};

  targets::allow_more_time(targets::kAnyTime);
  TestCase small{generators::last_operator_alone(test)};
  finding.outcome = confirm(target, small, options.probing.limits);
  finding.reduced = finding.outcome.kind == outcome.kind;
  if (!finding.reduced) finding.outcome = confirm(target, small = test, options.probing.limits);
  if (finding.outcome.kind != outcome.kind) return {{.outcome = not_repeated()}};
  finding.name = name_for(finding.key);
  finding.own_command = target.own_command();
  finding.operators = std::ssize(small.graph.nodes);
  if (!finding.version.empty()) finding.releases[finding.version] = outcome.kind;
  return {std::move(finding), std::move(small)};
}

void to_json(nlohmann::json& json, const Investigation& investigation) {
  const auto& [finding, test] = investigation;
  nlohmann::json inputs = nlohmann::json::array();
  for (const tosa::Tensor& input : test.inputs) {
    inputs.push_back(nlohmann::json::binary({input.bytes().begin(), input.bytes().end()}));
  }
  json = nlohmann::json::array({pack_finding(finding), test.graph.outputs.empty() ? "" : print_graph(test.graph),
                                inputs, nlohmann::json::binary(test.file), test.broken_rule});
}

void from_json(const nlohmann::json& json, Investigation& investigation) {
  investigation = {unpack_finding(json.at(0))};
  const std::string text = json.at(1);
  if (text.empty()) return;
  const tosa::Graph graph = tosa::parse_graph(text);
  std::vector<tosa::Tensor> inputs;
  for (const nlohmann::json& bytes : json.at(2)) {
    inputs.push_back(tosa::Tensor::from_storage(graph.type(graph.inputs[inputs.size()]), bytes.get_binary()));
  }
  const std::string broken_rule = json.at(4);
  investigation.test =
      broken_rule.empty() ? case_of(draft_of(graph, inputs)) : TestCase{{graph, inputs, {}, broken_rule}};
  investigation.test.file = json.at(3).get_binary();
}

}  // namespace tosafuzz::triage
