#include <nlohmann/json.hpp>
#include <ranges>

#include "testing/testing.h"
#include "triage/bug_report.h"
#include "triage/investigation.h"
#include "triage/notes.h"
#include "triage/tests/faulty.h"

namespace tosafuzz::test {
namespace {

using triage::Kind;

TEST(BugReport, HoldsAllThatItsReaderNeeds) {
  const TempFolder temporary;
  const auto folder = temporary / "it's here";
  auto [finding, test, group] = investigated(with_pass<round_only_once>(), case_from(R"(input %"a\x0a```<b>": i32[64]
      %y: i32[64] = RESCALE(%"a\x0a```<b>", i32[1]=1073741824, i8[1]=33, i32[1]=0, i32[1]=0) {scale32=true, rounding_mode=DOUBLE_ROUND}
      output(%y))"));
  save_report(folder, finding, test);

  const std::string text = read_text(folder / "README.md");
  for (const char* part : {"= RESCALE(", "expected: ", "actual:   ", "pass injected", "STOP", "ethos-u65-512"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
  for (const auto part : std::views::split(text, '\n')) {
    const std::string_view line(part);
    EXPECT_TRUE(line.starts_with("    ") || !line.contains("<b>")) << line;
  }
  EXPECT_THAT(text, HasSubstr("    tosafuzz replay . --target builtin\n"));
  EXPECT_EQ(triage::repeat_command("command:path=/home/me/it's here,timeout=3"),
            "tosafuzz replay . --target 'command:path=it'\\''s here,timeout=3'");
  EXPECT_EQ(read_text(folder / "input_0.bin"), as_text(test.inputs[0].bytes()));
  EXPECT_EQ(read_text(folder / "expected_0.bin"), as_text(test.expected[0].bytes()));
  EXPECT_TRUE(std::ranges::all_of(formats::files_below(folder), triage::is_report_file));

  const triage::Finding read = triage::load_finding(folder);
  EXPECT_EQ(read.key, finding.key);
  EXPECT_EQ(nlohmann::json(read.triggers), nlohmann::json(finding.triggers));
}

TEST(Finding, TheFirstBadReleaseFollowsTheLastGoodOne) {
  const auto first_bad = [](std::map<std::string, Kind> releases) {
    return triage::first_bad_release({.version = "5.10.0", .releases = std::move(releases)}).value_or("none");
  };
  constexpr Kind kGood = Kind::kAgreed;
  constexpr Kind kBad = Kind::kWrongResult;
  EXPECT_EQ(first_bad({{"4.4.1", kBad}, {"5.2.0", kGood}, {"5.9.0", Kind::kCrash}, {"5.10.0", kBad}, {"6.0", kGood}}),
            "5.9.0");
  EXPECT_EQ(first_bad({{"5.2.0", kGood}, {"5.9.0", Kind::kSkipped}, {"5.10.0", kBad}}), "5.10.0");
  EXPECT_EQ(first_bad({{"5.2.0", kBad}, {"5.10.0", kBad}}), "none");
}

TEST(Finding, AFileThatIsWrongIsRefusedWithItsCause) {
  const auto parse = [](std::string_view change) {
    nlohmann::json json = nlohmann::json::parse(
        R"({"format": 1, "name": "n", "target": "vela", "kind": "crash", "npus": [], "triggers": [],
            "key": {"family": "u55", "operators": [], "traits": [], "ending": ""}})");
    json.merge_patch(nlohmann::json::parse(change));
    return triage::parse_finding(json.dump());
  };
  EXPECT_EQ(parse("{}").outcome.kind, Kind::kCrash);
  EXPECT_FAILS(kBadInput, "format 2", parse(R"({"format": 2})"));
  EXPECT_FAILS(kBadInput, "'key' not found", parse(R"({"key": null})"));
  EXPECT_FAILS(kBadInput, "u99", parse(R"({"npus": ["u99"]})"));
  EXPECT_FAILS(kBadInput, "'odd' is no property",
               parse(R"({"triggers": [{"parts": [{"operator": "ABS", "traits": ["odd"]}]}]})"));
  EXPECT_FAILS(kBadInput, "does not come before",
               parse(R"({"triggers": [{"parts": [{"operator": "ABS", "reads": [0]}]}]})"));
  for (const std::string number : {"1.8e117", "0.5", "-1", "9223372036854775807", "18446744073709551615", "true"}) {
    SCOPED_TRACE(number);
    EXPECT_FAILS(kBadInput, "it has format", parse(R"({"format": )" + number + "}"));
    EXPECT_FAILS(kBadInput, "\"met\" must be", parse(R"({"triggers": [{"met": )" + number + "}]}"));
    EXPECT_FAILS(kBadInput, "\"guilty\" must be", parse(R"({"triggers": [{"guilty": )" + number + "}]}"));
    EXPECT_FAILS(kBadInput, "\"shares\" must be",
                 parse(R"({"triggers": [{"parts": [{"operator": "ABS", "shares": [)" + number + "]}]}]}"));
  }
  EXPECT_FAILS(kBadInput, "nested deeper",
               triage::parse_finding(R"({"format": )" + std::string(200000, '[') + std::string(200000, ']') + "}"));
}

TEST(Investigation, AFormatWithoutADialectIsReducedAsItsImportedGraph) {
  static const frontends::SourceFormat format{.name = "other", .file_name = "model.other"};
  triage::TestCase test = case_from(R"(input %x: i32[200] %a: i32[200] = ABS(%x)
      %r: i32[200] = RESCALE(%a, i32[1]=1073741824, i8[1]=33, i32[1]=0, i32[1]=0) {scale32=true, rounding_mode=DOUBLE_ROUND}
      %y: i32[200] = ADD(%r, %x) output(%y))");
  test.source = {&format, {1, 2, 3}};
  const triage::Investigation found = investigated(with_pass<round_only_once>(), test);
  EXPECT_EQ(found.finding.name, "builtin-rescale-double-round");
  EXPECT_EQ(std::pair(found.finding.original_operators, found.finding.operators), std::pair(int64_t{3}, int64_t{1}));
  EXPECT_FALSE(found.test.source.is_imported());
}

}  // namespace
}  // namespace tosafuzz::test
