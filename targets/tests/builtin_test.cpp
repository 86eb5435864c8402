// Graphs of sizes and forms that the generator does not make, on every NPU, against the oracle.

#include "targets/builtin.h"

#include <set>

#include "generators/data.h"
#include "generators/generator.h"
#include "oracle/oracle.h"
#include "testing/testing.h"
#include "tosa/text.h"

namespace tosafuzz::test {
namespace {

/// Constants whose name begins with "w" get random values, since the text would be too long with them.
void expect_simulated(std::string_view text) {
  SCOPED_TRACE(text);
  tosa::Case test{tosa::parse_graph(text)};
  for (tosa::Value& value : test.graph.values) {
    if (value.name.starts_with('w')) {
      value.constant = generators::uniform_tensor(5, value.type, generators::full_range(value.type.dtype));
    }
  }
  test.inputs.resize(test.graph.inputs.size());
  const std::vector<tosa::Tensor> inputs = generators::complete_inputs(test, 1);
  const std::vector<tosa::Tensor> expected = value_or_throw(oracle::run(test.graph, inputs));
  for (const npu_sim::Npu& npu : npu_sim::all_npus().first(6)) {
    const auto target = targets::make_target(fmt::format("builtin:npu={}", npu.name));
    const targets::Execution execution = value_or_throw(target->run({test.graph, inputs}));
    EXPECT_EQ(execution.stage, "simulator") << execution.stopped_because;
    for (const npu_sim::Hazard& hazard : execution.evidence.hazards) ADD_FAILURE() << hazard.message;
    EXPECT_TRUE(execution.outputs == expected) << npu.name;
  }
}

TEST(Builtin, AxesLongerThanARegister) {
  expect_simulated(R"(input %x: i8[70001]   input %z: i32[70001,2]
      %a: i8[70001] = CLAMP(%x) {min_val=-5, max_val=99}
      %b: i32[70001,1] = SLICE(%z, shape[2]=[0,1], shape[2]=[70001,1])
      %c: i32[70001,2] = SUB(%b, %z)
      %d: i16[70001,2] = RESCALE(%c, i16[2]=[100,200], i8[2]=[9,10], i32[1]=0, i16[1]=0) {rounding_mode=SINGLE_ROUND, per_channel=true}
      %e: i8[70001,2] = RESCALE(%d, i16[2]=[100,200], i8[2]=[14,15], i16[1]=0, i8[1]=1) {rounding_mode=SINGLE_ROUND, per_channel=true}
      output(%a, %e))");
}

TEST(Builtin, BothOperandsBroadcastAtRankSix) {
  expect_simulated(
      "input %x: i32[2,1,3,1,2,1] input %z: i32[1,3,1,2,1,5] %y: i32[2,3,3,2,2,5] = SUB(%x, %z) output(%y)");
}

TEST(Builtin, OutputsThatAreInputsConstantsOrEachOther) {
  expect_simulated(R"(input %x: i16[3]   input %unused: i8[5]   const %w: i32[2] = 0
      %a: i16[3] = CLAMP(%x) {min_val=0, max_val=9999}   %b: i16[1,3] = RESHAPE(%a, shape[2]=[1,3])   output(%x, %w, %a, %b, %a))");
}

TEST(Builtin, TheLargestKernelsAndWidePadding) {
  expect_simulated(R"(input %x: i16[1,70,70,33]   const %w: i8[64,64,33,1] = 0
      %c: i48[1,3,3,33] = DEPTHWISE_CONV2D(%x, %w, i48[1]=5, i16[1]=0, i8[1]=3) {pad=[0,0,0,0], stride=[3,3], dilation=[1,1], acc_type=i48}
      %y: i16[1,3,3,33] = RESCALE(%c, i16[1]=20000, i8[1]=29, i48[1]=0, i16[1]=0) {rounding_mode=SINGLE_ROUND}   output(%y))");
  expect_simulated(R"(input %x: i8[2,3,2,70]   const %w: i8[130,4,3,70] = 0
      %y: i32[2,1,53,130] = CONV2D(%x, %w, i32[1]=5, i8[1]=-128, i8[1]=127) {pad=[0,1,130,39], stride=[10,3], dilation=[1,7], acc_type=i32}
      output(%y))");
  expect_simulated(R"(input %x: i16[1,256,256,2]
      %a: i16[1,1,2,2] = AVG_POOL2D(%x, i16[1]=0, i16[1]=0) {kernel=[256,255], stride=[9,1], pad=[0,0,0,0], acc_type=i32}
      %m: i16[1,128,1,2] = MAX_POOL2D(%x) {kernel=[256,256], stride=[1,1], pad=[127,0,0,0]}   output(%a, %m))");
}

TEST(Builtin, ImagesThatTheSimulatorTakesInBands) {
  expect_simulated(R"(input %x: i8[1,701,101,4]   const %w: i8[16,3,3,4] = 0   const %wt: i8[256] = 0
      %c: i32[1,351,101,16] = CONV2D(%x, %w, i32[1]=5, i8[1]=-3, i8[1]=0) {pad=[3,1,1,1], stride=[2,1], dilation=[2,1], acc_type=i32}
      %r: i8[1,351,101,16] = RESCALE(%c, i32[1]=1234567890, i8[1]=40, i32[1]=0, i8[1]=1) {scale32=true, rounding_mode=DOUBLE_ROUND}
      %a: i8[1,351,101,16] = AVG_POOL2D(%r, i8[1]=0, i8[1]=0) {kernel=[3,1], stride=[1,1], pad=[1,1,0,0], acc_type=i32}
      %m: i8[1,351,100,16] = MAX_POOL2D(%r) {kernel=[4,2], stride=[1,1], pad=[1,2,0,0]}
      %t: i8[1,351,100,16] = TABLE(%m, %wt)   output(%r, %a, %t))");
}

TEST(Builtin, ADepthMultiplierOnManyChannels) {
  expect_simulated(R"(input %x: i8[2,3,3,1030]   const %w: i8[3,3,1030,3] = 0   const %wb: i8[3090] = 0
      %b: i32[3090] = CAST(%wb)
      %y: i32[2,1,1,3090] = DEPTHWISE_CONV2D(%x, %w, %b, i8[1]=3, i8[1]=-2)
          {pad=[0,0,0,0], stride=[1,1], dilation=[1,1], acc_type=i32}
      output(%y))");
}

TEST(Builtin, OurOwnSizeLimitsAreARefusalAndNotAFault) {
  const auto graph = tosa::parse_graph("input %x: i8[8192,8193] %y: i8[8192,8193] = CLAMP(%x) {max_val=1} output(%y)");
  const std::vector inputs{tosa::Tensor::filled(graph.type(graph.inputs[0]), 0)};
  EXPECT_FAILS(kUnsupported, "more than the limit",
               value_or_throw(targets::make_target("builtin")->run({graph, inputs})));
}

TEST(Builtin, StopsAfterTheOptimiserAndSaysWhy) {
  const auto graph = tosa::parse_graph("input %x: i32[] %y: i32[] = ABS(%x) output(%y)");
  const std::vector inputs{tosa::Tensor::filled({tosa::DType::kInt32, {}}, -4)};
  const targets::Execution execution = value_or_throw(targets::make_target("builtin")->run({graph, inputs}));
  EXPECT_EQ(execution.outputs.at(0)[0], 4);
  EXPECT_EQ(execution.stage, "optimiser");
  EXPECT_EQ(execution.stopped_because, "an operator that the compiler does not take");
}

TEST(Builtin, TakesEveryGraphWithinItsDeclaredSupport) {
  const targets::TargetPtr target = targets::make_target("builtin");
  for (int seed = 0; seed < 500; ++seed) {
    generators::SeededChoices choices(seed);
    const generators::GeneratedCase test = generate(choices, target->support());
    EXPECT_EQ(value_or_throw(target->run({test.graph, test.inputs})).stopped_because, "") << seed;
  }
}

TEST(TargetString, WhatIsOpenIsDrawnAndWhatIsGivenIsKept) {
  generators::SeededChoices choices(0);
  std::set<std::string> names;
  for (int i = 0; i < 100; ++i) names.insert(targets::make_target("builtin")->draw_options(choices)->name());
  EXPECT_EQ(names.size(), 6);
  for (const std::string& name : names) EXPECT_EQ(targets::make_target(name)->draw_options(choices)->name(), name);
}

TEST(TargetString, MistakesAreNamed) {
  EXPECT_FAILS(kBadInput, "unknown target 'bultin'; the names are builtin, oracle", targets::make_target("bultin"));
  EXPECT_FAILS(kBadInput, "unknown key 'np'; this target has npu", targets::make_target("builtin:np=x"));
  EXPECT_FAILS(kBadInput, "unknown NPU 'x'", targets::make_target("builtin:npu=x"));
  EXPECT_FAILS(kBadInput, "key=value", targets::make_target("builtin:npu"));
  EXPECT_FAILS(kBadInput, "given twice", targets::make_target("builtin:npu=a,npu=b"));
}

}  // namespace
}  // namespace tosafuzz::test
