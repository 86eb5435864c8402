#include <csignal>

#include "formats/file.h"
#include "testing/testing.h"
#include "tosa/text.h"
#include "triage/compare.h"
#include "triage/confirmation.h"
#include "triage/judge.h"
#include "triage/reducer.h"

namespace tosafuzz::test {
namespace {

using kernels::Path;
using npu_sim::Rule;
using targets::Execution;
using tosa::Tensor;
using triage::Kind;

Tensor int32(int64_t value) { return Tensor::filled({tosa::DType::kInt32, {}}, value); }

triage::TestCase abs_of_minus_four(int64_t expected = 4) {
  return {{tosa::parse_graph("input %x: i32[] %y: i32[] = ABS(%x) output(%y)"), {int32(-4)}, {int32(expected)}}};
}

class Fake final : public targets::Backend {
 public:
  explicit Fake(std::function<Execution(const targets::Job&)> body) : Backend("fake"), body_(std::move(body)) {}
  Execution run(const targets::Job& job) const override { return body_(job); }

 private:
  std::function<Execution(const targets::Job&)> body_;
};

targets::Target fake_target(const std::function<Execution(Path)>& body) {
  return *targets::target_of<Fake>([body](const targets::Job& job) { return body(job.path); });
}

/// It claims to be on the simulator, so that triage probes it.
class FakeInstance final : public targets::Instance {
 public:
  using Body = std::function<Execution(std::span<const Tensor>, const npu_sim::Conditions&)>;
  explicit FakeInstance(Body body) : body_(std::move(body)) {}
  Execution invoke(std::span<const Tensor> inputs, const targets::Probe& probe) override {
    return body_(inputs, probe.varied.value_or(npu_sim::Conditions()));
  }
  const npu_sim::Executable* executable() const override { return &executable_; }

 private:
  Body body_;
  npu_sim::Executable executable_;
};

triage::Outcome confirm(const std::function<Execution(Path)>& body, int64_t expected = 4) {
  return triage::confirm(fake_target(body), abs_of_minus_four(expected), {Kind::kWrongResult, {}, {}, "it was 5"}, {});
}

TEST(Compare, NamesTheFirstElementAndBothValues) {
  const tosa::TensorType type{tosa::DType::kInt8, {2, 3}};
  const Tensor expected = Tensor::of(type, Ints{1, 2, 3, 4, 5, 6});
  EXPECT_EQ(triage::difference(expected, expected), std::nullopt);
  EXPECT_EQ(triage::difference(expected, Tensor::of(type, Ints{1, 2, 3, 4, -5, 0})),
            "differs in 2 of 6 elements; at [1,1] it is -5, expected 5");
  EXPECT_EQ(triage::difference(expected, expected.reshaped({6})), "is i8[6], expected i8[2,3]");
}

TEST(Judge, EachWayOfFailingHasItsKind) {
  EXPECT_EQ(confirm([](Path) { return Execution{{int32(5)}}; }).kind, Kind::kWrongResult);
  EXPECT_EQ(confirm([](Path) { return Execution{}; }).kind, Kind::kLostIo);
  EXPECT_EQ(confirm([](Path) -> Execution { fail(ErrorKind::kBadStream, "x"); }).kind, Kind::kBadStream);
  EXPECT_EQ(confirm([](Path) -> Execution { fail(ErrorKind::kInvalid, "\xFF"); }).kind, Kind::kInternalError);
  EXPECT_EQ(confirm([](Path) { return Execution{{int32(raise(SIGKILL))}}; }).kind, Kind::kCrash);
}

triage::Outcome judge(const Execution& execution, const triage::TestCase& test = abs_of_minus_four()) {
  return triage::judge(fake_target([&](Path) { return execution; }), test, Path::kVector);
}

TEST(Judge, ADroppedInputIsLostOnlyIfItMatters) {
  const auto with_factor = [](int factor) {
    const auto graph =
        tosa::parse_graph(fmt::format("input %x: i32[] %y: i32[] = MUL(%x, i32[]={}, i8[1]=0) output(%y)", factor));
    return judge({.outputs = {int32(0)}, .dropped_inputs = {0}}, {{graph, {int32(0)}, {int32(0)}}}).kind;
  };
  EXPECT_EQ(with_factor(0), Kind::kAgreed);
  EXPECT_EQ(with_factor(1), Kind::kLostIo);
}

TEST(Judge, AWrongResultRestsOnTheSourceRulesOfItsRun) {
  Execution execution{{int32(5)}};
  execution.evidence.relied.add(Rule::kU55Elementwise);
  EXPECT_THAT(judge(execution).assumptions, IsEmpty());
  execution.evidence.relied.add(Rule::kU55OperandDoubleRounding);
  EXPECT_THAT(judge(execution).assumptions, ElementsAre("u55-operand-double-rounding"));
}

/// A run with two wrong outputs. Each condition's alternative gives the outputs beside it, and two at once give `both`.
triage::Outcome judge_with_alternatives(const std::map<std::string, Ints>& alternatives,
                                        const triage::Witnesses& witnesses, const Ints& both = {5, 5}) {
  const tosa::TensorType type{tosa::DType::kInt32, {2}};
  Execution execution{{Tensor::of(type, Ints{5, 5})}};
  execution.instance = std::make_shared<FakeInstance>([&](auto /*inputs*/, const npu_sim::Conditions& varied) {
    Execution other{{Tensor::of(type, varied.empty()      ? Ints{5, 5}
                                      : varied.size() > 1 ? both
                                                          : alternatives.at(*varied.begin()))}};
    for (const auto& [name, outputs] : alternatives) other.evidence.conditions.insert(name);
    return other;
  });
  const Tensor fours = Tensor::filled(type, 4);
  triage::TestCase test{{tosa::parse_graph("input %x: i32[2] %y: i32[2] = ABS(%x) output(%y)"), {fours}, {fours}}};
  test.witnesses = &witnesses;
  return judge(execution, test);
}

TEST(Judge, AWrongResultIsCertainOnlyIfNoUnwitnessedConditionDecidesIt) {
  const std::string first = "U55 ABS wide>wide, zero point: input";
  const std::string second = "U55 ABS wide>wide, scale: global";
  const triage::Outcome explained = judge_with_alternatives({{first, {4, 4}}}, {});
  EXPECT_THAT(explained.assumptions, ElementsAre(first));
  EXPECT_EQ(explained.rule, "doubtful-zero-point");
  // The hardware may do neither of the two things that were tried.
  EXPECT_THAT(judge_with_alternatives({{first, {6, 6}}}, {}).assumptions, ElementsAre(first));
  EXPECT_THAT(judge_with_alternatives({{first, {4, 5}}}, {}).assumptions, IsEmpty());
  EXPECT_THAT(judge_with_alternatives({{first, {4, 5}}, {second, {5, 4}}}, {}).assumptions, ElementsAre(second, first));
  EXPECT_THAT(judge_with_alternatives({{first, {5, 5}}, {second, {5, 5}}}, {}, {4, 4}).assumptions,
              ElementsAre(second, first));
}

TEST(Judge, AConditionIsSettledUnlessReleasesContradictEachOther) {
  const std::string name = "U55 ABS wide>wide, scale: global";
  const auto is_certain = [&](const triage::Testimony& testimony) {
    return judge_with_alternatives({{name, {4, 4}}}, {{name, testimony}}).assumptions.empty();
  };
  EXPECT_TRUE(is_certain({{"Vela 3.12.0"}, {}}));
  EXPECT_FALSE(is_certain({{}, {"Vela 5.2.0"}}));
  EXPECT_FALSE(is_certain({{"Vela 3.12.0"}, {"Vela 5.2.0"}}));
  EXPECT_TRUE(is_certain({{"Vela 3.12.0", "Vela 5.2.0"}, {"Vela 5.2.0"}}));
  EXPECT_TRUE(is_certain({{"FVP"}, {"Vela 5.2.0"}}));
}

TEST(ReductionRunner, ATrialThatIsOnlySlowIsNotTakenForOneThatHangs) {
  const targets::TargetPtr slow = targets::target_of<Fake>([](const targets::Job& job) {
    if (job.short_timeout) fail({ErrorKind::kTimeout, "slow"}, "no result");
    return Execution{{int32(5)}};
  });
  triage::ReductionRunner runner({});
  for (int trial = 0; trial < 100; ++trial) {
    ASSERT_EQ(runner.run(*slow, abs_of_minus_four()).kind, Kind::kWrongResult);
  }
}

TEST(Judge, ACertainFaultComesBeforeAProbableOneAndAnyBeforeASkip) {
  Execution execution{.error = Error({ErrorKind::kUnsupported, "not modelled: x"}, "")};
  EXPECT_EQ(judge(execution).kind, Kind::kSkipped);
  execution.evidence.add({Rule::kU85Block, "first", {0}});
  EXPECT_EQ(judge(execution).kind, Kind::kBadStream);
  EXPECT_THAT(judge(execution).assumptions, ElementsAre("u85-block"));
  execution.evidence.add({Rule::kUnwrittenRead, "second", {4}});
  const triage::Outcome outcome = confirm([&](Path) { return execution; });
  EXPECT_EQ(std::tuple(outcome.kind, outcome.detail, outcome.violations.size()),
            std::tuple(Kind::kHazard, "second", 2));
  execution.error.reset();
  execution.outputs = {int32(5)};
  EXPECT_EQ(judge(execution).kind, Kind::kWrongResult);
}

TEST(Judge, FurtherInputsRunOnTheSameBuildAndAFailingOneIsKept) {
  const tosa::Graph graph = tosa::parse_graph("input %x: i32[64] %y: i32[64] = ABS(%x) output(%y)");
  Ints values(64, 7);
  values[0] = -99;
  const Tensor first = Tensor::of(graph.type(0), values);
  values[0] = 99;
  triage::TestCase test{{graph, {first}, {Tensor::of(graph.type(0), values)}}};
  int builds = 0;
  const targets::Target target = fake_target([&, right = test.expected](Path) {
    ++builds;
    return Execution{.outputs = right, .instance = std::make_shared<FakeInstance>([](auto inputs, const auto&) {
                                         return Execution{{inputs[0]}};
                                       })};
  });
  EXPECT_EQ(judge_widely(target, test, {}).kind, Kind::kAgreed);
  EXPECT_EQ(judge_widely(target, test, {.count = 3}).kind, Kind::kWrongResult);
  EXPECT_EQ(builds, 2);
  EXPECT_FALSE(test.inputs[0] == first);
  for (int64_t i = 0; i < 64; ++i) EXPECT_EQ(test.expected[0][i], std::abs(test.inputs[0][i]));
}

TEST(Judge, ARefusalIsASkipWithItsReason) {
  const triage::Outcome outcome =
      triage::judge(fake_target([](Path) -> Execution { unsupported("ABS"); }), abs_of_minus_four(), Path::kVector);
  EXPECT_EQ(outcome.kind, Kind::kSkipped);
  EXPECT_EQ(outcome.reason, "ABS");
}

TEST(Confirm, DoesNotAccuseATargetOfOurOwnFaults) {
  const triage::Outcome wrong_expectation = confirm([](Path) { return Execution{{int32(4)}}; }, 5);
  EXPECT_EQ(wrong_expectation.kind, Kind::kInternalError);
  EXPECT_EQ(wrong_expectation.stage, "oracle");

  const triage::Outcome vector_only =
      confirm([](Path path) { return Execution{{int32(path == Path::kPlain ? 4 : 5)}}; });
  EXPECT_EQ(vector_only.kind, Kind::kInternalError);
  EXPECT_THAT(vector_only.detail, HasSubstr("vector path alone"));
}

TEST(Confirm, AFailureThatNeverRepeatsStaysAFailure) {
  const triage::Outcome outcome = confirm([](Path) { return Execution{{int32(4)}}; });
  EXPECT_EQ(std::pair(outcome.kind, outcome.detail), std::pair(Kind::kWrongResult, std::string("it was 5")));
  EXPECT_EQ(describe(outcome.repeats), "flaky: it failed again in 0 of 300 runs");
}

TEST(Confirm, ATargetThatFailsNowAndThenIsNotTakenForOurVectorPath) {
  // The runs are in several processes, so a folder counts them. The first is on the plain path, and is right.
  const formats::TemporaryFolder folder;
  const triage::Outcome outcome = confirm([&](Path) {
    int run = 0;
    while (!std::filesystem::create_directory(folder.path() / std::to_string(run))) ++run;
    return Execution{{int32(run % 10 == 1 ? 5 : 4)}};
  });
  EXPECT_EQ(outcome.kind, Kind::kWrongResult);
  EXPECT_EQ(outcome.repeats.failures, 5);
  EXPECT_NEAR(outcome.repeats.runs, 50, 10);
  EXPECT_EQ(outcome.repeats.earlier_calls, 0);
}

TEST(Confirm, CountsTheCallsThatMustComeFirst) {
  int calls = 0;
  EXPECT_EQ(confirm([&](Path) { return Execution{{int32(++calls > 20 ? 5 : 4)}}; }).repeats.earlier_calls, 20);
}

TEST(Confirm, CountsThoseCallsBesideAFailureThatComesAtRandom) {
  const formats::TemporaryFolder folder;
  int calls = 0;
  int worker = 0;
  const triage::Outcome outcome = confirm([&](Path) {
    while (calls == 0 && !std::filesystem::create_directory(folder.path() / std::to_string(worker))) ++worker;
    // Every third worker also fails once before its time, each at another call.
    ++calls;
    return Execution{{int32(calls > 20 || (worker % 3 == 2 && calls == 2 + worker) ? 5 : 4)}};
  });
  EXPECT_EQ(outcome.repeats.earlier_calls, 20);
}

TEST(Confirm, ATargetThatIsRightOnceByChanceIsStillToBlame) {
  // Each run is in a process of its own, so a file remembers the first.
  const formats::TemporaryFolder folder;
  const triage::Outcome outcome = confirm(
      [&](Path) { return Execution{{int32(std::filesystem::create_directory(folder.path() / "has run") ? 4 : 5)}}; });
  EXPECT_EQ(outcome.kind, Kind::kWrongResult);
}

}  // namespace
}  // namespace tosafuzz::test
