#include "results/summary.h"

#include "results/groups.h"
#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

using ::testing::Pair;

results::Summary shard_with(int64_t index, results::Counts counts) {
  return {std::move(counts), {{.campaign = "c", .index = index, .count = 2, .digest = "1"}}, {"oracle"}};
}

TEST(Summary, AMergeAddsEveryCountAndReadsBack) {
  results::Summary all = shard_with(1, {10, 9, {{"large", 1}}, {{"crash", 2}}, {{"oracle", {9, {{1, 6}, {4, 3}}}}}});
  all.merge(shard_with(2, {7, 4, {{"large", 2}, {"slow", 1}}, {{"hazard", 1}}, {{"oracle", {4, {{4, 4}}}}}}));
  const results::Summary read = results::parse_summary(nlohmann::json(all).dump());
  EXPECT_EQ(std::tuple(read.cases, read.compared, read.failures(), read.shards.size()), std::tuple(17, 13, 3, 2));
  EXPECT_THAT(read.skipped, ElementsAre(Pair("large", 3), Pair("slow", 1)));
  EXPECT_THAT(read.stages.at("oracle").by_operators, ElementsAre(Pair(1, 6), Pair(4, 7)));
  EXPECT_EQ(read.stages.at("oracle").median_operators(), 4);
  EXPECT_THAT(read.targets, ElementsAre("oracle"));
}

TEST(Summary, ACountThatAnEarlierReleaseDidNotWriteIsEmpty) {
  nlohmann::json stored = shard_with(1, {10, 9, {{"large", 1}}});
  stored.erase("skipped");
  EXPECT_THAT(results::parse_summary(stored.dump()).skipped, IsEmpty());
  stored.erase("cases");
  EXPECT_FAILS(kBadInput, "cases", results::parse_summary(stored.dump()));
}

TEST(Groups, TheSmallestReducedCaseRepresentsItsGroup) {
  results::Groups groups;
  const auto add = [&](const std::string& variant, int64_t operators, bool reduced) {
    const triage::Finding finding{.name = "a", .variant = variant, .operators = operators, .reduced = reduced};
    groups.join(groups.find(finding), finding);
    groups.add_case(0, {finding, variant});
  };
  add("three", 3, true);
  add("unreduced", 1, false);
  add("two", 2, true);
  const std::vector<triage::Finding> findings = groups.findings();
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(std::pair(findings[0].variant, findings[0].count), std::pair(std::string("two"), int64_t{3}));
  EXPECT_TRUE(has_variant(findings[0], "three"));
}

}  // namespace
}  // namespace tosafuzz::test
