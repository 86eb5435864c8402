#include "cli/survey.h"

#include <utility>
#include "cli/accuracy.h"
#include "cli/data_set.h"
#include "formats/archive.h"
#include "oracle/prepared.h"
#include "targets/invocations.h"

namespace tosafuzz::cli {
namespace {

Survey survey_here(const Arguments& arguments, const targets::Target& target, const Model& model, triage::TestCase test,
                   std::span<const int64_t> labels, const OutputFolder& out) {
  const int64_t count = model.data.count().value_or(1);
  const bool are_independent = arguments.reset || test.graph.variables.empty();
  const oracle::Prepared prepared = value_or_throw(oracle::Prepared::make(test.graph));
  targets::Invoker invoker(test.job(), [&](const targets::Job& job) { return value_or_throw(target.run(job)); });
  const tosa::DataSet::Reader next = model.data.from(0);
  OutputStacks target_outputs(out, "output", count);
  OutputStacks oracle_outputs(out, "oracle", count);
  Accuracy target_accuracy(labels, model.score_quantization());
  Accuracy model_accuracy = target_accuracy;
  InvocationProgress progress(count);
  oracle::State state;
  Survey found;
  for (; found.done < count; ++found.done) {
    progress.show(found.done);
    targets::allow_more_time({});
    if (arguments.reset) {
      state.clear();
      invoker.reset();
    }
    test.inputs = next();
    test.expected = with_context([&] { return fmt::format("invocation {}", found.done); },
                                 [&] { return value_or_throw(prepared.run(test.inputs, 1, &state)); });
    const Result<targets::Execution> execution = attempt([&] { return invoker.invoke(test.inputs); });
    if (!execution || execution->error ||
        !std::ranges::equal(execution->outputs, test.expected, {}, &tosa::Tensor::type, &tosa::Tensor::type)) {
      found.first_suspect = found.first_suspect.value_or(found.done);
      break;
    }
    const bool differs = execution->outputs != test.expected;
    found.differing += differs ? 1 : 0;
    if (!found.first_suspect && (differs || !execution->evidence.hazards.empty())) {
      // An invocation that depends on those before cannot be judged alone.
      if (!are_independent || judge_widely(test, *execution, {}).kind != triage::Kind::kAgreed) {
        found.first_suspect = found.done;
      }
    }
    for (const auto& [outputs, stacks, accuracy] :
         {std::tie(execution->outputs, target_outputs, target_accuracy),
          std::tie(std::as_const(test.expected), oracle_outputs, model_accuracy)}) {
      const std::vector<Array> arrays = model.arrays_of(outputs);
      if (!labels.empty()) accuracy.add(arrays.front().type, arrays.front().data);
      stacks.add(arrays);
    }
  }
  found.target_correct = target_accuracy.correct();
  found.model_correct = model_accuracy.correct();
  return found;
}

}  // namespace

Survey survey(const Arguments& arguments, const targets::Target& target, const Model& model,
              const triage::TestCase& first, std::span<const int64_t> labels, const OutputFolder& out,
              const targets::WorkerLimits& limits) {
  const auto work = [&] {
    return formats::pack_result(attempt([&] { return survey_here(arguments, target, model, first, labels, out); }));
  };
  const targets::Reply reply = run_in_fresh_worker(work, limits);
  // Which invocation brought the worker down is not known, so all are suspect.
  if (reply.status != targets::Reply::Status::kAnswered) return {.first_suspect = 0};
  return formats::unpack_result<Survey>(reply.text);
}

}  // namespace tosafuzz::cli
