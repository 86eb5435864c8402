// Merging folders that are damaged. fuzz/tests/nights_test.cpp merges sound ones.

#include "results/merge.h"

#include <unistd.h>

#include "results/timing.h"
#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

class Merge : public ::testing::Test {
 protected:
  using Lines = std::vector<std::string>;

  /// A campaign of 214 cases with one finding.
  void store(const std::string& name, const nlohmann::json& shard = nlohmann::json::object()) const {
    auto summary = nlohmann::json::parse(read_text(source_folder() / "corpora/libfuzzer/summary/0"));
    summary["shards"][0].update(shard);
    folder_.write(name + "/summary.json", summary.dump());
    folder_.write(name + "/findings/mlir-resize/finding.json", summary["findings"][0].dump());
  }

  nlohmann::json merged(std::string_view from, std::string_view to = "all") const {
    return results::merge(std::array{folder_ / from}, folder_ / to);
  }

  TempFolder folder_;
};

TEST_F(Merge, BadCoverageIsToldAndCostsNoFinding) {
  store("a");
  const auto with_pairs = [](std::string_view reach) {
    return fmt::format(R"({{"format": 1, "coverage": {{"mlir": {{"pairs": {}}}}}}})", reach);
  };
  for (const auto& [text, complaint] :
       {std::pair<std::string, std::string>("", "the file is empty"),
        {R"({"format": 2, "coverage": {}})", "it has format 2"},
        {R"({"format": 1, "coverage": null})", "\"coverage\" must be an object"},
        {with_pairs(R"({"possible": -1, "never": []})"), "\"possible\" must be a whole number"},
        {with_pairs(R"({"possible": 1e300, "never": []})"), "\"possible\" must be a whole number"},
        {with_pairs(R"({"possible": 1, "never": ["a", "b"]})"), "\"never\" lists more"}}) {
    folder_.write("a/coverage.json", text);
    const nlohmann::json summary = merged("a");
    EXPECT_THAT(summary["missing"].get<Lines>(), ElementsAre(HasSubstr("coverage.json: " + complaint)));
    EXPECT_EQ(summary["findings"].size(), 1);
    EXPECT_EQ(summary["coverage"].size(), 0);
  }
}

TEST_F(Merge, TimesThatCannotBeRightAreNotTaken) {
  folder_.write("timing.json", R"({"format": 1, "ended": "2026-01-02T03:04:05Z", "worker_seconds": 1e308})");
  EXPECT_EQ(results::load_timing(folder_.path()).ended, "2026-01-02T03:04:05Z");
  EXPECT_EQ(results::load_timing(folder_.path()).total, 0);
  folder_.write("timing.json", R"({"format": 2, "worker_seconds": 1})");
  EXPECT_EQ(results::load_timing(folder_.path()).total, 0);
}

TEST_F(Merge, ManyAbsentShardsAreCounted) {
  store("night/a", {{"shard", 2}, {"of", 100000}});
  store("night/b", {{"shard", 500}, {"of", 100000}, {"interrupted", true}});
  const Lines missing = merged("night")["missing"];
  ASSERT_EQ(missing.size(), 102);
  EXPECT_THAT(
      (Lines{missing[0], missing[1], missing[99], missing[100], missing[101]}),
      ElementsAre("shard 1/100000 of seed 0 is missing", "shard 3/100000 of seed 0 is missing",
                  "shard 101/100000 of seed 0 is missing", "shard 500/100000 of seed 0 is unfinished, after 214 cases",
                  "99898 more shards of seed 0 are missing"));
  EXPECT_EQ(merged("all", "again")["missing"].get<Lines>(), missing);
}

TEST_F(Merge, AClosedFolderIsToldAndHidesNoOther) {
  namespace fs = std::filesystem;
  for (const std::string name : {"a", "b", "c", "d", "e", "f"}) store("night/" + name, {{"campaign", name}});
  for (const char* name : {"night/a", "night/d", "night/f"}) fs::permissions(folder_ / name, fs::perms::none);
  // Nothing is closed to root.
  const bool is_root = geteuid() == 0;
  if (is_root) fs::permissions(folder_.path(), fs::perms::all);
  ASSERT_TRUE(!is_root || seteuid(65534) == 0);
  const Result<nlohmann::json> summary = attempt([&] { return merged("night"); });
  ASSERT_TRUE(!is_root || seteuid(0) == 0);
  for (const char* name : {"night/a", "night/d", "night/f"}) fs::permissions(folder_ / name, fs::perms::owner_all);

  EXPECT_EQ(value_or_throw(summary)["cases"], 3 * 214);
  EXPECT_THAT(summary->at("missing").get<Lines>(), ElementsAre(HasSubstr("night/a: the folder cannot be searched"),
                                                               HasSubstr("night/d: "), HasSubstr("night/f: ")));
}

}  // namespace
}  // namespace tosafuzz::test
