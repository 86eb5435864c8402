#include "reports/regressions.h"

#include <random>

#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

using reports::BenchRun;
using reports::chance_of_ranking_above;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// 40 timings and 3 peers. One round in five is disturbed, by up to a half.
BenchRun noisy_run(uint32_t seed, int rounds = 15) {
  std::mt19937 random(seed);
  const auto fraction = [&] { return static_cast<double>(random() % 1000) / 1000; };
  BenchRun run{.machine = {{"cpu", "Z80"}, {"instruction_set", "none"}}, .counts = {{"commands", 100}}};
  for (int i = 0; i < 43; ++i) {
    reports::Timing timing{.name = fmt::format("t{}", i), .work = 1, .is_peer = i >= 40};
    for (int round = 0; round < rounds; ++round) {
      const double usual = 1 + fraction() / 20;
      timing.seconds.push_back((i + 1) * usual * (fraction() < 0.2 ? 1 + fraction() / 2 : 1));
    }
    run.timings.push_back(timing);
  }
  return run;
}

void slow_down(reports::Timing& timing, double factor) {
  for (double& each : timing.seconds) each *= factor;
}

std::vector<std::string> names_of_changes(const std::vector<reports::Change>& changes) {
  std::vector<std::string> names;
  names.reserve(changes.size());
  for (const reports::Change& change : changes) names.push_back(change.name);
  return names;
}

reports::ModelBuild kws_by(const std::string& version, const targets::Costs& changes = {}) {
  reports::ModelBuild build{version, "kws", "ethos-u55-128", version, "vela", 1, 100 << 20, 10, changes};
  build.costs.insert({{"stream_bytes", 1000}, {"cycles", 1000}, {"cpu_work", 0}});
  return build;
}

std::vector<std::string> greater_costs(std::vector<reports::ModelBuild> before,
                                       std::vector<reports::ModelBuild> after) {
  return names_of_changes(
      find_regressions(BenchRun{.builds = std::move(before)}, BenchRun{.builds = std::move(after)}).greater_costs);
}

TEST(Gate, HoldsEachBuildToItsCounterpart) {
  const reports::ModelBuild slow = kws_by("5.1", {{"cycles", 3000}});
  EXPECT_THAT(greater_costs({kws_by("5.1")}, {kws_by("5.1", {{"cycles", 1050}})}), IsEmpty());
  EXPECT_THAT(greater_costs({kws_by("5.1")}, {slow}), ElementsAre("vela/kws/ethos-u55-128/5.1/cycles"));
  EXPECT_THAT(greater_costs({kws_by("5.0")}, {slow}), ElementsAre("vela/kws/ethos-u55-128/5.1/cycles"));
  EXPECT_THAT(greater_costs({kws_by("5.2"), slow}, {kws_by("5.2"), slow}), IsEmpty());
  EXPECT_THAT(greater_costs({kws_by("5.1"), slow}, {kws_by("5.1"), slow}), IsEmpty());
  reports::ModelBuild ignoring = kws_by("5.1", {{"cycles", 10}, {"cpu_work", 1}});
  ignoring.target = "vela:args=--ignore-ops=CONV_2D";
  EXPECT_THAT(greater_costs({kws_by("5.1")}, {ignoring}), ElementsAre(::testing::EndsWith("/cpu_work")));
  EXPECT_THAT(greater_costs({kws_by("5.1")}, {kws_by("5.1"), ignoring}), IsEmpty());
}

TEST(Gate, AllowsForNoiseInTheCompilersOwnCostsButNotForALostBuild) {
  reports::ModelBuild build = kws_by("5.1");
  std::tie(build.compile_seconds, build.compile_bytes) = std::pair(1.4, 140 << 20);
  EXPECT_THAT(greater_costs({kws_by("5.1")}, {build}), IsEmpty());
  std::tie(build.compile_seconds, build.compile_bytes) = std::pair(2, 200 << 20);
  EXPECT_EQ(greater_costs({kws_by("5.1")}, {build}).size(), 2);
  const BenchRun before{.builds = {kws_by("5.1")}};
  EXPECT_TRUE(find_regressions(before, BenchRun{.skipped = {{"vela/kws/ethos-u55-128/5.2", "it crashes"}}}).any());
  EXPECT_FALSE(find_regressions(before, BenchRun{.skipped = {{"vela/kws/ethos-u55-128", "vela is missing"}}}).any());
}

// The values are those of SciPy's mannwhitneyu(after, before, alternative="greater", method="asymptotic").
TEST(Gate, TheRankTestAgreesWithSciPy) {
  using Values = std::vector<double>;
  EXPECT_NEAR(chance_of_ranking_above(Values{1, 2, 3, 4, 5}, Values{6, 7, 8, 9, 10}), 0.00609289017767, 1e-12);
  EXPECT_NEAR(chance_of_ranking_above(Values{6, 7, 8, 9, 10}, Values{1, 2, 3, 4, 5}), 0.99669232451724, 1e-12);
  EXPECT_NEAR(chance_of_ranking_above(Values{1, 2, 2, 3, 5, 5, 8}, Values{2, 5, 6, 8, 9}), 0.08036174132889, 1e-12);
  EXPECT_EQ(chance_of_ranking_above(Values{3, 3}, Values{3, 3, 3}), 1);
}

TEST(Gate, NoiseAloneIsNoRegression) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    const reports::Regressions found = find_regressions(noisy_run(seed), noisy_run(seed + 100));
    EXPECT_FALSE(found.any()) << seed;
    EXPECT_EQ(found.timings, 40);
    EXPECT_THAT(found.notes, IsEmpty());
  }
}

TEST(Gate, NamesTheOneTimingThatChanged) {
  BenchRun slower = noisy_run(2);
  slow_down(slower.timings[7], 1.2);
  const reports::Regressions found = find_regressions(noisy_run(1), slower);
  ASSERT_THAT(names_of_changes(found.slower), ElementsAre("t7"));
  EXPECT_NEAR(found.slower[0].ratio, 1.2, 0.03);

  const reports::Regressions undone = find_regressions(slower, noisy_run(1));
  EXPECT_FALSE(undone.any());
  EXPECT_THAT(names_of_changes(undone.faster), ElementsAre("t7"));
}

TEST(Gate, AFewDisturbedRoundsInTheBaselineHideNothing) {
  BenchRun before = noisy_run(1);
  before.timings[0].seconds = {73, 75, 81, 72, 81, 91, 73, 93, 74, 72, 74, 74, 77, 112, 73};
  BenchRun after = before;
  after.timings[0].seconds = {86, 86, 93, 89, 89, 97, 86, 86, 86, 86, 86, 86, 86, 89, 86};
  EXPECT_THAT(names_of_changes(find_regressions(before, after).slower), ElementsAre("t0"));
}

TEST(Gate, ASmallChangeIsNoRegressionHoweverSure) {
  BenchRun before = noisy_run(1);
  before.timings[0].seconds.assign(15, 1.0);
  BenchRun after = before;
  slow_down(after.timings[0], 1.09);
  EXPECT_FALSE(find_regressions(before, after).any());
  slow_down(after.timings[0], 1.02);
  EXPECT_TRUE(find_regressions(before, after).any());
}

TEST(Gate, ASlowerMachineExcusesAndAFasterOneAccusesNothing) {
  BenchRun after = noisy_run(2);
  for (reports::Timing& timing : after.timings) slow_down(timing, 1.3);
  EXPECT_FALSE(find_regressions(noisy_run(1), after).any());
  slow_down(after.timings[3], 1.5);
  EXPECT_THAT(names_of_changes(find_regressions(noisy_run(1), after).slower), ElementsAre("t3"));

  after = noisy_run(2);
  for (reports::Timing& timing : after.timings) slow_down(timing, timing.is_peer ? 0.5 : 1);
  EXPECT_FALSE(find_regressions(noisy_run(1), after).any());
}

TEST(Gate, CountsCompareExactlyAndOnAnyMachine) {
  BenchRun after = noisy_run(1);
  after.machine["cpu"] = "6502";
  slow_down(after.timings[0], 10);
  after.counts[0].value = 101;
  const reports::Regressions found = find_regressions(noisy_run(1), after);
  EXPECT_THAT(names_of_changes(found.greater_counts), ElementsAre("commands"));
  EXPECT_EQ(found.timings, 0);
  EXPECT_THAT(found.notes, ElementsAre(HasSubstr("the baseline is from Z80")));
  EXPECT_FALSE(find_regressions(after, noisy_run(1)).any());
}

TEST(Gate, SaysWhatItCouldNotCompare) {
  EXPECT_THAT(find_regressions(noisy_run(1), noisy_run(2, 1)).notes, ElementsAre(HasSubstr("needs more rounds")));
  BenchRun after = noisy_run(2);
  after.timings[0].work = 2;
  slow_down(after.timings[0], 2);
  after.timings[1].name = "renamed";
  const reports::Regressions found = find_regressions(noisy_run(1), after);
  EXPECT_FALSE(found.any());
  EXPECT_THAT(found.notes, ElementsAre(HasSubstr("other amounts of work"), HasSubstr("not in this run")));
}

}  // namespace
}  // namespace tosafuzz::test
