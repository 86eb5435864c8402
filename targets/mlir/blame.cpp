#include "targets/mlir/blame.h"

#include <algorithm>
#include <ranges>

#include "formats/encoding.h"
#include "formats/paths.h"
#include "targets/mlir/diagnostics.h"
#include "targets/mlir/lit_test.h"
#include "tosa/mlir/text.h"
#include "tosa/verifier.h"

namespace tosafuzz::targets::mlir {
namespace {

using PipelineTest = std::function<bool(const Pipeline&)>;

/// Each run that hangs takes this long, and there are a dozen.
constexpr std::chrono::seconds kPatienceWithHangs{3};

Pipeline without(Pipeline pipeline, const std::function<bool(const Pass&)>& test) {
  std::erase_if(pipeline, test);
  return pipeline;
}

/// Drops each pass that the failure does not need, the last one first.
Pipeline smallest(Pipeline pipeline, const PipelineTest& fails) {
  for (int64_t i = std::ssize(pipeline) - 1; i >= 0; --i) {
    Pipeline fewer = pipeline;
    fewer.erase(fewer.begin() + i);
    if (fails(fewer)) pipeline = std::move(fewer);
  }
  return pipeline;
}

std::string step_of(const Pass& pass) { return "pass " + pass.name; }

/// Returns the graph with the result of every operator as an output, in their order.
tosa::Graph with_all_outputs(tosa::Graph graph) {
  graph.outputs.clear();
  for (const tosa::Node& node : graph.nodes) std::ranges::copy(node.outputs, std::back_inserter(graph.outputs));
  return graph;
}

class Blamer {
 public:
  Blamer(const Tools& tools, const Job& job, const formats::TemporaryFolder& folder)
      : tools_(tools),
        job_(job),
        run_{kOptimiser, tools.tool().timeout_for(/*short_timeout=*/true), folder, first_error, &printed_} {}

  Blame run() {
    const Pipeline whole = pipeline_for(job_.graph, *job_.options);
    const std::optional<Error> error = error_of(whole);
    if (!tosa::verify(job_.graph) && (!error || error->kind() == ErrorKind::kInternal)) {
      return {"pass tosa-validate", compiling_test(module_, up_to(Stage::kValidation, whole), /*must_fail=*/true)};
    }
    if (error) return of_compiling(whole, *error);
    return of_running(without(
        whole, [](auto& pass) { return pass.stage == Stage::kValidation || pass.stage == Stage::kRevalidation; }));
  }

 private:
  /// How a lowered graph goes wrong. The element is unset if the runner gave no outputs.
  struct Failure {
    std::optional<WrongElement> element;
  };

  void note(const Error& error) {
    hangs_ = hangs_ || error.kind() == ErrorKind::kTimeout;
    if (hangs_) run_.timeout = std::min(run_.timeout, kPatienceWithHangs);
  }

  std::optional<Error> error_of(const Pipeline& pipeline) {
    const Result<Optimised> result = attempt([&] { return tools_.optimise(module_, pipeline, run_); });
    if (!result) note(result.error());
    if (!result) return result.error();
    return result->text ? std::nullopt : std::optional(Error(ErrorKind::kInternal, first_error(result->printed)));
  }

  Blame of_compiling(Pipeline pipeline, const Error& error) {
    const auto fails = [&](const Pipeline& some) {
      const std::optional<Error> own = error_of(some);
      return own && own->kind() == error.kind() &&
             formats::without_numbers(own->message()) == formats::without_numbers(error.message());
    };
    const auto first = [&](size_t count) { return Pipeline(pipeline.begin(), pipeline.begin() + count); };
    pipeline = first(*std::ranges::partition_point(std::views::iota(size_t{0}, pipeline.size()),
                                                   [&](size_t count) { return !fails(first(count)); }));
    std::string step = pipeline.empty() ? "the parser" : step_of(pipeline.back());
    if (!pipeline.empty() && pipeline.back().stage == Stage::kRevalidation) {
      // The validator has only found what an earlier pass has done.
      for (Pipeline fewer = pipeline; fewer.end()[-2].stage == Stage::kTosa; pipeline = fewer) {
        step = step_of(fewer.end()[-2]);
        fewer.erase(fewer.end() - 2);
        if (!fails(fewer)) break;
      }
    }
    const Pipeline few = hangs_ ? pipeline : smallest(pipeline, fails);
    if (error.kind() == ErrorKind::kCrash) return of_crash(few, pipeline, std::move(step));
    return {step, compiling_test(module_, few)};
  }

  /// A pass that reads unset memory may crash sooner, or need more passes, in a program of its own than in a fork.
  Blame of_crash(Pipeline few, const Pipeline& more, std::string step) {
    const auto crashes = [&](const Pipeline& some) {
      const Result<Optimised> result = attempt([&] { return tools_.optimise_alone(module_, some, run_); });
      return !result && result.error().kind() == ErrorKind::kCrash;
    };
    if (!crashes(few) && crashes(more)) {
      few = smallest(more, crashes);
      crashes(few);
    }
    std::string backtrace = backtrace_in(printed_);
    while (few.size() > 1 && crashes({few.begin(), few.end() - 1})) {
      few.pop_back();
      step = step_of(few.back());
      backtrace = backtrace_in(printed_);
    }
    return {std::move(step), compiling_test(module_, few), std::move(backtrace)};
  }

  /// Returns nothing if the outputs are right, or if the pipeline does not lower the graph.
  std::optional<Failure> failure_of(const tosa::Graph& graph, const Pipeline& pipeline, bool* is_right = nullptr) {
    const auto module = attempt([&] {
      const Optimised lowered = tools_.optimise(tosa::print_mlir(graph), pipeline, run_);
      return lowered.text ? tools_.load(graph, *lowered.text, run_) : nullptr;
    });
    if (!module || !*module) return std::nullopt;
    const auto outputs = attempt([&] { return (*module)->run(job_.inputs, run_.folder); });
    if (!outputs) note(outputs.error());
    if (!outputs) return Failure{};
    const std::optional<WrongElement> wrong =
        attempt([&] { return first_wrong_element(graph, job_.inputs, *outputs); }).value_or(std::nullopt);
    if (is_right != nullptr) *is_right = !wrong;
    return wrong ? std::optional(Failure{wrong}) : std::nullopt;
  }

  Blame of_running(const Pipeline& pipeline) {
    const std::optional<Failure> failure = failure_of(job_.graph, pipeline);
    if (!failure) return {};
    Blame blame{.backtrace = failure->element ? "" : backtrace_in(printed_)};
    const auto fails = [&](const Pipeline& some) {
      const std::optional<Failure> own = failure_of(job_.graph, some);
      return own && own->element.has_value() == failure->element.has_value();
    };
    blame.step = step_of(first_wrong_pass(pipeline, fails));
    const Pipeline few = hangs_ ? pipeline : smallest(pipeline, fails);
    blame.test = test_with(few);
    if (blame.test.empty()) blame.test = test_with(pipeline);
    return blame;
  }

  Pass first_wrong_pass(const Pipeline& pipeline, const PipelineTest& fails) {
    // While the program is TOSA, the oracle can say what it means.
    tosa::Graph graph = job_.graph;
    for (auto pass = pipeline.begin(); pass->stage == Stage::kTosa; ++pass) {
      const Result<tosa::Graph> made = attempt([&] {
        return tosa::parse_mlir(tools_.optimise_alone(module_, {pipeline.begin(), pass + 1}, run_).text.value_or(""));
      });
      const bool is_malformed = !made && made.error().kind() == ErrorKind::kBadInput && made.error().label().empty();
      if (is_malformed || has_other_meaning(made, job_.graph, job_.inputs)) return *pass;
      if (made) graph = *made;
    }
    // Each later program is run. The general passes are left out from the last one on, for as long as it stays wrong.
    Pipeline needed = pipeline;
    for (int64_t i = std::ssize(needed) - 1; i >= 0; --i) {
      if (!needed[i].is_general()) continue;
      Pipeline fewer = needed;
      fewer.erase(fewer.begin() + i);
      if (!fails(fewer)) return with_a_right_alternative(needed, i + 1).value_or(needed[i]);
      needed = std::move(fewer);
    }
    if (std::optional<Pass> pass = with_a_right_alternative(needed, 0)) return std::move(*pass);
    return converter_of_first_wrong(graph, without(needed, [](auto& pass) { return pass.stage == Stage::kTosa; }));
  }

  /// The passes that every pipeline has cannot be left out, but some can do their work in another way. Returns the last
  /// one from `start` on with whose other way the outputs are right.
  std::optional<Pass> with_a_right_alternative(const Pipeline& pipeline, int64_t start) {
    for (int64_t i = std::ssize(pipeline) - 1; i >= start; --i) {
      Pipeline other = pipeline;
      Pass& pass = other[i];
      if (pass.name == "one-shot-bufferize") {
        pass.spelling.insert(pass.spelling.size() - 1, " copy-before-write");
      } else if (pass.spelling.contains("use-32-bit")) {
        pass.spelling = "tosa-to-arith{include-apply-rescale}";
      } else if (pass.stage != Stage::kTosa && (pass.name == "canonicalize" || pass.name == "convert-math-to-llvm")) {
        pass.spelling = "reconcile-unrealized-casts";
      } else {
        continue;
      }
      bool is_right = false;
      failure_of(job_.graph, other, &is_right);
      if (is_right) return pipeline[i];
    }
    return std::nullopt;
  }

  /// Returns the pass that converts the first operator whose result is wrong, or else the last operator.
  Pass converter_of_first_wrong(const tosa::Graph& graph, const Pipeline& lowering) {
    const Pipeline conversion = up_to(Stage::kConversion, lowering);
    if (graph.nodes.empty()) return {"tosa-to-arith"};
    const tosa::Graph exposed = with_all_outputs(graph);
    const std::optional<Failure> failure = graph.nodes.size() > 1 ? failure_of(exposed, lowering) : std::nullopt;
    const tosa::Node& node = failure && failure->element
                                 ? graph.nodes[producers(graph)[exposed.outputs[failure->element->output]]]
                                 : graph.nodes.back();
    // Reads and writes of variables are converted one for one, and get their meaning from bufferisation.
    if (info(node.op).family == tosa::Family::kVariable) return {"one-shot-bufferize"};
    const std::string name = fmt::format("tosa.{} ", formats::to_lower(std::string(name_of(node.op))));
    const std::string module = tosa::print_mlir(graph);
    for (auto pass = conversion.begin(); pass != conversion.end(); ++pass) {
      if (!tools_.optimise(module, {conversion.begin(), pass + 1}, run_).text.value_or("").contains(name)) return *pass;
    }
    return conversion.back();
  }

  /// Returns a test that has been seen to fail, or nothing.
  std::string test_with(const Pipeline& pipeline) {
    const std::optional<Failure> failure = failure_of(job_.graph, pipeline);
    if (!failure) return {};
    const Caller caller(job_.graph, job_.inputs, failure->element);
    const Optimised lowered = tools_.optimise(module_ + caller.text, pipeline, run_);
    if (!lowered.text) return {};
    for (const bool is_as_fuzzed : {false, true}) {
      const Result<Exit> exit = attempt([&] { return tools_.run_alone(*lowered.text, is_as_fuzzed, run_); });
      const bool has_printed = exit && exit->code == 0;
      if (has_printed ? !exit->printed.ends_with(fmt::format("found\n{}\n", caller.expected)) : !failure->element) {
        return running_test(module_, caller, pipeline, is_as_fuzzed);
      }
    }
    return {};
  }

  const Tools& tools_;
  const Job& job_;
  std::string module_ = tosa::print_mlir(job_.graph);
  std::string printed_;
  RunOptions run_;
  bool hangs_ = false;
};

}  // namespace

Blame blame(const Tools& tools, const Job& job) {
  return in_scratch_folder([&](const formats::TemporaryFolder& folder) { return Blamer(tools, job, folder).run(); });
}

}  // namespace tosafuzz::targets::mlir
