// Input that is too large, saved in an unusual way, or named to do harm, as the program meets it.

#include <fmt/format.h>

#include <set>

#include "cli/tests/program.h"
#include "formats/limits.h"
#include "formats/npy.h"

namespace tosafuzz::test {
namespace {

namespace fs = std::filesystem;

class HardInput : public ::testing::Test {
 protected:
  HardInput() {
    folder_.write("add.txt",
                  "input %x: i32[2] %a: i32[2] = ADD(%x, %x) %y: i32[2] = ADD(%a, i32[2]=[1,-2]) output(%y)");
  }

  Finished run(const std::string& arguments, const std::string& before = {}) const {
    return run_in(folder_, arguments, before);
  }

  /// Each file and folder outside `out`, with the time of its last change.
  std::map<fs::path, fs::file_time_type> all_but_out() const {
    std::map<fs::path, fs::file_time_type> entries;
    for (fs::recursive_directory_iterator next(folder_.path()), end; next != end; ++next) {
      const fs::path name = next->path().filename();
      if (name == "out") next.disable_recursion_pending();
      if (name != "out" && name != ".out" && name != ".err") entries[next->path()] = next->last_write_time();
    }
    return entries;
  }

  TempFolder folder_;
};

TEST_F(HardInput, EachLimitStopsWhatIsPastItAndSaysHowToRaiseIt) {
  folder_.write("loop.txt", R"(%y: i32[] = WHILE_LOOP(i32[]=0) {
    cond_graph={input %i: i32[] %c: bool[] = GREATER(i32[]=50, %i) output(%c)},
    body_graph={input %i: i32[] %j: i32[] = ADD(%i, i32[]=1) output(%j)}} output(%y))");
  folder_.write("dot.txt", "input %x: i8[1,8,8] %y: i32[1,8,8] = MATMUL(%x, %x, i8[1]=0, i8[1]=0) output(%y)");
  folder_.write("c/desc.json", R"({"tosa_file": "../add.txt", "ifm_name": [], "ifm_file": [], "ofm_name": ["y"]})");
  ASSERT_EQ(run("compile add.txt -o m.tflite").status, 0);
  // The .tosa file holds the name once.
  const std::string operand = "%" + std::string(3000, 'n');
  folder_.write("shared.txt", fmt::format("input {}: i8[1] %y: i8[20] = CONCAT({}) {{axis=0}} output(%y)", operand,
                                          fmt::join(std::vector(20, operand), ",")));
  ASSERT_EQ(run("convert shared.txt -o shared.tosa").status, 0);
  folder_.write("x.bin", std::string(8, 1));
  fs::copy(source_folder() / "corpora/libfuzzer/network/20", folder_ / "network.tflite");

  struct Row {
    std::string limit;
    std::string command;
    int status;
    std::string before;
  };
  std::set<std::string> tried;
  for (const auto& [limit, command, status, before] : std::vector<Row>{
           {"file=50", "run add.txt", 2},
           {"pipe=50", "run /dev/stdin", 2, "cat add.txt |"},
           {"unfolding=1", "run shared.tosa", 2},
           {"operators=1", "run add.txt", 2},
           {"nesting=1", "run c", 2},
           {"tensor=7", "run add.txt", 5},
           {"memory=20", "run add.txt", 5},
           {"positions=1", "run network.tflite", 5},
           {"region=8", "sim m.tflite --input x.bin", 5},
           {"npu-elements=1", "sim m.tflite --input x.bin", 5},
           {"steps=511", "run dot.txt", 5},
           {"loop-trips=40", "run loop.txt", 5},
           {"loop-work=40", "run loop.txt", 5},
           {"commands=5", "sim m.tflite --input x.bin", 5},
       }) {
    SCOPED_TRACE(limit);
    const std::string name = limit.substr(0, limit.find('='));
    tried.insert(name);
    const Finished refused = run(command, fmt::format("{} TOSAFUZZ_LIMITS={}", before, limit));
    EXPECT_EQ(refused.status, status);
    EXPECT_THAT(refused.err, HasSubstr(fmt::format("raise it with --limit {}=N", name)));
    const Finished raised =
        run(fmt::format("{} --limit {}=1K", command, name), fmt::format("{} TOSAFUZZ_LIMITS={}", before, limit));
    EXPECT_EQ(raised.status, 0) << raised.err;
  }
  EXPECT_EQ(std::ssize(tried), std::ranges::count(formats::current_limits(), '='));
}

TEST_F(HardInput, WhatDeclaresTooMuchIsRefusedBeforeItIsAllocated) {
  const auto five_gigabytes = [](std::string_view each) {
    std::string text;
    for (int i = 0; i < 5; ++i) text += fmt::format(fmt::runtime(each), i);
    return text + "output(%v0, %v1, %v2, %v3, %v4)";
  };
  folder_.write("input.txt", "input %x: i8[2000000000] output(%x)");
  folder_.write("constant.txt", "output(i8[2000000000]=1)");
  folder_.write("result.txt", "%y: i8[2000000000] = TILE(i8[1]=1, shape[1]=2000000000) output(%y)");
  folder_.write("inputs.txt", five_gigabytes("input %v{}: i8[1000000000] "));
  folder_.write("constants.txt", five_gigabytes("const %v{}: i8[1000000000] = 1 "));
  folder_.write("results.txt", five_gigabytes("%v{}: i8[1000000000] = TILE(i8[1]=1, shape[1]=1000000000) "));
  ASSERT_EQ(run("convert inputs.txt -o inputs.tosa").status, 0);
  fs::resize_file(folder_.write("sparse.tosa", ""), uint64_t{3} << 30);
  formats::write_file(folder_ / "x.npy", formats::write_npy({'i', 4}, {1 << 30}, Bytes(8)));

  for (const auto& [command, complaint] : {std::pair("run input.txt", "--limit tensor="),
                                           {"run constant.txt", "--limit tensor="},
                                           {"run result.txt", "--limit tensor="},
                                           {"check result.txt", "--limit tensor="},
                                           {"run inputs.txt", "--limit memory="},
                                           {"check inputs.tosa", "--limit memory="},
                                           {"run constants.txt", "--limit memory="},
                                           {"run results.txt", "--limit memory="},
                                           {"reduce results.txt --out out", "--limit memory="},
                                           {"run sparse.tosa", "--limit file="},
                                           {"sim sparse.tosa", "--limit file="},
                                           {"run add.txt --input x.npy", "cut short"}}) {
    const Finished finished = run(command);
    EXPECT_THAT(finished.err, HasSubstr(complaint)) << command;
    EXPECT_LT(finished.peak_bytes, 500'000'000) << command;
  }
}

TEST_F(HardInput, ACaseIsReadAsPeopleSaveItAndNeverWritten) {
  const std::string name = "mes cas/d\u00E9j\u00E0 vu";
  folder_.write(name + "/mod\u00E8le 1.txt",
                "input %x: i8[2,3]\r\n%y: i8[2,3] = REVERSE(%x) {axis=1}\r\noutput(%y)\r\n");
  folder_.write(name + "/desc.json",
                "\xEF\xBB\xBF{\r\n\"tosa_file\": \"mod\u00E8le 1.txt\",\r\n\"ifm_name\": [\"x\"],\r\n"
                "\"ifm_file\": [\"entr\\u00e9e 0.npy\"],\r\n\"ofm_name\": [\"y\"]\r\n}\r\n");
  // [[1, 2, 3], [4, 5, -6]] in version 2, as big-endian int32 in Fortran order.
  const std::string_view header = "{'descr': '>i4', 'fortran_order': True, 'shape': (2, 3), }\n";
  Bytes input{0x93, 'N', 'U', 'M', 'P', 'Y', 2, 0};
  append_le(input, header.size(), 4);
  input.insert(input.end(), header.begin(), header.end());
  for (const int32_t value : {1, 4, 2, 5, 3, -6}) append_le(input, std::byteswap(value), 4);
  formats::write_file(folder_ / name / "entr\u00E9e 0.npy", input);
  formats::write_file(folder_ / name / "expected_0.npy",
                      formats::write_npy({'i', 1}, {2, 3}, Bytes{3, 2, 1, 250, 5, 4}));
  // Root could write there all the same, so the times are compared too.
  fs::permissions(folder_ / name, fs::perms::owner_read | fs::perms::owner_exec);
  const auto before = all_but_out();

  EXPECT_THAT(run(fmt::format("run '{}' --out 'out/r\u00E9sultat 1'", name)).out,
              HasSubstr("int8[2,3] 3 2 1 -6 5 4\n1 of 1 outputs have an expected file, and equal it"));
  EXPECT_EQ(read_text(folder_ / "out/r\u00E9sultat 1/output0.npy"), read_text(folder_ / name / "expected_0.npy"));
  EXPECT_EQ(run("replay 'mes cas' --target oracle --json").json()["compared"], 1);
  EXPECT_EQ(run(fmt::format("check '{}' --target oracle", name)).status, 0);
  EXPECT_EQ(all_but_out(), before);
  fs::permissions(folder_ / name, fs::perms::owner_all);
}

TEST_F(HardInput, AWrongShapeOrTypeNamesTheFileAndBothSides) {
  folder_.write("float.txt", "input %x: fp32[2] output(%x)");
  ASSERT_EQ(run("compile add.txt -o m.tflite").status, 0);
  formats::write_file(folder_ / "three.npy", formats::write_npy({'i', 4}, {3}, Bytes(12)));
  formats::write_file(folder_ / "double.npy", formats::write_npy({'f', 8}, {2}, Bytes(16)));
  for (const std::string command : {"run add.txt", "check add.txt", "sim m.tflite"}) {
    EXPECT_THAT(run(command + " --input three.npy").err, HasSubstr("three.npy: holds int32[3], but int32[2] is"));
    EXPECT_THAT(run(command + " --input double.npy").err, HasSubstr("double.npy: holds float64[2], but int32[2] is"));
  }
  EXPECT_THAT(run("run float.txt --input three.npy").err, HasSubstr("three.npy: holds int32, but fp32 is"));
}

TEST_F(HardInput, NoNameInACaseLeadsOutOfTheOutputFolder) {
  const std::string absolute = folder_ / "absolute";
  folder_.write("c/test.txt", fmt::format(R"(input %"../../in": i32[2] %"../../up": i32[2] = ADD(%"../../in", i32[1]=1)
      %"{0}": i32[2] = SUB(%"../../up", i32[1]=2) output(%"../../up", %"{0}"))",
                                          absolute));
  const std::vector<std::string> outputs{"../../up", absolute};
  const nlohmann::json description{{"tosa_file", "test.txt"},
                                   {"ifm_name", {"../../in"}},
                                   {"ifm_file", {"../x.npy"}},
                                   {"ofm_name", outputs},
                                   {"ofm_file", outputs}};
  folder_.write("c/desc.json", description.dump());
  formats::write_file(folder_ / "x.npy", formats::write_npy({'i', 4}, {2}, Bytes(8, 1)));
  // A finding is named after what its target says.
  fs::permissions(folder_.write("dies", "#!/bin/sh\necho 'error: ../../../said' >&2\nexit 1\n"), fs::perms::owner_all);
  formats::make_folder(folder_ / "out/tmp");
  const auto before = all_but_out();

  const std::string temporary = "TMPDIR=\"$PWD/out/tmp\"";
  EXPECT_EQ(run("run c --out out/run", temporary).status, 0);
  EXPECT_EQ(run("check c --out out/check", temporary).status, 0);
  EXPECT_EQ(run("compile c -o out/m.tflite", temporary).status, 0);
  EXPECT_EQ(run("sim out/m.tflite --out out/sim", temporary).status, 0);
  EXPECT_EQ(run("reduce c --target command:path=./dies --out out/reduce", temporary).status, 1);
  EXPECT_TRUE(formats::path_exists(folder_ / "out/reduce/desc.json"));
  EXPECT_EQ(all_but_out(), before);
}

}  // namespace
}  // namespace tosafuzz::test
