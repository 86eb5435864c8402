// The program as a user's script sees it: files, output and exit status.

#include <nlohmann/json.hpp>

#include "cli/arguments.h"
#include "cli/tests/program.h"
#include "formats/file.h"
#include "formats/npy.h"
#include "reports/benchmarks.h"
#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

using ::testing::StartsWith;

class Cli : public ::testing::Test {
 protected:
  Cli() {
    folder_.write("add.txt", "input %x: i32[2] %y: i32[2] = ADD(%x, i32[2]=[1,-2]) output(%y)");
    folder_.write("x.bin", std::string_view("\x05\0\0\0\x07\0\0\0", 8));
  }

  Finished run(const std::string& arguments) const { return run_in(folder_, arguments); }

  void expect_one_line(const std::string& arguments, int status, std::string_view text) const {
    const Finished finished = run(arguments);
    EXPECT_EQ(finished.status, status) << arguments << "\n" << finished.err;
    EXPECT_EQ(finished.out, "") << arguments;
    EXPECT_THAT(finished.err, ::testing::AllOf(StartsWith("tosafuzz: "), HasSubstr(text))) << arguments;
    EXPECT_EQ(std::ranges::count(finished.err, '\n'), 1) << arguments << "\n" << finished.err;
  }

  Bytes data_of(std::string_view file) const { return formats::parse_npy(formats::read_file(folder_ / file)).data; }

  TempFolder folder_;
};

TEST_F(Cli, ReduceWritesNothingWithoutAFailureAndNeverOverACase) {
  const Finished passing = run("reduce add.txt --out small");
  EXPECT_EQ(passing.status, 0);
  EXPECT_THAT(passing.out, HasSubstr("no failure to reduce"));
  EXPECT_FALSE(formats::path_exists(folder_ / "small"));
  ASSERT_EQ(run("gen --cases 1 --out cases").status, 0);
  expect_one_line("reduce add.txt --out cases/seed0-case000000", 2, "would be overwritten");
  expect_one_line("fuzz --known cases", 2, "finding.json");
}

TEST_F(Cli, TheGateComparesTwoStoredRuns) {
  const auto store = [&](std::string_view file, std::string name, double seconds) {
    const reports::Timing timing{std::move(name), std::vector<double>(15, seconds)};
    folder_.write(file, bench_json(reports::BenchRun{.started = "2026-01-02T03:04:05Z", .timings = {timing}}).dump());
  };
  store("before/bench.json", "kernels/add", 1.0);
  store("after.json", "kernels/add", 1.2);
  store("other.json", "kernels/sub", 1.0);
  const Finished slower = run("bench --stored after.json --baseline before --json");
  EXPECT_EQ(slower.status, 1);
  EXPECT_EQ(slower.json()["gate"]["slower"][0]["name"], "kernels/add");
  EXPECT_EQ(run("bench --stored before --baseline after.json").status, 0);
  EXPECT_EQ(run("bench --stored other.json --baseline before").status, 2);
}

TEST_F(Cli, ASettingsFileFillsInWhatTheCommandLineLeavesOut) {
  folder_.write("night.json",
                R"({"target": ["oracle", "builtin"], "seed": 5, "time": "8h", "out": "o", "invalid": false,
                                  "extensions": ["int16", "int4"], "shard": "2/2", "junit": "j.xml"})");
  const nlohmann::json summary = run("fuzz --config night.json --cases 8 --seed 6 --json").json();
  EXPECT_EQ(summary["targets"], nlohmann::json::array({"oracle", "builtin"}));
  EXPECT_EQ(summary["digest"],
            run("fuzz --target oracle --target builtin --cases 8 --seed 6 --extensions int16,int4 --shard 0/2 --json")
                .json()["digest"]);
  EXPECT_EQ(summary["cases"], 4);
  EXPECT_EQ(read_text(folder_ / "j.xml"), read_text(folder_ / "o/junit.xml"));
  EXPECT_EQ(run("fuzz --out o --resume --cases 20 --json").json()["cases"], 10);
  expect_one_line("fuzz --out o --resume --seed 7", 2, "--seed was 6 and is now 7");

  const Finished merged = run("report o --out all");
  EXPECT_EQ(merged.status, 2);
  EXPECT_THAT(merged.out, HasSubstr("shard 1/2 of seed 6 is missing"));
  for (const auto& [text, complaint] : {std::pair(R"({"sead": 1})", "night.json: 'sead' is not a setting"),
                                        {R"({"from": "onnx"})", "onnx"},
                                        {R"({"seed": [1, 2]})", "--seed"},
                                        {R"({"cases": 1, "time": 1})", "not both"},
                                        {R"({"shard": "5/4"})", "from 0 to 4"},
                                        {R"({"max-disk": "1X"})", "a size such as"}}) {
    folder_.write("night.json", text);
    expect_one_line("fuzz --config night.json", 2, complaint);
  }
}

TEST_F(Cli, ReplayWritesJunitAndComparesTwoTargets) {
  ASSERT_EQ(run("gen --cases 3 --ops abs --out cases").status, 0);
  std::filesystem::permissions(folder_.write("dies", "#!/bin/sh\nexit 1\n"), std::filesystem::perms::owner_all);
  EXPECT_EQ(run("replay cases --target command:path=./dies --junit j.xml --markdown s.md").status, 1);
  EXPECT_THAT(read_text(folder_ / "j.xml"), HasSubstr(R"(tests="3" failures="3" errors="0")"));
  EXPECT_THAT(read_text(folder_ / "s.md"), HasSubstr("0 agreed, 3 failed"));
  const Finished worse = run("replay cases --target oracle --against command:path=./dies");
  EXPECT_EQ(worse.status, 1);
  EXPECT_THAT(worse.out, HasSubstr("broke: cases/seed0-case000001: internal_error"));
  const Finished better = run("replay cases --target command:path=./dies --against oracle --json");
  EXPECT_EQ(better.status, 0);
  EXPECT_EQ(better.json()["fixed"].size(), 3);
  folder_.write("dies", "#!/bin/sh\nexit 127\n");
  std::filesystem::permissions(folder_ / "dies", std::filesystem::perms::owner_all);
  expect_one_line("replay cases --target command:path=./dies --against oracle", 2, "status 127");
}

TEST_F(Cli, ReportKeepsTwoProgramsApartAndACorpusNeedsNoVersion) {
  for (const std::string name : {"a", "b"}) {
    std::filesystem::permissions(folder_.write(name, "#!/bin/sh\nexit 1\n"), std::filesystem::perms::owner_all);
    folder_.write(name + ".json", R"({"operators": ["ABS"]})");
    ASSERT_EQ(
        run(fmt::format("fuzz --target command:path=./{0} --cases 1 --fail-on certain --out runs/{0}", name)).status,
        1);
  }
  const nlohmann::json merged = run("report runs --out all --json").json();
  EXPECT_EQ(merged["cases"], 2);
  EXPECT_EQ(merged["fail_on"], "certain");
  folder_.write("a.json", R"({"operators": ["CLZ"]})");
  expect_one_line("fuzz --out runs/a --resume", 2, "what a target supports");

  nlohmann::json finding = merged["findings"].at(0);
  finding["expected"] = true;
  folder_.write(fmt::format("all/findings/{}/finding.json", finding["name"].get<std::string>()), finding.dump());
  EXPECT_THAT(run("replay all --target command:path=./b").out, HasSubstr("1 failed as expected"));
}

TEST_F(Cli, ReportTakesBenchmarksAndCampaignsAndSurvivesABadHistory) {
  folder_.write("b/bench.json", bench_json(reports::BenchRun{.started = "2026-01-02T03:04:05Z"}).dump());
  ASSERT_EQ(run("fuzz --target oracle --cases 2 --out c").status, 0);
  EXPECT_THAT(read_text(folder_ / "c/index.html"), HasSubstr(R"("cases":2,)"));
  const auto added = [&](const std::string& paths) {
    const Finished finished = run("report --out site --history :memory: --json " + paths);
    EXPECT_EQ(finished.status, 0) << finished.err;
    return finished.json()["dashboard"]["added"].dump();
  };
  EXPECT_EQ(added("b"), R"({"benchmarks":1,"runs":0})");
  EXPECT_EQ(added("b/bench.json c"), R"({"benchmarks":0,"runs":1})");
  EXPECT_EQ(added("site"), R"({"benchmarks":0,"runs":0})");

  expect_one_line("report b --out c", 2, "would be overwritten");
  expect_one_line("report nowhere --out site", 2, "no summary.json or bench.json");
  expect_one_line("report c --out other --history add.txt", 2, "add.txt: cannot keep the history there");
  EXPECT_THAT(read_text(folder_ / "other/index.html"), HasSubstr(R"("cases":2,)"));
  folder_.write("b/old/bench.json", R"({"format": 7})");
  const Finished partly = run("report b c --out site");
  EXPECT_EQ(partly.status, 2);
  EXPECT_THAT(partly.err, HasSubstr("old/bench.json: it has format 7"));
}

TEST_F(Cli, ConvertWritesEachVersionOrSaysWhyNot) {
  for (const std::string version : {"0.80", "0.90", "1.0", "1.1"}) {
    ASSERT_EQ(run("convert add.txt -o a.tosa --to " + version).status, 0);
    EXPECT_EQ(run("show a.tosa --json").json()["layout"], version);
    EXPECT_EQ(run("run a.tosa --input x.bin").out, "valid\noutput 0 y: int32[2] 6 5\n");
  }
  folder_.write("sin.txt", "input %x: fp32[2] %y: fp32[2] = SIN(%x) output(%y)");
  expect_one_line("convert sin.txt -o b.tosa --to 0.80", 5, "SIN %y has no exact form");
  EXPECT_FALSE(formats::path_exists(folder_ / "b.tosa"));
  expect_one_line("run a.tosa --layout 0.1", 2, "unknown layout '0.1'");
}

TEST_F(Cli, AnOpenBatchSizeComesFromTheInput) {
  folder_.write("open.txt", "input %x: i32[-1,1] %y: i32[-1,2] = ADD(%x, i32[1,2]=[1,-2]) output(%y)");
  ASSERT_EQ(run("convert open.txt -o open.tosa").status, 0);
  EXPECT_EQ(run("run open.tosa --input x.bin").out, "valid\noutput 0 y: int32[2,2] 6 3 8 5\n");
  EXPECT_THAT(run("run open.tosa").out, HasSubstr("int32[1,2]"));
}

TEST_F(Cli, NegativeTestsAreInvalidAndReplayAsExpected) {
  ASSERT_EQ(run("gen --invalid --cases 70 --out bad").status, 0);
  for (const auto& folder : folders_in(folder_ / "bad")) EXPECT_EQ(run("run " + folder.string()).status, 3) << folder;
  EXPECT_EQ(run("replay bad").status, 0);
  EXPECT_EQ(run("fuzz --invalid --cases 70 --json").json()["compared"], 70);
}

TEST_F(Cli, ConformCountsEachRow) {
  const nlohmann::json matrix = run("conform --ops add,intdiv --cases 3 --json").json();
  ASSERT_EQ(matrix["rows"].size(), 2);
  EXPECT_EQ(matrix["rows"][0]["operator"], "ADD");
  EXPECT_EQ(matrix["rows"][0]["passed"], 3);
  EXPECT_EQ(matrix["rows"][1]["refused"], 3);
  EXPECT_EQ(run("conform --profile fp --target oracle --cases 1 --json").json()["passed"], 253);
}

TEST_F(Cli, RunCompileAndSimGiveTheSameFile) {
  const Finished ran = run("run --input x.bin add.txt --out a");
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.out, "valid\noutput 0 y: int32[2] 6 5\n");
  EXPECT_THAT(data_of("a/output0.npy"), ElementsAre(6, 0, 0, 0, 5, 0, 0, 0));

  EXPECT_EQ(run("compile add.txt --npu ethos-u65-512 -o m.tflite --json").json()["npu_operations"], 1);
  const Finished simulated = run("sim m.tflite --input x.bin --out b --trace");
  EXPECT_EQ(simulated.status, 0);
  EXPECT_THAT(simulated.out, HasSubstr("ELEMENTWISE ADD: ifm int32[1,1,2] zp=0 at 1:0x0; ifm2"));
  EXPECT_EQ(read_text(folder_ / "b/output0.npy"), read_text(folder_ / "a/output0.npy"));
  EXPECT_THAT(run("show m.tflite").out,
              ::testing::AllOf(StartsWith("# ethos-u65-512\n"), HasSubstr("PARALLEL_MODE 1")));
}

TEST_F(Cli, CheckSaysWhichOutputsDifferAndWhere) {
  EXPECT_EQ(run("check add.txt").out,
            "builtin, built for ethos-u55-128\nagreed after the simulator\n  output 0 y i32[2]: equal\n");
  const auto two_outputs = [&](const char* name, int last) {
    folder_.write(
        name,
        fmt::format("input %x: i32[2] %a: i32[2] = ADD(%x, %x) %b: i32[2] = SUB(%x, i32[2]=[1,{}]) output(%a, %b)",
                    last));
  };
  two_outputs("right.txt", 3);
  two_outputs("other.txt", 4);
  ASSERT_EQ(run("compile other.txt -o m.tflite").status, 0);
  const Finished finished = run("check right.txt --compiled m.tflite --input x.bin --out o");
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.out, HasSubstr("  certain\n  operator: SUB %b\n"));
  EXPECT_THAT(finished.out,
              HasSubstr("ELEMENTWISE SUB\n  output 0 a i32[2]: equal\n  output 1 b i32[2]: differs in 1 of 2 "
                        "elements; at [1] it is 3, expected 4\n"));
  EXPECT_THAT(data_of("o/output1.npy"), ElementsAre(4, 0, 0, 0, 3, 0, 0, 0));
  EXPECT_THAT(data_of("o/oracle1.npy"), ElementsAre(4, 0, 0, 0, 4, 0, 0, 0));
  const nlohmann::json json = run("check right.txt --compiled m.tflite --input x.bin --json").json();
  EXPECT_EQ(json["kind"], "wrong_result");
  EXPECT_EQ(json["outputs"][1]["first"].dump(), R"({"actual":3,"at":[1],"expected":4})");
}

TEST_F(Cli, AHazardFailsARunThatHasTheRightValues) {
  folder_.write("table.txt", "input %x: i8[4] %y: i8[4] = TABLE(%x, i8[256]=3) output(%y)");
  ASSERT_EQ(run("compile table.txt -o m.tflite").status, 0);
  std::string model = read_text(folder_ / "m.tflite");
  model[model.find(std::string_view("\x11\0\0\0", 4), model.find("COP1")) + 2] = 1;  // DMA_WAIT 1.
  folder_.write("m.tflite", model);
  for (const std::string command : {"sim m.tflite", "check table.txt --compiled m.tflite"}) {
    const Finished finished = run(command);
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.out, ::testing::AllOf(HasSubstr("a DMA_WAIT is missing"), HasSubstr("probable")));
    EXPECT_EQ(run(command + " --json").json()["hazards"][0]["rule"], "dma-wait");
    EXPECT_EQ(run(command + " --fail-on certain").status, 0);
  }
}

TEST_F(Cli, AbsentInputsComeFromTheSeed) {
  EXPECT_EQ(run("run add.txt --seed 3").out, run("run add.txt --seed 3").out);
  EXPECT_NE(run("run add.txt --seed 3").out, run("run add.txt --seed 4").out);
}

TEST_F(Cli, EachVerdictHasItsExitStatus) {
  folder_.write("invalid.txt", "%y: i32[2] = ABS(i32[1]=0) output(%y)");
  folder_.write("unpredictable.txt", "%y: i32[] = INTDIV(i32[]=1, i32[]=0) output(%y)");
  folder_.write("custom.txt", "%y: i8[] = CUSTOM() output(%y)");
  const Finished invalid = run("run invalid.txt");
  EXPECT_EQ(invalid.status, 3);
  EXPECT_EQ(invalid.out, "invalid: ABS %y: the result has shape [2], but the operands give [1] [output-shape]\n");
  const Finished unpredictable = run("run unpredictable.txt --json");
  EXPECT_EQ(unpredictable.status, 4);
  EXPECT_EQ(unpredictable.json()["verdict"], "unpredictable");
  expect_one_line("run custom.txt", 5, "CUSTOM");
  expect_one_line("check invalid.txt", 3, "[output-shape]");
  expect_one_line("check unpredictable.txt", 4, "INTDIV");
  expect_one_line("compile invalid.txt -o m.tflite", 3, "[output-shape]");
  expect_one_line("compile unpredictable.txt -o m.tflite", 5, "cannot compile INTDIV %y");
  EXPECT_FALSE(formats::path_exists(folder_ / "m.tflite"));
}

TEST_F(Cli, GeneratedCasesRunReplayAndShow) {
  ASSERT_EQ(run("gen --cases 3 --seed 5 --ops add,SUB --out cases").status, 0);
  const std::string first = "cases/seed5-case000000";
  EXPECT_GE(run("run --json " + first).json()["compared"], 1);
  const Finished replayed = run("replay cases --json");
  EXPECT_EQ(replayed.status, 0);
  EXPECT_EQ(replayed.json()["compared"], 3);

  // What `show` prints is a model too.
  folder_.write("shown.txt", run("show " + first).out);
  EXPECT_EQ(run("show shown.txt").out, read_text(folder_ / "shown.txt"));

  std::string expected = read_text(folder_ / first / "expected_0.npy");
  expected.back() ^= 1;
  folder_.write(first + "/expected_0.npy", expected);
  const Finished mismatch = run("run " + first);
  EXPECT_EQ(mismatch.status, 1);
  EXPECT_THAT(mismatch.out, HasSubstr("mismatch: output 0 differs in 1 of"));
  EXPECT_EQ(run("replay cases --target oracle").status, 1);
}

TEST_F(Cli, FuzzWritesItsSummaryAndNoProgressToAFile) {
  const Finished finished =
      run("fuzz --cases 40 --seed 18446744073709551615 --jobs 2 --target builtin --target oracle --out 'a b' --json");
  EXPECT_EQ(finished.status, 0);
  EXPECT_EQ(finished.err, "");
  EXPECT_EQ(finished.out, read_text(folder_ / "a b/summary.json"));
  const nlohmann::json summary = finished.json();
  EXPECT_EQ(summary["format"], 1);
  EXPECT_EQ(summary["seed"], UINT64_MAX);
  EXPECT_EQ(summary["cases"], 40);
  EXPECT_EQ(summary["compared"], 40);
  EXPECT_EQ(summary["stages"]["oracle"]["cases"], 20);
  EXPECT_EQ(summary["skipped"], nlohmann::json::object());
  EXPECT_EQ(summary["findings"], nlohmann::json::array());
  EXPECT_THAT(run("fuzz --time 0.3s").out, HasSubstr("no findings"));
}

TEST_F(Cli, TwoSignalsInQuickSuccessionStillGiveASummary) {
  // The summary is first written once the handlers are in place.
  ASSERT_EQ(run("fuzz --time 1h --out o >log & until [ -s o/summary.json ]; do sleep 0.05; done; sleep 0.2; "
                "kill $!; sleep 0.001; kill $! 2>/dev/null; wait $!")
                .status,
            2);
  const auto summary = nlohmann::json::parse(read_text(folder_ / "o/summary.json"));
  EXPECT_EQ(summary["interrupted"], true);
  EXPECT_GT(summary["compared"], 0);
}

TEST_F(Cli, ExpectedFilesAreNeverIgnoredSilently) {
  ASSERT_EQ(run("run add.txt --input x.bin --out .").status, 0);
  std::filesystem::rename(folder_ / "output0.npy", folder_ / "expected_0.npy");
  folder_.write("desc.json", R"({"tosa_file": "add.txt", "ifm_name": [], "ifm_file": [], "ofm_name": ["y"]})");
  EXPECT_THAT(run("run .").out, HasSubstr("the expected files were not compared"));
  expect_one_line("replay .", 2, "expected outputs, but not all of its inputs");
  folder_.write("expected_1.npy", "");
  expect_one_line("run .", 2, "expected_1.npy: the graph has only 1 outputs");
}

TEST_F(Cli, ATruncatedEmptyOrForeignFileGivesOneLineAndStatusTwo) {
  ASSERT_EQ(run("gen --cases 1 --out cases").status, 0);
  ASSERT_EQ(run("compile add.txt -o m.tflite").status, 0);
  const std::string one = "cases/seed0-case000000/";
  const auto with_damage = [&](const std::string& file, const std::vector<std::string>& commands) {
    const std::string good = read_text(folder_ / file);
    for (const std::string& bad : {std::string(), good.substr(0, 9), good.substr(0, good.size() / 2),
                                   std::string("\x89PNG\r\n\x1a\n\0\0\0\rIHDR", 16), std::string("Dear all,\n")}) {
      folder_.write(file, bad);
      for (const std::string& command : commands) expect_one_line(command, 2, file);
    }
    folder_.write(file, good);
  };
  with_damage(one + "test.tosa", {"run " + one + "test.tosa", "show " + one, "compile -o z " + one, "replay cases"});
  with_damage(one + "desc.json", {"run " + one, "replay cases"});
  with_damage(one + "input_0.npy", {"run " + one});
  with_damage(one + "expected_0.npy", {"run " + one});
  with_damage("m.tflite", {"sim m.tflite", "show m.tflite", "check add.txt --compiled m.tflite"});
  with_damage("add.txt", {"run add.txt"});
  expect_one_line("run m.tflite", 2, "already compiled");
  expect_one_line("sim " + one + "test.tosa", 2,
                  "neither a compiled model (.tflite, .npz or .pte) nor a driver payload");
}

TEST_F(Cli, WrongUsageGivesOneLineAndStatusTwo) {
  expect_one_line("", 2, "a command is needed");
  expect_one_line("frobnicate", 2, "frobnicate");
  expect_one_line("run", 2, "MODEL is required");
  expect_one_line("run 'no\nsuch'", 2, "no\\x0asuch: cannot read");
  expect_one_line("run add.txt --input x.bin --input x.bin", 2, "the model has 1 inputs");
  expect_one_line("run add.txt --input add.txt", 2, "but int32[2] takes 8");
  expect_one_line("fuzz --cases -1", 2, "--cases needs a whole number");
  expect_one_line("fuzz --fail-on likely", 2, "--fail-on");
  expect_one_line("fuzz --jobs 0", 2, "--jobs");
  expect_one_line("fuzz --known nowhere", 2, "nowhere: no such file");
  expect_one_line("reduce add.txt", 2, "--out");
  expect_one_line("fuzz --cases 1 --time 1s", 2, "excludes");
  expect_one_line("fuzz --cases 1 --out x.bin", 2, "x.bin");
  expect_one_line("gen --cases 1 --out d --ops CONV9D", 2, "CONV9D");
  expect_one_line("replay .", 2, "no case");
  EXPECT_EQ(run("run --json").json()["verdict"], "bad_input");
  EXPECT_THAT(run("sim --help").out, HasSubstr("--region"));
}

TEST(Arguments, Durations) {
  EXPECT_EQ(cli::parse_duration("--time", "90").count(), 90);
  EXPECT_EQ(cli::parse_duration("--time", "1.5m").count(), 90);
  EXPECT_EQ(cli::parse_duration("--time", "1h30m").count(), 5400);
  for (const char* text : {"", "0", "m", "-1s", "10x", "1h30", "inf", "5ms"}) {
    EXPECT_FAILS(kBadInput, "--time", cli::parse_duration("--time", text));
  }
}

using CliData = WithData;

TEST_F(CliData, SimRunsARawPayloadOnItsRegions) {
  const TempFolder folder;
  std::filesystem::create_directory_symlink(data_folder() / "ethosu/arm_raw_conv_u55_128", folder / "raw");
  const std::string command = "sim raw/payload.bin --region 0=raw/region0.bin --region 1=raw/region1.bin --out o";
  EXPECT_EQ(run_in(folder, command).status, 2);
  ASSERT_EQ(run_in(folder, command + " --npu ethos-u55-128").status, 0);
  EXPECT_EQ(read_text(folder / "o/region1.bin").substr(1024, 128), read_text(folder / "raw/expected0.bin"));
  EXPECT_EQ(run_in(folder, "sim raw/payload.bin --region 0=raw/region0.bin --npu ethos-u55-128").status, 1);
}

TEST_F(CliData, ReplayCountsSkipsAndFailsIfItComparedNothing) {
  const TempFolder folder;
  std::filesystem::create_directory_symlink(data_folder() / "reported", folder / "reported");
  folder.write("custom.txt", "%y: i8[] = CUSTOM() output(%y)");
  const Finished all = run_in(folder, "replay reported custom.txt --json");
  EXPECT_EQ(all.status, 0);
  EXPECT_EQ(all.json()["skipped"]["evaluating a CUSTOM operator"], 1);
  EXPECT_EQ(run_in(folder, "replay custom.txt").status, 2);
}

}  // namespace
}  // namespace tosafuzz::test
