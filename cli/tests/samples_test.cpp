// The files that earlier releases wrote still open whole. See testing/samples/README.md.

#include "cli/tests/program.h"
#include "reports/dashboard.h"

namespace tosafuzz::test {
namespace {

/// Works on a copy, since some commands write where they read.
class Samples : public ::testing::Test {
 protected:
  Samples() {
    std::filesystem::copy(source_folder() / "testing/samples/0.1.0", folder_.path(),
                          std::filesystem::copy_options::recursive);
  }

  Finished run(const std::string& arguments) const { return run_in(folder_, arguments); }
  std::string text(const std::string& file) const { return read_text(folder_ / file); }
  nlohmann::json stored(const std::string& file) const { return nlohmann::json::parse(text(file)); }

  /// What `now` has dropped or changed. It may add keys, and a finding's command names its present place.
  static std::vector<std::string> lost(const nlohmann::json& then, const nlohmann::json& now) {
    std::vector<std::string> paths;
    for (const nlohmann::json& change : nlohmann::json::diff(then, now)) {
      const std::string path = change["path"];
      if ((change["op"] != "add" || path.ends_with("/-")) && !path.ends_with("/repeat")) paths.push_back(change.dump());
    }
    return paths;
  }

  TempFolder folder_;
};

TEST_F(Samples, EachFormOfAModelGivesItsStoredOutput) {
  for (const auto& [command, name] : {std::pair<std::string, std::string>("run case", "case"),
                                      {"run graph.txt", "case"},
                                      {"sim compiled.tflite", "case"},
                                      {"run network", "network"},
                                      {"run network/model.tflite", "network"},
                                      {"run network/test.tosa", "network"}}) {
    ASSERT_EQ(run(fmt::format("{} --input {}/input_0.npy --out out", command, name)).status, 0) << command;
    EXPECT_EQ(text("out/output0.npy"), text(name + "/expected_0.npy")) << command;
  }
  EXPECT_EQ(run("replay case network --json").json()["compared"], 2);
}

TEST_F(Samples, FindingsReplayAndCountAsKnown) {
  EXPECT_EQ(run("replay vela command --target oracle --json").json()["compared"], 3);
  for (const std::string name : {"vela/findings/ethos-rescale-unsigned", "vela/findings/u55-rescale-concat"}) {
    EXPECT_EQ(run(fmt::format("check {0} --compiled {0}/compiled.tflite --out out", name)).status, 1);
    EXPECT_EQ(text("out/output0.npy"), text(name + "/actual_0.npy"));
  }
  const std::string target = stored("command/summary.json")["targets"][0];
  const nlohmann::json summary =
      run("fuzz --cases 2 --shard 1/2 --max-operators 2 --known command --known vela --json --target " + target).json();
  EXPECT_EQ(summary["known"].size(), 3);
  EXPECT_EQ(summary["known"][0]["name"], "command-abs-internal-error");
  EXPECT_EQ(summary["known"][0]["status"], "fails");
}

TEST_F(Samples, CampaignsMergeAsTheyDid) {
  const nlohmann::json then = stored("merged/summary.json");
  EXPECT_THAT(lost(then, run("report vela command --out out --json").json()), IsEmpty());
  EXPECT_THAT(lost(stored("merged/timing.json"), stored("out/timing.json")), IsEmpty());
  EXPECT_THAT(lost(stored("command/coverage.json"), stored("out/coverage.json")), IsEmpty());
  EXPECT_THAT(lost(stored("vela/known.json"), stored("out/known.json")), IsEmpty());

  std::filesystem::rename(folder_ / "out/findings", folder_ / "merged/findings");
  std::filesystem::rename(folder_ / "out/coverage.json", folder_ / "merged/coverage.json");
  EXPECT_THAT(lost(then, run("report merged --out again --json").json()), IsEmpty());
}

TEST_F(Samples, BenchmarksLoseNoFigure) {
  const Finished finished = run("bench --stored bench.json --baseline bench.json --json");
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(lost(stored("bench.json"), finished.json()), IsEmpty());
}

TEST_F(Samples, TheHistoryKnowsItsRunsAndTakesMore) {
  const std::string options = " --out out --history history.db --json";
  EXPECT_EQ(run("report vela command bench.json" + options).json()["dashboard"]["added"].dump(),
            R"({"benchmarks":0,"runs":0})");
  nlohmann::json data = dashboard_data(reports::History(folder_ / "history.db"), nullptr);
  EXPECT_EQ(data["runs"].at(0)["cases"], stored("merged/summary.json")["cases"]);
  EXPECT_EQ(data["counts"].dump(), R"({"fixed":0,"known":1,"new":3})");
  for (nlohmann::json& fault : data["faults"]) EXPECT_FALSE(fault["portrait"]["graph"]["boxes"].empty()) << fault;
  EXPECT_EQ(data["coverage"]["command"]["type_rows"]["all"],
            stored("command/coverage.json")["coverage"]["command"]["type_rows"]["all"]);
  EXPECT_EQ(data["benches"].at(0)["vela"], stored("bench.json")["vela"]);

  EXPECT_EQ(run("report vela" + options).json()["dashboard"]["added"]["runs"], 1);
  EXPECT_EQ(reports::History(folder_ / "history.db").runs().size(), 2);
}

TEST_F(Samples, ACheckpointResumesWholeUnlessTheReleaseIsAnother) {
  nlohmann::json then = stored("resumable/summary.json");
  const Finished resumed = run("fuzz --out resumable --resume --json");
  if (resumed.status == 2) {
    EXPECT_THAT(resumed.err, HasSubstr("another release of tosafuzz began this campaign"))
        << "a change to checkpoints, or to the cases, needs a new number in fuzz/checkpoint.cpp";
    return;
  }
  then.erase("seconds");
  EXPECT_THAT(lost(then, resumed.json()), IsEmpty());
  EXPECT_EQ(run("replay resumable --target oracle --json").json()["compared"], 2);
}

}  // namespace
}  // namespace tosafuzz::test
