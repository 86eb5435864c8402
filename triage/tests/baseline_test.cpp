#include "triage/baseline.h"

#include <csignal>
#include <nlohmann/json.hpp>

#include "formats/limits.h"
#include "testing/testing.h"
#include "tosa/text.h"
#include "triage/finding.h"

namespace tosafuzz::test {
namespace {

using targets::Execution;
using triage::Kind;
using Compile = std::function<Execution()>;

class Costed final : public targets::Backend {
 public:
  explicit Costed(Compile compile)
      : Backend("costed", {},
                {{.key = "npu", .parse = std::identity()}, {.key = "level", .drawn = {"2"}, .parse = std::identity()}}),
        compile_(std::move(compile)) {}
  Execution run(const targets::Job& /*job*/) const override { return compile_(); }

 private:
  Compile compile_;
};

tosa::Tensor scalar(int64_t value) { return tosa::Tensor::filled({tosa::DType::kInt32, {}}, value); }

triage::TestCase absolute_value() {
  return {{tosa::parse_graph("input %x: i32[] %y: i32[] = ABS(%x) output(%y)"), {scalar(-4)}, {scalar(4)}}};
}

Compile giving(int64_t result, int64_t cycles, int64_t cpu_work = 0) {
  return [=] { return Execution{.outputs = {scalar(result)}, .costs = {{"cycles", cycles}, {"cpu_work", cpu_work}}}; };
}

triage::Outcome from_to(Compile before, Compile after) {
  const targets::TargetPtr target =
      targets::target_of<Costed>(std::move(after))->held_to(*targets::target_of<Costed>(std::move(before)));
  return judge_in_worker(*target, absolute_value(), kernels::Path::kVector, {});
}

TEST(Baseline, OnlyWhatHasBecomeWorseFails) {
  const Compile right = giving(4, 10000);
  const Compile wrong = giving(5, 10);
  const Compile refuses = []() -> Execution { unsupported("ABS"); };
  const Compile crashes = [] {
    std::ignore = std::raise(SIGKILL);
    return Execution();
  };
  EXPECT_EQ(from_to(right, right).kind, Kind::kAgreed);
  EXPECT_EQ(from_to(right, wrong).kind, Kind::kWrongResult);
  EXPECT_EQ(from_to(refuses, wrong).kind, Kind::kWrongResult);
  EXPECT_EQ(from_to(wrong, wrong).reason, "the baseline fails too");
  EXPECT_EQ(from_to(wrong, right).kind, Kind::kAgreed);
  EXPECT_EQ(from_to(right, crashes).kind, Kind::kCrash);
  EXPECT_EQ(from_to(crashes, right).kind, Kind::kSkipped);
  EXPECT_EQ(from_to(right, refuses).kind, Kind::kNewlyRefused);
  EXPECT_EQ(from_to(wrong, refuses).kind, Kind::kSkipped);
  EXPECT_EQ(from_to(right, giving(4, 10, 1)).kind, Kind::kLeftNpu);
  EXPECT_EQ(from_to(giving(4, 10, 1), right).kind, Kind::kAgreed);
}

TEST(Baseline, WhatOnlyTosafuzzCannotRunIsNoRefusal) {
  const Compile not_modelled = [] { return Execution{.error = Error(ErrorKind::kUnsupported, "not modelled")}; };
  EXPECT_EQ(from_to(giving(4, 1), not_modelled).kind, Kind::kSkipped);
  EXPECT_EQ(from_to(giving(4, 1), []() -> Execution { fail(formats::kBeyondLimit, "large"); }).kind, Kind::kSkipped);
}

TEST(Baseline, ASlowdownMustPassAShareAndAnAmount) {
  EXPECT_EQ(from_to(giving(4, 10000), giving(4, 12500)).kind, Kind::kAgreed);
  EXPECT_EQ(from_to(giving(4, 500), giving(4, 2500)).kind, Kind::kAgreed);
  const triage::Outcome slower = from_to(giving(4, 10000), giving(4, 12600));
  EXPECT_EQ(slower.kind, Kind::kSlower);
  EXPECT_THAT(slower.detail, ::testing::HasSubstr("1.26 times the 10000"));
  EXPECT_EQ(triage::certainty_of(slower.assumptions), "probable");
}

TEST(Baseline, AStoredSlowdownIsHeldToItsStoredCosts) {
  const triage::Finding finding{
      .name = "slow", .target = "costed", .outcome = from_to(giving(4, 10000), giving(4, 20000))};
  const triage::TestCase test =
      held_to(triage::parse_finding(nlohmann::json(finding).dump()).outcome, absolute_value());
  const auto kind_with = [&](int64_t cycles) {
    // Both of tonight's builds are alike, and that must not count as a fix.
    const targets::TargetPtr target = targets::target_of<Costed>(giving(4, cycles));
    return judge(*target->held_to(*target), test, kernels::Path::kVector).kind;
  };
  EXPECT_EQ(kind_with(20000), Kind::kSlower);
  EXPECT_EQ(kind_with(10000), Kind::kAgreed);
}

TEST(Baseline, SharesTheHardwareAndWhatIsDrawn) {
  const auto names = [](std::string_view before, std::string_view after) {
    const targets::TargetPtr any = targets::target_of<Costed>(giving(4, 1));
    generators::SeededChoices choices(0);
    const targets::TargetPtr drawn =
        any->with_options_of(after)->held_to(*any->with_options_of(before))->draw_options(choices);
    return fmt::format("{} > {}", drawn->baseline()->name(), drawn->name());
  };
  EXPECT_EQ(names("costed:npu=a", "costed"), "costed:npu=a,level=2 > costed:npu=a,level=2");
  EXPECT_EQ(names("costed", "costed:npu=a,level=3"), "costed:npu=a > costed:npu=a,level=3");
  EXPECT_EQ(names("costed:level=1", "costed"), "costed:level=1 > costed:level=2");
  EXPECT_FAILS(kBadInput, "different NPUs", names("costed:npu=a", "costed:npu=b"));
}

}  // namespace
}  // namespace tosafuzz::test
