#include "reports/benchmarks.h"
#include "reports/checks.h"
#include "results/summary.h"
#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

using ::testing::Not;
using Status = reports::Check::Status;

nlohmann::json sample_summary() {
  return nlohmann::json::parse(read_text(source_folder() / "corpora/libfuzzer/summary/0"));
}

TEST(Junit, CountsEachKindAndKeepsNamesAsText) {
  const std::string xml = to_junit(
      reports::CheckList{.title = "a&b",
                         .checks = {{Status::kPassed, "g", "fine"},
                                    {Status::kFailed, "g", "<x y=\"1\">", "wrong", "]]>\nbell\x07 \xFF \xEF\xBF\xBF"},
                                    {Status::kBroken, "g", "lost", "unreadable"},
                                    {Status::kSkipped, "g", "other", "refused"}}});
  EXPECT_THAT(xml,
              HasSubstr(R"(<testsuite name="a&amp;b" tests="4" failures="1" errors="1" time="0.000" skipped="1">)"));
  EXPECT_THAT(xml, HasSubstr(R"(name="&lt;x y=&quot;1&quot;&gt;")"));
  EXPECT_THAT(xml, HasSubstr("<failure message=\"wrong\">]]&gt;&#10;bell\\x07 \uFFFD \uFFFD</failure>"));
  EXPECT_THAT(xml, HasSubstr("<error message=\"unreadable\">"));
}

TEST(Markdown, IsShortAndKeepsNamesAsText) {
  reports::CheckList list{
      "title", "headline", {{Status::kPassed, "g", "quiet"}, {Status::kPassed, "g", "news", "fixed", "", true}}};
  list.checks.push_back({Status::kFailed, "g", "<img src=x>|[a](http://b)", "wrong", "first\n# second"});
  std::string text = to_markdown(list);
  EXPECT_THAT(text, HasSubstr(R"(| &lt;img src=x&gt;\|\[a\](http:\//b) | wrong | first |)"
                              "\n| news | fixed |  |\n"));
  EXPECT_THAT(text, Not(HasSubstr("quiet")));
  list.checks.resize(1000, {Status::kFailed, "g", "many", "wrong", std::string(5000, 'x')});
  text = to_markdown(list);
  EXPECT_THAT(text, HasSubstr("And 969 more."));
  EXPECT_LT(text.size(), 10000);
}

TEST(Summary, AProbableFindingFailsOnlyIfAsked) {
  nlohmann::json summary = sample_summary();
  summary["findings"][0]["rests_on"] = {"blockdep"};
  EXPECT_EQ(reports::checks_of(results::parse_summary(summary.dump())).checks.at(1).status, Status::kFailed);
  summary["fail_on"] = "certain";
  EXPECT_EQ(reports::checks_of(results::parse_summary(summary.dump())).checks.at(1).status, Status::kSkipped);
  summary["compared"] = 0;
  EXPECT_EQ(reports::checks_of(results::parse_summary(summary.dump())).checks.at(0).status, Status::kBroken);
}

TEST(Summary, RefusesWhatCouldMisleadAMerge) {
  const auto with = [](const char* pointer, const nlohmann::json& value) {
    nlohmann::json summary = sample_summary();
    summary[nlohmann::json::json_pointer(pointer)] = value;
    return results::parse_summary(summary.dump());
  };
  for (const char* name : {"../up", "/etc", "..", ""}) {
    EXPECT_FAILS(kBadInput, "folder", with("/findings/0/name", name));
  }
  EXPECT_FAILS(kBadInput, "folder", with("/findings/0/variant", "a/b"));
  EXPECT_FAILS(kBadInput, "format 2", with("/format", 2));
  EXPECT_FAILS(kBadInput, "\"cases\"", with("/cases", -1));
  EXPECT_FAILS(kBadInput, "\"compared\"", with("/compared", 1e300));
  EXPECT_FAILS(kBadInput, "\"compared\" must be a whole number from 0 to 214", with("/compared", 215));
  EXPECT_FAILS(kBadInput, "\"seconds\"", with("/seconds", -1));
  EXPECT_FAILS(kBadInput, "\"seed\"", with("/shards/0/seed", -1));
  EXPECT_FAILS(kBadInput, "\"findings\" must be a list", with("/findings", nullptr));
  EXPECT_FAILS(kBadInput, "\"stages\" must be an object", with("/stages", nullptr));
  EXPECT_FAILS(kBadInput, "'3x'", with("/stages/MLIR runner/by_operators/3x", 1));
  EXPECT_FAILS(kBadInput, "\"skipped\"", with("/skipped/more", int64_t{1} << 48));
  EXPECT_FAILS(kBadInput, "no shard", with("/shards/0/of", 0));
}

TEST(Benchmarks, MustHaveStartedAtARealTime) {
  const auto started = [](const char* time) {
    return reports::parse_bench(bench_json(reports::BenchRun{.started = time}).dump()).started;
  };
  EXPECT_EQ(started("2024-02-29T23:59:59Z"), "2024-02-29T23:59:59Z");
  for (const char* time : {"2026-02-29T00:00:00Z", "2026-99-99T99:99:99Z", "926-01-01T00:00:00Z", "2026-01-01"}) {
    EXPECT_FAILS(kBadInput, "\"started\"", started(time));
  }
}

}  // namespace
}  // namespace tosafuzz::test
