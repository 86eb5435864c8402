// Finds which of the simulator's conditions one compiler witnesses. testing/witnesses/run.py calls it for each release.
//
//   tosafuzz_survey TARGET tosa|tflite CASES
//   tosafuzz_survey TARGET MODEL.tflite...
//
// It prints a JSON object with the lists "for" and "against". triage/witnesses.h says what they mean.

#include <cstdio>
#include <nlohmann/json.hpp>

#include "formats/json.h"
#include "frontends/sources/source.h"
#include "fuzz/fuzz_case.h"
#include "generators/data.h"
#include "oracle/oracle.h"

namespace tosafuzz::fuzz {
namespace {

struct Votes {
  npu_sim::Conditions in_favour;
  npu_sim::Conditions against;

  void add_run(const targets::Execution& execution, std::span<const tosa::Tensor> inputs,
               const std::vector<tosa::Tensor>& expected) {
    if (execution.error || !execution.evidence.hazards.empty()) return;
    const bool is_right = execution.outputs == expected;
    for (const std::string& condition : execution.rerun(inputs, {npu_sim::Conditions()}).evidence.conditions) {
      // Skip rules, whose evidence is stated in the table of rules, and conditions that already have this vote.
      if (npu_sim::rule_named(condition) || (is_right ? in_favour : against).contains(condition)) continue;
      const targets::Execution other = execution.rerun(inputs, {npu_sim::Conditions{condition}});
      if (is_right && triage::has_mattered(execution, other)) in_favour.insert(condition);
      if (!is_right && !other.evidence.is_spoilt && other.outputs == expected) against.insert(condition);
    }
  }

  /// Runs a case on its own inputs, and on extreme and small ones, which provoke saturation and rounding ties.
  void add_case(const targets::Target& target, const triage::TestCase& test) {
    const Result<targets::Execution> execution = target.run(test.job());
    const Result<oracle::Prepared> prepared = oracle::Prepared::make(test.graph);
    if (!execution || !execution->is_simulated() || !prepared) return;
    add_run(*execution, test.inputs, test.expected);
    uint64_t seed = 0;
    for (const generators::Values values : {generators::Values::kEnds, generators::Values::kSmall}) {
      if (const auto other = other_inputs(test, *prepared, values, ++seed)) {
        add_run(execution->rerun(other->inputs), other->inputs, other->expected);
      }
    }
  }
};

void add_model(Votes& votes, const targets::Target& target, const std::string& file) {
  const frontends::Model model = frontends::load_model(file);
  const std::vector<tosa::Tensor> inputs = generators::complete_inputs(model, 0);
  votes.add_case(target, {{model.graph, inputs, value_or_throw(oracle::run(model.graph, inputs))}, model.source});
}

nlohmann::json survey(const std::vector<std::string>& words) {
  const targets::TargetPtr target = targets::make_target(words.at(0));
  const bool generates = words.at(1) == "tosa" || words.at(1) == "tflite";
  const uint64_t count = generates ? std::stoull(words.at(2)) : words.size() - 1;
  Votes all;
  // Each worker has its own copy of `own`, and so skips the conditions that it has already voted on.
  Votes own;
  const auto work = [&](uint64_t number) {
    own.in_favour.insert(all.in_favour.begin(), all.in_favour.end());
    std::ignore = attempt([&] {
      if (!generates) return add_model(own, *target, words[number + 1]);
      const FuzzCase trial = make_case(
          *target, {.most_operators = number % 2 == 0 ? 3 : 10, .source = &frontends::source_format_named(words[1])},
          number);
      own.add_case(*trial.target, trial.test);
    });
    return formats::pack(own.in_favour, own.against);
  };
  const auto done = [&](uint64_t, const targets::Reply& reply) {
    if (reply.status != targets::Reply::Status::kAnswered) return;
    Votes answer;
    formats::unpack_into(reply.text, answer.in_favour, answer.against);
    all.in_favour.merge(answer.in_favour);
    all.against.merge(answer.against);
  };
  targets::run_in_workers({[&](uint64_t number) { return number < count; }, work, done},
                          targets::available_processors(), {.time_per_task = std::chrono::minutes(10)});
  return {{"version", target->version()}, {"for", all.in_favour}, {"against", all.against}};
}

}  // namespace
}  // namespace tosafuzz::fuzz

int main(int argc, char** argv) {
  try {
    fmt::print("{}", tosafuzz::formats::json_text(tosafuzz::fuzz::survey({argv + 1, argv + argc})));
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "tosafuzz_survey: %s\n", error.what()));
    return 2;
  }
}
