// RapidCheck properties of the whole pipeline. The generator reads RapidCheck's bytes as its choices, so a failing
// graph shrinks with them.

#include <hwy/targets.h>

#include "compiler/optimiser/optimiser.h"
#include "generators/data.h"
#include "npu_sim/isa/npu.h"
#include "oracle/oracle.h"
#include "testing/testing.h"
#include "tosa/mlir/text.h"
#include "tosa/serializer/serializer.h"
#include "tosa/text.h"
#include "triage/compare.h"
#include "triage/judge.h"

namespace tosafuzz::test {
namespace {

using kernels::Path;
using triage::TestCase;

::testing::AssertionResult holds_for_cases(int count, const generators::Support& support,
                                           const std::function<std::string(const TestCase&)>& problem) {
  return holds_for_all(count, [&](ByteView bytes) {
    generators::ByteChoices choices(bytes);
    const TestCase test{generate(choices, support)};
    const std::string found = problem(test);
    return found.empty() ? found : found + "\n" + print_graph(test.graph, 8);
  });
}

std::string difference_from(const TestCase& test, const tosa::Graph& graph, Path path) {
  return triage::difference(test.expected, value_or_throw(oracle::run(graph, test.inputs, path))).value_or("");
}

TEST(Properties, WriteThenReadIsTheIdentity) {
  EXPECT_TRUE(holds_for_cases(300, {}, [](const TestCase& test) {
    if (!same_graph(test.graph, tosa::deserialize(serialize(test.graph)))) return "the file changed the graph";
    return same_graph(test.graph, tosa::parse_graph(print_graph(test.graph))) ? "" : "the text changed the graph";
  }));
}

const generators::Support& everything() {
  static const generators::Support support = generators::support_for(tosa::part::kProfiles | tosa::part::kExtensions);
  return support;
}

TEST(Properties, EachVersionThatHoldsAGraphGivesTheSameOutputs) {
  const generators::Support released = generators::support_for(everything().scope & ~tosa::part::kDraftTensors);
  for (const std::string_view version : {"1.1", "1.0", "0.90", "0.80"}) {
    int written = 0;
    const auto problem = [&](const TestCase& test) -> std::string {
      const Result<Bytes> file = attempt([&] { return serialize_as(test.graph, version); });
      if (!file) return file.error().kind() == ErrorKind::kUnsupported ? "" : file.error().message();
      ++written;
      const tosa::Graph graph = tosa::deserialize(*file);
      return difference_from(test, tosa::parse_graph(print_graph(graph)), Path::kVector);
    };
    EXPECT_TRUE(holds_for_cases(100, {}, problem)) << version;
    EXPECT_EQ(written, 100) << version;
    EXPECT_TRUE(holds_for_cases(200, version == "1.1" ? everything() : released, problem)) << version;
    EXPECT_GT(written, version.starts_with('1') ? 290 : 130) << version;
  }
}

TEST(Properties, MlirTextReadsBackAsTheSameGraph) {
  int printed = 0;
  const auto problem = [&](const TestCase& test) -> std::string {
    const Result<std::string> text = attempt([&] { return print_mlir(test.graph); });
    if (!text) return text.error().message().contains("DIV_SHAPE") ? "" : text.error().message();
    ++printed;
    const tosa::Graph graph = tosa::parse_mlir(*text);
    return print_mlir(graph) != *text ? "the text changed" : difference_from(test, graph, Path::kVector);
  };
  EXPECT_TRUE(holds_for_cases(400, {}, problem));
  EXPECT_TRUE(holds_for_cases(700, everything(), problem));
  EXPECT_GE(printed, 1000);
}

TEST(Properties, TheOraclesOwnFloatsAreWithinTheBoundsAlsoWhenOptimised) {
  EXPECT_TRUE(holds_for_cases(300, everything(), [](const TestCase& test) {
    const tosa::Graph optimised = value_or_throw(compiler::optimise(test.graph));
    const auto outputs = value_or_throw(oracle::run(optimised, test.inputs, Path::kPlain));
    return triage::first_flaw({test.graph, test.inputs, test.expected}, outputs).value_or("");
  }));
}

TEST(Properties, FastEqualsPlainOnEveryInstructionSet) {
  const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  EXPECT_TRUE(holds_for_cases(300, {}, [&](const TestCase& test) {
    std::string found = difference_from(test, test.graph, Path::kPlain);
    for (const int64_t target : targets) {
      hwy::SetSupportedTargetsForTest(target);
      found += difference_from(test, test.graph, Path::kVector);
    }
    hwy::SetSupportedTargetsForTest(0);
    return found;
  }));
}

TEST(Properties, FastAndPlainGiveTheSameVerdictOnAnyInputs) {
  int unpredictable = 0;
  EXPECT_TRUE(holds_for_cases(300, {}, [&](const TestCase& test) -> std::string {
    std::vector<tosa::Tensor> inputs;
    for (const tosa::Tensor& input : test.inputs) {
      const auto values = inputs.size() % 2 == 0 ? generators::Values::kUniform : generators::Values::kEnds;
      inputs.push_back(aimed_tensor(inputs.size(), input.type(), generators::full_range(input.dtype()), values));
    }
    const auto plain = oracle::run(test.graph, inputs, Path::kPlain);
    const auto vector = oracle::run(test.graph, inputs, Path::kVector);
    if (plain && vector) return triage::difference(*plain, *vector).value_or("");
    ++unpredictable;
    return !plain && !vector && plain.error().message() == vector.error().message() ? "" : "the verdicts differ";
  }));
  EXPECT_GT(unpredictable, 30);
}

TEST(Properties, OptimisedEqualsOriginalAfterEachPass) {
  EXPECT_TRUE(holds_for_cases(300, {}, [](const TestCase& test) {
    std::string found;
    for (size_t count = 1; count <= compiler::standard_passes().size(); ++count) {
      const auto passes = compiler::standard_passes().first(count);
      found += difference_from(test, value_or_throw(compiler::optimise(test.graph, passes)), Path::kVector);
    }
    return found;
  }));
}

TEST(Properties, SimulatedEqualsOracleOnEveryNpuAndBothPaths) {
  EXPECT_TRUE(holds_for_cases(100, targets::make_target("builtin")->support(), [](const TestCase& test) -> std::string {
    for (const npu_sim::Npu& npu : npu_sim::all_npus().first(6)) {
      for (const Path path : {Path::kVector, Path::kPlain}) {
        const triage::Outcome outcome =
            triage::judge(*targets::make_target(fmt::format("builtin:npu={}", npu.name)), test, path);
        if (outcome.kind != triage::Kind::kAgreed || outcome.stage != "simulator") {
          return fmt::format("{}: {}{}", npu.name, outcome.reason, outcome.detail);
        }
      }
    }
    return {};
  }));
}

}  // namespace
}  // namespace tosafuzz::test
