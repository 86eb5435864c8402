// The command target, on shell scripts.

#include "compiler/ethosu/compiler.h"
#include "generators/features.h"
#include "npu_sim/containers/tflite.h"
#include "targets/command/declaration.h"
#include "targets/target.h"
#include "testing/testing.h"
#include "tosa/text.h"

namespace tosafuzz::test {
namespace {

class Command : public ::testing::Test {
 protected:
  targets::TargetPtr target(std::string_view script, std::string_view keys = "") const {
    const std::filesystem::path file = folder_.write("my program.sh", fmt::format("#!/bin/sh\n{}\n", script));
    std::filesystem::permissions(file, std::filesystem::perms::owner_all);
    return targets::make_target(fmt::format("command:path={}{}", file.string(), keys));
  }

  std::vector<tosa::Tensor> run(const targets::TargetPtr& target) const {
    return value_or_throw(target->run({graph_, inputs_})).outputs;
  }

  TempFolder folder_;
  tosa::Graph graph_ = tosa::parse_graph("input %x: i8[2] %y: i8[2] = IDENTITY(%x) output(%y)");
  std::vector<tosa::Tensor> inputs_{tosa::Tensor::of({tosa::DType::kInt8, {2}}, Ints{3, -4})};
};

TEST_F(Command, GetsACaseWithoutItsAnswers) {
  EXPECT_EQ(run(target(R"(cd "$1" && [ -f test.tosa ] && [ ! -f expected_0.npy ] && cp input_0.npy output_0.npy)")),
            inputs_);
}

TEST_F(Command, ACompiledModelInPlaceOfOutputsIsSimulated) {
  const tosa::Graph other =
      tosa::parse_graph("input %x: i8[2] %y: i8[2] = CLAMP(%x) {min_val=-9, max_val=2} output(%y)");
  const auto model = value_or_throw(compiler::compile(other, npu_sim::npu_named("ethos-u65-256")));
  folder_.write("my program.sh.tflite", as_text(write_compiled_tflite(model)));
  const targets::TargetPtr compiler = target(R"(cp "$0.tflite" "$1/compiled.tflite")");
  const targets::Execution execution = value_or_throw(compiler->run({graph_, inputs_}));
  EXPECT_EQ(execution.stage, "simulator");
  EXPECT_THAT(execution.outputs.at(0).values(), ElementsAre(2, -4));
  EXPECT_FAILS(kInternal, "cannot be read", run(target(R"(echo junk >"$1/compiled.npz")")));
}

TEST_F(Command, EachEndingHasItsVerdict) {
  EXPECT_FAILS(kUnsupported, "no IDENTITY", run(target("echo no IDENTITY; exit 5")));
  EXPECT_FAILS(kInternal, "calls the graph invalid", run(target("exit 3")));
  EXPECT_FAILS(kInternal, "status 1: bad CASE/x", run(target(R"(echo first; echo "bad $1/x" >&2; exit 1)")));
  EXPECT_FAILS(kCrash, "SIGSEGV", run(target("kill -SEGV $$")));
  EXPECT_FAILS(kCrash, "status 134", run(target("exit 134")));
  EXPECT_FAILS(kTimeout, "1 s", run(target("exec sleep 100", ",timeout=1")));
  EXPECT_FAILS(kLostIo, "output_0.npy", run(target("true")));
  EXPECT_FAILS(kLostIo, "output_0.npy", run(target(R"(echo junk >"$1/output_0.npy")")));
  EXPECT_FAILS(kUnsupported, "not found", run(target("no-such-program")));
}

TEST_F(Command, OneThatStaysUpIsStartedOnceAndAgainAfterDying) {
  folder_.write("my program.json", R"({"stays_up": true})");
  const targets::TargetPtr served = target(R"(echo >>"$0.starts"; left=2
      while read -r folder; do
        [ $left -gt 0 ] || kill -ABRT $$
        left=$((left - 1)); cp "$folder/input_0.npy" "$folder/output_0.npy"; echo "1 more done"; echo 0
      done)");
  EXPECT_EQ(run(served), inputs_);
  EXPECT_EQ(run(served), inputs_);
  EXPECT_FAILS(kCrash, "SIGABRT", run(served));
  EXPECT_EQ(run(served), inputs_);
  EXPECT_EQ(read_text(folder_ / "my program.sh.starts"), "\n\n");
}

TEST_F(Command, OneThatStaysUpHasTheSameStatuses) {
  folder_.write("my program.json", R"({"stays_up": true})");
  EXPECT_FAILS(kUnsupported, "status 127", run(target("read -r folder; echo 127")));
  EXPECT_FAILS(kCrash, "status 139", run(target("read -r folder; echo 139")));
  EXPECT_FAILS(kInternal, "status 1: the cause", run(target("read -r folder; echo the cause; echo 1")));
}

TEST_F(Command, IsNotAskedWhatItDoesNotDeclare) {
  const std::filesystem::path file = folder_.write("other.json", R"({"operators": ["IDENTITY i16"], "version": "7"})");
  const targets::TargetPtr limited = target("exit 1", ",supports=" + file.string());
  EXPECT_EQ(limited->version(), "7");
  EXPECT_FAILS(kUnsupported, "IDENTITY i8 i8, which the command does not declare", run(limited));
  EXPECT_FAILS(kBadInput, "absent.json", target("", ",supports=absent.json"));
}

TEST(Declaration, NarrowsWhatIsGeneratedInEveryScope) {
  const auto rows = [](std::string_view text, tosa::Parts scope) {
    std::vector<std::string> names;
    for (const generators::Form form : in_scope(targets::parse_declaration(text).support, scope).forms) {
      names.push_back(name_of(generators::Feature::of(form)));
    }
    return names;
  };
  const std::string_view text =
      R"({"operators": ["abs", "CAST  i8 i32", "CLAMP"], "types": ["i8", "i16", "i32", "fp32"],
                                    "extensions": []})";
  EXPECT_THAT(rows(text, generators::kIntegerScope), ElementsAre("CLAMP i8 i8", "ABS i32 i32", "CAST i8 i32"));
  EXPECT_THAT(rows(text, generators::kFloatScope), ElementsAre("CLAMP fp32 fp32", "ABS fp32 fp32"));
  EXPECT_THAT(rows(R"({"profiles": ["tosa-pro-int"]})", generators::kFloatScope), IsEmpty());
  EXPECT_EQ(rows("{}", generators::kIntegerScope).size(), generators::all_forms().size());
}

TEST(Declaration, NamesEachMistake) {
  EXPECT_FAILS(kBadInput, "unknown key 'ops'", targets::parse_declaration(R"({"ops": []})"));
  EXPECT_FAILS(kBadInput, "'CONV' does not begin", targets::parse_declaration(R"({"operators": ["CONV"]})"));
  EXPECT_FAILS(kBadInput, "is 'ADD i32 i32'", targets::parse_declaration(R"({"operators": ["ADD i8"]})"));
  EXPECT_FAILS(kBadInput, "none of int, fp", targets::parse_declaration(R"({"profiles": ["main"]})"));
  EXPECT_FAILS(kBadInput, "list of strings", targets::parse_declaration(R"({"types": "i8"})"));
  EXPECT_FAILS(kBadInput, "no operator", targets::parse_declaration(R"({"operators": ["ADD"], "types": ["i8"]})"));
}

}  // namespace
}  // namespace tosafuzz::test
