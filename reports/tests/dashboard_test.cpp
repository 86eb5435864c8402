#include "reports/dashboard.h"

#include "reports/fault_view.h"
#include "reports/page.h"
#include "reports/pictures.h"
#include "testing/testing.h"
#include "tosa/text.h"
#include "triage/bug_report.h"

namespace tosafuzz::test {
namespace {

using tosa::Tensor;

/// Zeros, but for the given elements.
Tensor zeros_but(const Shape& shape, const std::map<int64_t, int8_t>& others = {}) {
  Bytes bytes(element_count(shape));
  for (const auto& [index, value] : others) bytes.at(index) = value;
  return Tensor::from_storage({tosa::DType::kInt8, shape}, bytes);
}

results::Summary results_with(int findings) {
  results::Summary summary = results::parse_summary(read_text(source_folder() / "corpora/libfuzzer/summary/0"));
  summary.findings.resize(findings, triage::Finding(summary.findings.at(0)));
  for (int i = 1; i < findings; ++i) summary.findings[i].name += std::to_string(i);
  return summary;
}

nlohmann::json data_in(const std::filesystem::path& page) {
  const std::string text = read_text(page);
  const size_t first = text.find('>', text.find("id=\"data\"")) + 1;
  return nlohmann::json::parse(text.substr(first, text.find("</script>", first) - first));
}

TEST(Pictures, AMapShowsWhereAndHowFarValuesDiffer) {
  const Shape shape{1, 2, 3, 2};
  EXPECT_TRUE(reports::difference_picture(zeros_but(shape), zeros_but(shape)).is_null());
  nlohmann::json picture = reports::difference_picture(zeros_but(shape), zeros_but(shape, {{1, -1}, {11, -128}}));
  EXPECT_EQ(picture["cells"], ".1.........#");
  EXPECT_EQ(picture["columns"], 6);
  EXPECT_EQ(picture["largest"], "128");
  EXPECT_EQ(picture["axes"][1]["counts"].dump() + picture["axes"][2]["counts"].dump(), "[1,0,1][0,2]");
  EXPECT_EQ(picture["examples"][1].dump(), R"(["[0,1,2,1]","0","-128"])");
  EXPECT_EQ(reports::difference_picture(zeros_but({}), zeros_but({}, {{0, 5}}))["cells"], "#");
  EXPECT_EQ(reports::difference_picture(zeros_but({33}), zeros_but({33}, {{32, 1}}))["cells"],
            std::string(32, '.') + "1" + std::string(31, ' '));
}

TEST(Pictures, OneWrongElementOfMillionsStillShowsInASmallMap) {
  for (const Shape& shape : {Shape{3000017}, Shape{1, 1001, 999, 3}, Shape{1500000, 2}}) {
    nlohmann::json picture =
        reports::difference_picture(zeros_but(shape), zeros_but(shape, {{element_count(shape) - 1, 9}}));
    const std::string cells = picture["cells"];
    EXPECT_EQ(std::ranges::count(cells, '#'), 1);
    EXPECT_GE(cells.find('#'), cells.size() - picture["columns"].get<size_t>());
    EXPECT_LT(picture.dump().size(), reports::kMostMapRows * reports::kMostMapColumns + 1000);
  }
}

TEST(Pictures, ALargeGraphIsCutDownToWhatLeadsToTheSuspect) {
  std::string text = "input %t0: i32[2] ";
  for (int i = 1; i <= 1000; ++i) text += fmt::format("%t{0}: i32[2] = ADD(%t{1}, %t{1}) ", i, i - 1);
  nlohmann::json picture = reports::graph_picture(tosa::parse_graph(text + "output(%t1000)"),
                                                  {.suspects = {{"ADD", "t500"}}, .tensor = "t500"});
  const nlohmann::json& boxes = picture["boxes"];
  EXPECT_LE(boxes.size(), reports::kMostBoxes);
  EXPECT_EQ(picture["hidden"], 1000 - boxes.size());
  EXPECT_EQ(boxes.back().dump(),
            fmt::format(R"({{"from":[{}],"name":"t500","suspect":true,"title":"ADD","type":"i32[2]","wrong":true}})",
                        boxes.size() - 2));
  EXPECT_LT(picture.dump().size(), 10000);
}

TEST(Portrait, ShowsTheValuesThatAReportKeptOrSaysWhyNot) {
  const TempFolder folder;
  triage::TestCase test;
  test.graph = tosa::parse_graph("input %x: i8[3] %y: i8[3] = BITWISE_AND(%x, %x) output(%y)");
  test.inputs = test.expected = {zeros_but({3})};
  triage::Finding finding{.name = "a", .outcome = {.kind = triage::Kind::kWrongResult, .outputs = {{0, 7, 0}}}};
  save_report(folder.path(), finding, test);
  EXPECT_EQ(reports::fault_view_of(folder.path())["outputs"].at(0)["cells"], ".#.");
  EXPECT_EQ(reports::fault_view_of(folder.path(), std::vector<Bytes>{{1, 0, 0}})["outputs"].at(0)["cells"], "1..");

  finding.outcome = {.kind = triage::Kind::kCrash};
  std::filesystem::remove(folder / "actual_0.npy");
  save_report(folder.path(), finding, test);
  nlohmann::json view = reports::fault_view_of(folder.path());
  EXPECT_EQ(view["outputs"].size(), 0);
  EXPECT_EQ(view["graph"]["boxes"].size(), 2);

  std::filesystem::resize_file(folder / "input_0.npy", reports::kMostCaseBytes + 1);
  EXPECT_THAT(reports::fault_view_of(folder.path())["problem"].dump(), HasSubstr("more than 16 MiB"));
  folder.write("input_0.npy", "junk");
  view = reports::fault_view_of(folder.path());
  EXPECT_THAT(view["problem"].dump(), HasSubstr("input_0.npy"));
  EXPECT_EQ(view["facts"]["kind"], "crash");
  folder.write("finding.json", "[]");
  EXPECT_TRUE(reports::fault_view_of(folder.path()).contains("problem"));
}

TEST(Dashboard, NamesCannotEndTheirScript) {
  const TempFolder folder;
  results::Summary summary = results_with(1);
  summary.findings[0].stored.clear();
  summary.findings[0].outcome.detail = "</script><!-- {data} \xFF";
  const reports::FullRun run = reports::full_run(summary, folder.path());
  write_dashboard(folder.path(), &run);
  EXPECT_EQ(data_in(folder / "index.html")["faults"][0]["brief"]["detail"], "</script><!-- {data} \uFFFD");
  EXPECT_EQ(std::ranges::count(read_text(folder / "index.html"), '<'), std::ranges::count(reports::page_with(""), '<'));
}

TEST(Dashboard, AKnownFaultIsFixedOnlyIfNothingLikeItFailed) {
  const TempFolder folder;
  results::Summary summary = results_with(1);
  using enum results::KnownStatus;
  summary.known = {{"mlir-resize", kFixed}, {"gone", kFixed}, {"met", kFixed, 3}, {"refused", kNotChecked}};
  const reports::FullRun run = reports::full_run(summary, folder.path());
  write_dashboard(folder.path(), &run);
  EXPECT_EQ(data_in(folder / "index.html")["counts"].dump(), R"({"fixed":1,"known":2,"new":1})");
  folder.write("known.json", R"({"format": 1, "faults": {"gone": 3}})");
  EXPECT_FAILS(kBadInput, "known.json", reports::full_run(summary, folder.path()));
}

TEST(Dashboard, StaysSmallWithThousandsOfFindings) {
  const TempFolder folder;
  results::Summary summary = results_with(5000);
  for (triage::Finding& finding : summary.findings) {
    finding.stored = nlohmann::json{{"detail", std::string(5000, 'x')}}.dump();
  }
  const reports::FullRun run = reports::full_run(summary, folder.path());
  EXPECT_EQ(run.views.size(), reports::kMostFaultViews);
  write_dashboard(folder.path(), &run);
  EXPECT_LT(std::filesystem::file_size(folder / "index.html"), 2 << 20);
  nlohmann::json data = data_in(folder / "index.html");
  EXPECT_EQ(data["faults"].size(), reports::kMostFaultsListed);
  EXPECT_EQ(data["counts"]["new"], 5000);
}

}  // namespace
}  // namespace tosafuzz::test
