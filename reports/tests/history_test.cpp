#include "reports/history.h"

#include "reports/dashboard.h"
#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

using reports::Evidence;
using reports::History;

reports::FullRun run_on(int day, const std::string& program, std::vector<reports::Sighting> sightings = {}) {
  const std::string name = fmt::format("{} {}", program, day);
  reports::FullRun full{{.fingerprint = name,
                         .campaigns = name,
                         .ended = fmt::format("2026-01-{:02}T00:00:00Z", day),
                         .cases = 10,
                         .programs = {program},
                         .details = nlohmann::json::object(),
                         .coverage = nlohmann::json::object(),
                         .sightings = std::move(sightings)}};
  for (const reports::Sighting& each : full.run.sightings) {
    full.briefs[each.fault] = {{"target", program + ":npu=any"}};
    full.views[each.fault] = {{"day", day}};
  }
  return full;
}

class Nights : public ::testing::Test {
 protected:
  bool add(const reports::FullRun& run) const { return write_dashboard(folder_.path(), &run, {}, file_).runs == 1; }

  std::string labels() const {
    const nlohmann::json data = dashboard_data(History(file_), nullptr);
    std::string text;
    for (const nlohmann::json& fault : data["faults"]) {
      text += fmt::format("{}:{}{} ", fault["name"].get<std::string>(), fault["label"].get<std::string>(),
                          fault["is_back"].get<bool>() ? ",back" : "");
    }
    return text;
  }

  void edit(reports::Database::Sql statement) const { reports::Database(file_, {}).run(statement); }

  void expect_refused_unharmed(std::string_view why) const {
    const std::string before = read_text(file_);
    EXPECT_FAILS(kBadInput, why, add(run_on(9, "vela", {{"late", Evidence::kFound, 1}})));
    EXPECT_TRUE(read_text(file_) == before) << why;
  }

  TempFolder folder_;
  std::filesystem::path file_ = folder_ / "history.db";
};

TEST_F(Nights, OnlyAReplayThatAgreesMakesAFaultFixed) {
  add(run_on(1, "vela", {{"a", Evidence::kFound, 2}, {"b", Evidence::kFound, 1}, {"old", Evidence::kFails}}));
  EXPECT_EQ(labels(), "a:new b:new old:known ");
  add(run_on(2, "mlir"));
  EXPECT_EQ(labels(), "a:new b:new old:known ") << "another program's run says nothing of them";
  add(run_on(3, "vela", {{"b", Evidence::kNotChecked}}));
  EXPECT_EQ(labels(), "a:known b:known old:known ") << "not to be met is not to be fixed";
  add(run_on(4, "vela", {{"a", Evidence::kPasses}, {"b", Evidence::kFound, 1}}));
  add(run_on(5, "vela", {{"a", Evidence::kNotChecked}}));
  EXPECT_EQ(labels(), "b:known old:known a:fixed ");
  EXPECT_EQ(History(file_).view("a")["day"], 1) << "it is shown as it failed";
  add(run_on(6, "vela", {{"a", Evidence::kFails}}));
  EXPECT_EQ(labels(), "a:new,back b:known old:known ");
}

TEST_F(Nights, RunsCountInTheOrderInWhichTheyEnded) {
  add(run_on(5, "vela", {{"a", Evidence::kFound, 1}}));
  add(run_on(2, "vela", {{"a", Evidence::kFound, 1}}));
  add(run_on(3, "vela", {{"a", Evidence::kPasses}}));
  EXPECT_EQ(labels(), "a:new,back ");
  EXPECT_EQ(History(file_).view("a")["day"], 5);
}

TEST_F(Nights, TheSameRunAddsNothingAndAFinishedOneReplacesItsBeginning) {
  reports::FullRun part = run_on(1, "vela", {{"a", Evidence::kFound, 1}});
  reports::FullRun whole = part;
  part.run.is_complete = false;
  whole.run.fingerprint = "whole";
  whole.run.cases = 20;
  EXPECT_TRUE(add(part));
  EXPECT_TRUE(add(whole));
  const std::string before = read_text(file_);
  EXPECT_FALSE(add(whole));
  EXPECT_FALSE(add(part));
  EXPECT_TRUE(read_text(file_) == before);
  EXPECT_EQ(labels(), "a:new ");
  EXPECT_EQ(History(file_).runs().size(), 1);
}

TEST_F(Nights, KeepsEachBenchmarkRunOnceAndGivesTheLatest) {
  History history(file_);
  for (const char* day : {"3", "1", "2"}) {
    const reports::BenchRun bench{.started = fmt::format("2026-01-0{}T00:00:00Z", day), .timings = {{day, {1}}}};
    EXPECT_TRUE(history.add(bench));
    EXPECT_FALSE(history.add(bench));
  }
  const std::vector<reports::BenchRun> latest = history.benches(2);
  ASSERT_EQ(latest.size(), 2);
  EXPECT_EQ(latest[0].timings.at(0).name + latest[1].timings.at(0).name, "23");
}

TEST_F(Nights, NamesStayText) {
  const std::string name = "x'); DROP TABLE runs; -- ?1";
  add(run_on(1, "\"';", {{name, Evidence::kFound, 1}}));
  EXPECT_EQ(labels(), name + ":new ");
}

TEST_F(Nights, AReportThatCannotWriteItsPageAddsNothing) {
  add(run_on(1, "vela"));
  std::filesystem::remove(folder_ / "index.html");
  folder_.write("index.html/in-the-way", "");
  expect_refused_unharmed("index.html");
}

TEST_F(Nights, RefusesWhatIsNotItsOwn) {
  for (const std::string& text : {std::string("x"), std::string(5000, 'x')}) {
    folder_.write("history.db", text);
    expect_refused_unharmed("not an SQLite database");
  }
  folder_.write("history.db", "");
  edit("CREATE TABLE runs (distance)");
  expect_refused_unharmed("another program's database");
  EXPECT_FAILS(kBadInput, "not a file", History(folder_.path()));

  folder_.write("history.db", "");
  add(run_on(1, "vela"));
  edit("PRAGMA user_version = 3");
  expect_refused_unharmed("it has format 3, but this release reads only up to 2");
}

TEST_F(Nights, RefusesADamagedFile) {
  add(run_on(1, "vela", {{"a", Evidence::kFound, 1}}));
  const std::string sound = read_text(file_);
  for (const std::string& damaged :
       {sound.substr(0, sound.size() / 2), std::string(sound).replace(4096, 64, 64, '\xFF')}) {
    folder_.write("history.db", damaged);
    expect_refused_unharmed("damaged");
  }
  for (const auto statement : std::to_array<reports::Database::Sql>(
           {"DROP TABLE faults", "UPDATE runs SET details = '[1]'", "UPDATE runs SET programs = '[1]'",
            "UPDATE faults SET portrait = '{'", "UPDATE sightings SET evidence = 'hearsay'"})) {
    folder_.write("history.db", sound);
    edit(statement);
    expect_refused_unharmed("damaged");
  }
}

TEST_F(Nights, WaitsForALockAndThenSaysSo) {
  add(run_on(1, "vela"));
  {
    const History other(file_);
    EXPECT_FAILS(kBadInput, "locked", History(file_, std::chrono::milliseconds(20)));
  }
  EXPECT_TRUE(add(run_on(2, "vela")));
}

}  // namespace
}  // namespace tosafuzz::test
