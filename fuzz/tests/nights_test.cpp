// Campaigns that stop and go on, and campaigns in shards. testing/peers/test_nightly.py does the killing.

#include <nlohmann/json.hpp>

#include "fuzz/campaign.h"
#include "fuzz/gate.h"
#include "fuzz/replay.h"
#include "fuzz/settings.h"
#include "results/merge.h"
#include "testing/testing.h"
#include "triage/tests/faulty.h"

namespace tosafuzz::test {
namespace {

class Night : public ::testing::Test {
 protected:
  fuzz::Campaign campaign(std::string_view out, int64_t cases, fuzz::Shard shard = {}) const {
    return {.targets = {with_pass<round_only_once>()},
            .generator = {.seed = 11, .most_operators = 8},
            .cases = cases,
            .shard = shard,
            .jobs = 2,
            .out = folder_ / out,
            .resume = true};
  }

  /// Less its time, and its own place.
  nlohmann::json stored(std::string_view out) const {
    nlohmann::json json = nlohmann::json::parse(read_text(folder_ / out / "summary.json"));
    json.erase("seconds");
    for (nlohmann::json& finding : json["findings"]) finding.erase("repeat");
    return json;
  }

  nlohmann::json merge(const std::vector<std::string>& names, std::string_view out) const {
    std::vector<std::filesystem::path> paths(names.size());
    std::ranges::transform(names, paths.begin(), [&](const std::string& name) { return folder_ / name; });
    results::merge(paths, folder_ / out);
    return stored(out);
  }

  TempFolder folder_;
};

TEST_F(Night, StoppingAndResumingChangesNothing) {
  run_campaign(campaign("whole", 300));
  ASSERT_FALSE(stored("whole")["findings"].empty());
  for (const int64_t cases : {1, 8, 37, 170, 300, 300}) run_campaign(campaign("parts", cases));
  EXPECT_EQ(stored("parts"), stored("whole"));
  EXPECT_EQ(read_text(folder_ / "parts/coverage.json"), read_text(folder_ / "whole/coverage.json"));
}

TEST_F(Night, AResumeWritesALostFindingAgainAndKeepsItsKnownFaults) {
  const std::string name = run_campaign(campaign("first", 100)).findings.at(0).name;
  std::filesystem::remove_all(folder_ / "first/findings");
  run_campaign(campaign("first", 100));
  EXPECT_EQ(value_or_throw(fuzz::replay(folder_ / "first/findings" / name, *with_pass<round_only_once>())).kind,
            triage::Kind::kWrongResult);

  fuzz::Campaign second = campaign("second", 10);
  second.known = {folder_ / "first"};
  run_campaign(second);
  std::filesystem::remove_all(folder_ / "first");
  second.cases = 100;
  const results::Summary summary = run_campaign(second);
  EXPECT_THAT(summary.findings, IsEmpty());
  EXPECT_EQ(summary.known.at(0).count, summary.failures());
}

TEST_F(Night, RefusesToResumeAnotherCampaignOrADamagedOne) {
  run_campaign(campaign("out", 5));
  fuzz::Campaign other = campaign("out", 9);
  other.generator.seed = 12;
  EXPECT_FAILS(kBadInput, "--seed was 11 and is now 12", run_campaign(other));
  EXPECT_FAILS(kBadInput, "--shard", run_campaign(campaign("out", 9, {1, 2})));
  EXPECT_EQ(stored("out")["cases"], 5);

  std::string checkpoint = read_text(folder_ / "out/.tosafuzz/checkpoint");
  checkpoint[checkpoint.size() / 2] ^= 1;
  for (const std::string& damaged : {checkpoint, checkpoint.substr(0, 5), std::string()}) {
    folder_.write("out/.tosafuzz/checkpoint", damaged);
    EXPECT_FAILS(kBadInput, "damaged", run_campaign(campaign("out", 9)));
  }
  other.resume = false;
  EXPECT_EQ(run_campaign(other).cases, 9);
}

TEST_F(Night, StopsAtItsShareOfTheDiskAndGoesOnWithMore) {
  fuzz::Campaign limited = campaign("out", 300);
  limited.most_disk = 100;
  bool was_told = false;
  limited.out_of_room = [&] { was_told = true; };
  const results::Summary summary = run_campaign(limited);
  EXPECT_TRUE(summary.interrupted() && was_told);
  EXPECT_LT(summary.cases, 300);
  EXPECT_EQ(run_campaign(limited).cases, summary.cases);
  EXPECT_EQ(run_campaign(campaign("out", 300)).cases, 300);
}

TEST_F(Night, ShardsShareOutTheCasesAndMergeInAnyOrder) {
  int64_t failures = 0;
  for (const uint64_t index : {1, 2, 3}) {
    const results::Summary summary = run_campaign(campaign(fmt::format("night/{}", index), 200, {index, 3}));
    EXPECT_EQ(summary.cases, index == 2 ? 66 : 67);
    EXPECT_EQ(summary.findings.at(0).case_number % 3, index % 3);
    failures += summary.failures();
  }
  const nlohmann::json merged = merge({"night"}, "night/all");
  EXPECT_EQ(merged["cases"], 200);
  EXPECT_EQ(merged["missing"].size(), 0);
  ASSERT_EQ(merged["findings"].size(), 1);
  EXPECT_EQ(merged["findings"][0]["count"], failures);
  const std::filesystem::path finding =
      folder_ / "night/all/findings" / merged["findings"][0]["name"].get<std::string>();
  EXPECT_THAT(read_text(finding / "README.md"), HasSubstr("tosafuzz replay . --target"));
  EXPECT_EQ(value_or_throw(fuzz::replay(finding, *with_pass<round_only_once>())).kind, triage::Kind::kWrongResult);
  for (const char* shard : {"night/1", "night/2", "night/3"}) {
    EXPECT_GT(merged["coverage"]["builtin u55"]["pairs"]["reached"],
              stored(shard)["coverage"]["builtin u55"]["pairs"]["reached"]);
  }

  EXPECT_EQ(merge({"night"}, "night/all"), merged);
  EXPECT_EQ(merge({"night/3", "night/1", "night/2", "night/1"}, "again"), merged);
  EXPECT_THAT(merge({"night/1", "night/3", "gone"}, "some")["missing"].get<std::vector<std::string>>(),
              ElementsAre("shard 2/3 of seed 11 is missing", HasSubstr("gone: there is no summary.json")));
  EXPECT_EQ(merge({"some", "night/2"}, "some")["cases"], 200);
  EXPECT_EQ(stored("some")["digest"], merged["digest"]);
  EXPECT_EQ(stored("some")["findings"][0]["count"], failures);
  EXPECT_FAILS(kBadInput, "would count twice", merge({"some", "night/2"}, "twice"));
  EXPECT_FAILS(kBadInput, "would be overwritten", merge({"night"}, "night/1"));
}

TEST_F(Night, AMergeNamesWhatIsUnfinishedOrUnreadable) {
  fuzz::Campaign stopped = campaign("night/0", 100, {0, 2});
  stopped.interrupted = [] { return true; };
  run_campaign(stopped);
  const std::string name = run_campaign(campaign("night/1", 200, {1, 2})).findings.at(0).name;
  std::filesystem::remove(folder_ / "night/1/findings" / name / "finding.json");
  EXPECT_THAT(merge({"night"}, "all")["missing"].get<std::vector<std::string>>(),
              ElementsAre("shard 0/2 of seed 11 is unfinished, after 0 cases", HasSubstr("finding.json: cannot read")));
  EXPECT_EQ(stored("all")["cases"], 100);
  EXPECT_EQ(merge({"all"}, "again")["missing"], stored("all")["missing"]);

  run_campaign(campaign("short", 20, {0, 2}));
  EXPECT_EQ(merge({"night/0", "short"}, "later")["superseded"].dump(), R"(["0"])");
  fuzz::Campaign other = campaign("other", 20, {1, 2});
  other.generator.most_operators = 3;
  run_campaign(other);
  EXPECT_THAT(merge({"short", "other"}, "mixed")["missing"].dump(), HasSubstr("differ in their options"));
}

TEST(Gate, NamesEachChange) {
  using enum fuzz::Change;
  const triage::Outcome agreed{.costs = {{"stream_bytes", 100}}};
  const triage::Outcome wrong{.kind = triage::Kind::kWrongResult, .costs = {{"stream_bytes", 1}}};
  const triage::Outcome refused{triage::Kind::kSkipped, {}, "no"};
  const triage::Outcome on_cpu{triage::Kind::kAgreed, "CPU", "no operator was put on the NPU"};
  std::vector<fuzz::Change> changes;
  fuzz::CostChanges costs;
  for (const triage::Outcome& before : {agreed, wrong, refused}) {
    for (const triage::Outcome& after : {agreed, wrong, refused, on_cpu}) {
      changes.push_back(fuzz::change_between(before, after));
      fuzz::add_costs(costs, before, after);
    }
  }
  EXPECT_THAT(changes, ElementsAre(kStillAgrees, kBroke, kNewlyRefused, kNewlyRefused,  //
                                   kFixed, kStillFails, kNewlyRefused, kNewlyRefused,   //
                                   kNewlyCompiles, kBroke, kStillSkipped, kStillAgrees));
  fuzz::add_costs(costs, agreed, {.costs = {{"stream_bytes", 130}, {"estimated_cycles", 5}}});
  ASSERT_EQ(costs.size(), 1);
  const auto [before, after, cases, grew, shrank] = costs["stream_bytes"];
  EXPECT_THAT((Ints{before, after, cases, grew, shrank}), ElementsAre(200, 230, 2, 1, 0));
}

TEST(Gate, FailsOnGrowthOnWorkForTheCpuAndOnARefusal) {
  using enum fuzz::Change;
  const auto costing = [](int64_t cycles, int64_t cpu_work = 0, int64_t velas = 1) {
    return triage::Outcome{.costs = {{"cycles", cycles}, {"cpu_work", cpu_work}, {"estimated_cycles", velas}}};
  };
  const auto fails = [](const triage::Outcome& before, const triage::Outcome& after) {
    return fuzz::is_regression(fuzz::change_between(before, after), before, after);
  };
  EXPECT_EQ(fuzz::change_between(costing(10000), costing(10600)), kGrew);
  EXPECT_EQ(fuzz::change_between(costing(10000), costing(10600), {1.1}), kStillAgrees);
  EXPECT_EQ(fuzz::change_between(costing(10000), costing(10400, 0, 9000)), kStillAgrees);
  EXPECT_EQ(fuzz::change_between(costing(600), costing(800)), kStillAgrees);
  EXPECT_EQ(fuzz::change_between(costing(10000), costing(9000, 1)), kMovedToCpu);
  EXPECT_EQ(fuzz::change_between(costing(9000, 1), costing(20000)), kStillAgrees);
  EXPECT_TRUE(fails(costing(10000), costing(10600)));
  EXPECT_TRUE(fails(costing(10000), costing(9000, 1)));
  const triage::Outcome refused{.kind = triage::Kind::kSkipped, .reason = "no", .is_refusal = true};
  EXPECT_TRUE(fails(costing(1), refused));
  EXPECT_FALSE(fails({triage::Kind::kWrongResult}, refused));
  EXPECT_FALSE(fails(costing(1), {triage::Kind::kSkipped, {}, "not modelled"}));
  fuzz::CostChanges costs;
  fuzz::add_costs(costs, costing(10000), costing(9000, 1));
  EXPECT_FALSE(costs.contains("cycles"));
}

TEST(Settings, ReadTheSameAsPeopleSaveThem) {
  const fuzz::Settings wanted{{"max-disk", {"1G"}}, {"seed", {"18446744073709551615"}}, {"target", {"vela", "mlir"}}};
  EXPECT_EQ(fuzz::parse_settings(R"({"max-disk": "1G", "seed": 18446744073709551615, "target": ["vela", "mlir"]})"),
            wanted);
  EXPECT_EQ(
      fuzz::parse_settings("\xEF\xBB\xBF// night\r\n{\"max_disk\": \"1G\",\r\n\"--seed\": \"18446744073709551615\",\r\n"
                           "\"targets\": [\"vela\", \"mlir\"]}\r\n"),
      wanted);
  EXPECT_FAILS(kBadInput, "line 2", fuzz::parse_settings("{\n\"seed\" 1}"));
  EXPECT_FAILS(kBadInput, "\"seed\" must be", fuzz::parse_settings(R"({"seed": {}})"));
  EXPECT_FAILS(kBadInput, "given twice", fuzz::parse_settings(R"({"seed": 1, "--seed": 2})"));
}

}  // namespace
}  // namespace tosafuzz::test
