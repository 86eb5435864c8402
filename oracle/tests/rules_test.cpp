// A negative test for each rule, whether the verifier or the oracle checks it.

#include "tosa/rules.h"

#include <set>

#include "oracle/tests/expression.h"

namespace tosafuzz::test {
namespace {

struct Example {
  std::string label;
  std::string graph;
};

std::string repeated(std::string_view text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

/// So many COND_IFs, each in a branch of the one before.
std::string nested(int depth) {
  std::string graph = "output(i8[]=1)";
  for (int i = 0; i < depth; ++i) {
    graph.insert(0, "%y: i8[] = COND_IF(bool[]=1) {then_graph={");
    graph += "}, else_graph={output(i8[]=0)}} output(%y)";
  }
  return graph;
}

std::string loop(std::string_view condition, std::string_view body) {
  return fmt::format("%y: i8[] = WHILE_LOOP(i8[]=0) {{cond_graph={{{}}}, body_graph={{{}}}}} output(%y)", condition,
                     body);
}

std::vector<Example> examples() {
  return {
      {"fft-size", "%r: fp32[1,3,2], %i: fp32[1,3,2] = RFFT2D(fp32[1,3,2]=0) output(%r)"},
      {"condition",
       "%y: i8[] = COND_IF(bool[2]=1) {then_graph={output(i8[]=0)}, else_graph={output(i8[]=0)}} output(%y)"},
      {"condition", loop("input %x: i8[] output(%x)", "input %x: i8[] output(%x)")},
      {"subgraph-inputs", loop("input %x: i8[1] output(bool[]=0)", "input %x: i8[] output(%x)")},
      {"subgraph-outputs", loop("input %x: i8[] output(bool[]=0)", "input %x: i8[] output(i16[]=0)")},
      {"nesting", nested(7)},
      {"shape-assertion", "ASSERT_EQUAL_SHAPE(shape[1]=1, shape[1]=2) output(i8[]=0)"},
      {"clamp-bounds", "fp32[] = CLAMP(fp32[]=0) {min_val=nan, max_val=0, nan_mode=IGNORE}"},
      {"attribute", "fp32[] = MAXIMUM(fp32[]=0, fp32[]=0) {nan_mode=UNKNOWN}"},
      {"zero-point", "fp32[] = NEGATE(fp32[]=0, fp32[1]=0.5, fp32[1]=0)"},
      {"pow-domain", "fp32[] = POW(fp32[]=-1, fp32[]=2)"},
      {"pow-domain", "fp32[] = POW(fp32[]=0, fp32[]=0)"},
      {"cast-nan", "i8[] = CAST(fp16[]=nan)"},
      {"shape-domain", "shape[1] = MOD_SHAPE(shape[1]=-1, shape[1]=2)"},
      {"variable", R"(variable "v": i8[] = 0 %y: i8[1] = VARIABLE_READ() {name="v"} output(%y))"},
      {"variable-unset", R"(variable "v": i8[] %y: i8[] = VARIABLE_READ() {name="v"} output(%y))"},
      // The dynamic extension puts these off until the operator runs.
      {"mul-shift", "%s: i8[1] = IDENTITY(i8[1]=64) %y: i32[] = MUL(i32[]=0, i32[]=0, %s) output(%y)"},
      {"zero-point", "%z: i16[1] = IDENTITY(i16[1]=1) %y: i16[] = NEGATE(i16[]=0, %z, i16[1]=0) output(%y)"},
      {"level-list", "i8[65] = CONCAT(" + repeated("i8[1]=0,", 65) + ") {axis=0}"},
      {"fusion", "%a: i32[] = ABS(i32[]=0) %b: i32[] = fused ABS(%a) output(%a, %b)"},
      {"operand-count", "i32[] = ADD(i32[]=0)"},
      {"operand-count", "i8[1] = CONCAT() {axis=0}"},
      {"operand-rank", "i8[1,1,1,1] = MAX_POOL2D(i8[1,1,1]=0) {kernel=[1,1], stride=[1,1], pad=[0,0,0,0]}"},
      {"operand-rank", "i8[2] = CONCAT(i8[1]=0, i8[1,1]=0) {axis=0}"},
      {"operand-rank", "i32[1,1,1,1,1,1] = ARGMAX(i8[1,1,1,1,1,1,1]=0) {axis=0}"},
      {"operand-size",
       "i32[1,1,1,1] = CONV2D(i8[1,1,1,1]=0, i8[1,1,1,1]=0, i32[1]=0, i8[2]=0, i8[1]=0) {pad=[0,0,0,0], stride=[1,1], "
       "dilation=[1,1], acc_type=i32}"},
      {"operand-size", "i8[1] = TILE(i8[1]=0, shape[2]=1)"},
      {"operand-size",
       "i8[1] = RESCALE(i8[1]=0, i32[2]=1, i8[1]=30, i8[1]=0, i8[1]=0) {scale32=true, rounding_mode=SINGLE_ROUND}"},
      {"attribute", "i8[1,1,1,1] = MAX_POOL2D(i8[1,1,1,1]=0) {kernel=[1], stride=[1,1], pad=[0,0,0,0]}"},
      {"attribute", "i8[1] = RESCALE(i8[1]=0, i32[1]=1, i8[1]=30, i8[1]=0, i8[1]=0) {scale32=true}"},
      {"type-row", "i8[] = ADD(i8[]=0, i8[]=0)"},
      {"type-row",
       "i32[1,1,1,1] = CONV2D(i8[1,1,1,1]=0, i8[1,1,1,1]=0, i32[1]=0, i8[1]=0, i8[1]=0) {pad=[0,0,0,0], stride=[1,1], "
       "dilation=[1,1], acc_type=i48}"},
      {"type-row",
       "i8[1] = RESCALE(i8[1]=0, i16[1]=1, i8[1]=30, i8[1]=0, i8[1]=0) {scale32=true, rounding_mode=SINGLE_ROUND}"},
      {"type-row", "i8[1,1,1,1] = RESIZE(i8[1,1,1,1]=0, shape[4]=1, shape[2]=0, shape[2]=0) {mode=BILINEAR}"},
      {"type-row", "i32[] = EXP(i32[]=0)"},
      {"int4-range", "i4[] = IDENTITY(i4[]=-8)"},
      {"output-shape", "i32[2] = ABS(i32[1]=0)"},
      {"output-shape",
       "i32[1,1,1,1] = CONV2D(i8[1,1,1,1]=0, i8[1,1,1,1]=0, i32[1]=0, i8[1]=0, i8[1]=0) {pad=[1,0,0,0], stride=[1,1], "
       "dilation=[1,1], acc_type=i32}"},
      {"output-shape", "i8[1,2] = RESHAPE(i8[2]=0, shape[2]=[2,1])"},
      {"dimension-mismatch",
       "i32[1,1,1,1] = CONV2D(i8[1,1,1,1]=0, i8[1,1,1,2]=0, i32[1]=0, i8[1]=0, i8[1]=0) {pad=[0,0,0,0], stride=[1,1], "
       "dilation=[1,1], acc_type=i32}"},
      {"dimension-mismatch", "i32[1,1,1] = MATMUL(i8[1,1,2]=0, i8[1,3,1]=0, i8[1]=0, i8[1]=0)"},
      {"dimension-mismatch", "i8[2,1] = CONCAT(i8[1,1]=0, i8[1,2]=0) {axis=0}"},
      {"dimension-mismatch", "i8[1,1,1] = GATHER(i8[1,1,1]=0, i32[2,1]=0)"},
      {"dimension-mismatch", "i8[1,2,1] = SCATTER(i8[1,2,1]=0, i32[1,1]=0, i8[1,2,1]=0)"},
      {"broadcast", "i32[3] = ADD(i32[2]=0, i32[3]=0)"},
      {"broadcast", "i32[1] = ADD(i32[]=0, i32[1]=0)"},
      {"axis", "i8[1] = REVERSE(i8[1]=0) {axis=1}"},
      {"axis", "i8[1] = REDUCE_MAX(i8[1]=0) {axis=-1}"},
      {"zero-point",
       "i32[1,1,1,1] = CONV2D(i8[1,1,1,1]=0, i4[1,1,1,1]=0, i32[1]=0, i8[1]=0, i4[1]=1) {pad=[0,0,0,0], stride=[1,1], "
       "dilation=[1,1], acc_type=i32}"},
      {"zero-point", "i16[] = NEGATE(i16[]=0, i16[1]=0, i16[1]=1)"},
      {"zero-point", "i48[1,1,1] = MATMUL(i16[1,1,1]=0, i16[1,1,1]=0, i16[1]=1, i16[1]=0)"},
      {"zero-point",
       "i8[1] = RESCALE(i16[1]=0, i32[1]=1, i8[1]=30, i16[1]=-32768, i8[1]=0) {scale32=true, "
       "rounding_mode=SINGLE_ROUND}"},
      {"zero-point",
       "i16[1] = RESCALE(i8[1]=0, i32[1]=1, i8[1]=30, i8[1]=0, i16[1]=5) {scale32=true, rounding_mode=SINGLE_ROUND, "
       "output_unsigned=true}"},
      {"kernel", "i8[1,1,1,1] = MAX_POOL2D(i8[1,1,1,1]=0) {kernel=[0,1], stride=[1,1], pad=[0,0,0,0]}"},
      {"stride", "i8[1,1,1,1] = MAX_POOL2D(i8[1,1,1,1]=0) {kernel=[1,1], stride=[1,0], pad=[0,0,0,0]}"},
      {"dilation",
       "i32[1,1,1,1] = CONV2D(i8[1,1,1,1]=0, i8[1,1,1,1]=0, i32[1]=0, i8[1]=0, i8[1]=0) {pad=[0,0,0,0], stride=[1,1], "
       "dilation=[0,1], acc_type=i32}"},
      {"pad-negative",
       "i32[1,1,1,1] = CONV2D(i8[1,1,1,1]=0, i8[1,1,1,1]=0, i32[1]=0, i8[1]=0, i8[1]=0) {pad=[1,-1,0,0], stride=[1,1], "
       "dilation=[1,1], acc_type=i32}"},
      {"pad-negative", "i8[1] = PAD(i8[1]=0, shape[2]=[-1,1], i8[1]=0)"},
      {"pad-exceeds-kernel", "i8[1,1,1,1] = MAX_POOL2D(i8[1,1,1,1]=0) {kernel=[1,1], stride=[1,1], pad=[0,0,0,1]}"},
      {"out-pad",
       "i32[1,1,1,1] = TRANSPOSE_CONV2D(i8[1,1,1,1]=0, i8[1,1,1,1]=0, i32[1]=0, i8[1]=0, i8[1]=0) {out_pad=[-1,1,0,0], "
       "stride=[1,1], acc_type=i32}"},
      {"inexact-division", "i8[1,1,1,1] = MAX_POOL2D(i8[1,2,1,1]=0) {kernel=[1,1], stride=[2,1], pad=[0,0,0,0]}"},
      {"inexact-division", "i8[1,1,1,1] = RESIZE(i8[1,1,1,1]=0, shape[4]=2, shape[2]=-1, shape[2]=0) {mode=NEAREST}"},
      {"bias-size",
       "i32[1,1,1,1] = CONV2D(i8[1,1,1,1]=0, i8[1,1,1,1]=0, i32[2]=0, i8[1]=0, i8[1]=0) {pad=[0,0,0,0], stride=[1,1], "
       "dilation=[1,1], acc_type=i32}"},
      {"clamp-bounds", "i8[] = CLAMP(i8[]=0) {min_val=1, max_val=0}"},
      {"reshape-size", "i8[3] = RESHAPE(i8[2]=0, shape[1]=3)"},
      {"slice-bounds", "i8[2] = SLICE(i8[2]=0, shape[1]=1, shape[1]=2)"},
      {"slice-bounds", "i8[1] = SLICE(i8[2]=0, shape[1]=-1, shape[1]=1)"},
      {"slice-bounds", "i8[0] = SLICE(i8[2]=0, shape[1]=0, shape[1]=0)"},
      {"permutation", "i8[1,1] = TRANSPOSE(i8[1,1]=0) {perms=[1,1]}"},
      {"resize-size", "i8[1,1,1,1] = RESIZE(i8[1,16384,1,1]=0, shape[4]=1, shape[2]=0, shape[2]=0) {mode=NEAREST}"},
      {"resize-scale",
       "i8[1,1,1,1] = RESIZE(i8[1,1,1,1]=0, shape[4]=[1,16,1,1], shape[2]=0, shape[2]=0) {mode=NEAREST}"},
      {"resize-scale", "i8[1,1,1,1] = RESIZE(i8[1,1,1,1]=0, shape[4]=2049, shape[2]=0, shape[2]=0) {mode=NEAREST}"},
      {"resize-scale", "i8[1,1,1,1] = RESIZE(i8[1,1,1,1]=0, shape[4]=0, shape[2]=0, shape[2]=0) {mode=NEAREST}"},
      {"resize-offset", "i8[1,1,1,1] = RESIZE(i8[1,1,1,1]=0, shape[4]=1, shape[2]=-2, shape[2]=0) {mode=NEAREST}"},
      {"resize-offset", "i8[1,1,1,1] = RESIZE(i8[1,1,1,1]=0, shape[4]=1, shape[2]=16, shape[2]=0) {mode=NEAREST}"},
      {"resize-border", "i8[1,1,1,1] = RESIZE(i8[1,1,1,1]=0, shape[4]=1, shape[2]=0, shape[2]=1) {mode=NEAREST}"},
      {"resize-border", "i8[1,1,1,1] = RESIZE(i8[1,1,1,1]=0, shape[4]=1, shape[2]=0, shape[2]=-17) {mode=NEAREST}"},
      {"rescale-unsigned",
       "i8[1] = RESCALE(i8[1]=0, i32[1]=1, i8[1]=30, i8[1]=0, i8[1]=0) {scale32=true, rounding_mode=SINGLE_ROUND, "
       "input_unsigned=true, output_unsigned=true}"},
      {"rescale-unsigned",
       "i32[1] = RESCALE(i8[1]=0, i32[1]=1, i8[1]=30, i8[1]=0, i32[1]=0) {scale32=true, rounding_mode=SINGLE_ROUND, "
       "input_unsigned=true}"},
      {"rescale-unsigned",
       "i8[1] = RESCALE(i32[1]=0, i32[1]=1, i8[1]=30, i32[1]=0, i8[1]=0) {scale32=true, rounding_mode=SINGLE_ROUND, "
       "output_unsigned=true}"},
      {"rescale-int48",
       "i8[1] = RESCALE(i48[1]=0, i32[1]=1, i8[1]=30, i48[1]=0, i8[1]=0) {scale32=true, rounding_mode=SINGLE_ROUND}"},
      {"rescale-rounding",
       "i8[1] = RESCALE(i8[1]=0, i16[1]=1, i8[1]=30, i8[1]=0, i8[1]=0) {rounding_mode=DOUBLE_ROUND}"},
      {"rescale-per-channel",
       "i8[] = RESCALE(i8[]=0, i32[1]=1, i8[1]=30, i8[1]=0, i8[1]=0) {scale32=true, rounding_mode=SINGLE_ROUND, "
       "per_channel=true}"},
      {"level-rank", "i32[1,1,1,1,1,1,1] = ABS(i32[1,1,1,1,1,1,1]=0)"},
      {"level-size", "i8[65536,32768] = TILE(i8[1,1]=0, shape[2]=[65536,32768])"},
      {"level-size", "i8[1] = TILE(i8[1]=0, shape[1]=9223372036854775807)"},
      {"level-kernel",
       "i32[1,1,1,1] = CONV2D(i8[1,1,1,1]=0, i8[1,1,1,1]=0, i32[1]=0, i8[1]=0, i8[1]=0) {pad=[0,0,0,0], stride=[1,1], "
       "dilation=[8193,1], acc_type=i32}"},
      {"level-stride", "i8[1,1,1,1] = MAX_POOL2D(i8[1,1,1,1]=0) {kernel=[1,1], stride=[8193,1], pad=[0,0,0,0]}"},
      {"level-scale",
       "i8[1,1,1,1] = RESIZE(i8[1,1,1,1]=0, shape[4]=[257,1,1,1], shape[2]=0, shape[2]=0) {mode=NEAREST}"},
      {"empty-dimension", "i32[0] = ABS(i32[0]=[])"},
      {"table-size", "i8[] = TABLE(i8[]=0, i8[255]=0)"},
      {"mul-shift", "i32[] = MUL(i16[]=0, i16[]=0, i8[1]=1)"},
      {"mul-shift", "i32[] = MUL(i32[]=0, i32[]=0, i8[1]=64)"},
      {"scale-multiplier",
       "i8[1] = RESCALE(i8[1]=0, i32[1]=-1, i8[1]=30, i8[1]=0, i8[1]=0) {scale32=true, rounding_mode=SINGLE_ROUND}"},
      {"scale-shift",
       "i8[1] = RESCALE(i8[1]=0, i32[1]=1, i8[1]=1, i8[1]=0, i8[1]=0) {scale32=true, rounding_mode=SINGLE_ROUND}"},
      {"scale-shift",
       "i8[1] = RESCALE(i8[1]=0, i32[1]=1, i8[1]=63, i8[1]=0, i8[1]=0) {scale32=true, rounding_mode=SINGLE_ROUND}"},
      {"scale-input",
       "i8[1] = RESCALE(i8[1]=8, i32[1]=1, i8[1]=4, i8[1]=0, i8[1]=0) {scale32=true, rounding_mode=SINGLE_ROUND}"},
      {"scale-input",
       "i8[1] = RESCALE(i8[1]=-9, i32[1]=1, i8[1]=4, i8[1]=0, i8[1]=0) {scale32=true, rounding_mode=SINGLE_ROUND}"},
      {"overflow", "i32[] = ADD(i32[]=2147483647, i32[]=1)"},
      {"overflow", "i32[] = SUB(i32[]=0, i32[]=-2147483648)"},
      {"overflow", "i32[] = ABS(i32[]=-2147483648)"},
      {"overflow", "i32[] = NEGATE(i32[]=-2147483648, i32[1]=0, i32[1]=0)"},
      {"overflow", "i32[] = INTDIV(i32[]=-2147483648, i32[]=-1)"},
      {"overflow", "i32[] = MUL(i32[]=65536, i32[]=65536, i8[1]=1)"},
      {"overflow",
       "i8[1] = RESCALE(i32[1]=2147483647, i16[1]=5, i8[1]=2, i32[1]=0, i8[1]=0) {rounding_mode=SINGLE_ROUND}"},
      {"overflow",
       "i8[1] = RESCALE(i32[1]=2147483647, i16[1]=4, i8[1]=2, i32[1]=0, i8[1]=1) {rounding_mode=SINGLE_ROUND}"},
      {"overflow",
       "i32[1,1,1,1] = CONV2D(i8[1,1,1,1]=1, i8[1,1,1,1]=1, i32[1]=2147483647, i8[1]=0, i8[1]=0) {pad=[0,0,0,0], "
       "stride=[1,1], dilation=[1,1], acc_type=i32}"},
      {"overflow",
       "i48[1,1,1,1] = DEPTHWISE_CONV2D(i16[1,1,1,1]=1, i8[1,1,1,1]=1, i48[1]=140737488355327, i16[1]=0, i8[1]=0) "
       "{pad=[0,0,0,0], stride=[1,1], dilation=[1,1], acc_type=i48}"},
      {"overflow", "i32[1,1,1] = MATMUL(i8[1,1,131072]=-128, i8[1,131072,1]=-128, i8[1]=0, i8[1]=0)"},
      {"overflow", "i48[1,1,1] = MATMUL(i16[1,1,131072]=-32768, i16[1,131072,1]=-32768, i16[1]=0, i16[1]=0)"},
      {"overflow",
       "i16[1,1,1,1] = AVG_POOL2D(i16[1,257,256,1]=32767, i16[1]=0, i16[1]=0) {kernel=[257,256], stride=[1,1], "
       "pad=[0,0,0,0], acc_type=i32}"},
      // The whole sum fits in these two, but a partial one does not.
      {"overflow", "i32[1] = REDUCE_SUM(i32[3]=[2147483647,1,-1]) {axis=0}"},
      {"overflow",
       "%w: i8[1,1,1,280000] = CONCAT(i8[1,1,1,140000]=127, i8[1,1,1,140000]=-127) {axis=3} %y: i32[1,1,1,1] = "
       "CONV2D(i8[1,1,1,280000]=127, %w, i32[1]=0, i8[1]=0, i8[1]=0) {pad=[0,0,0,0], stride=[1,1], dilation=[1,1], "
       "acc_type=i32} output(%y)"},
      {"shift-amount", "i8[] = LOGICAL_LEFT_SHIFT(i8[]=0, i8[]=8)"},
      {"shift-amount", "i16[] = LOGICAL_RIGHT_SHIFT(i16[]=0, i16[]=16)"},
      {"shift-amount", "i32[] = ARITHMETIC_RIGHT_SHIFT(i32[]=0, i32[]=-1)"},
      {"divide-by-zero", "i32[] = INTDIV(i32[]=0, i32[]=0)"},
      {"table-slope", "i32[] = TABLE(i16[]=0, i16[513]=[" + repeated("-1,", 257) + repeated("32767,", 256) + "])"},
      {"index-range", "i8[1,1,1] = GATHER(i8[1,2,1]=0, i32[1,1]=2)"},
      {"index-range", "i8[1,2,1] = SCATTER(i8[1,2,1]=0, i32[1,1]=-1, i8[1,1,1]=0)"},
      {"scatter-duplicate", "i8[1,2,1] = SCATTER(i8[1,2,1]=0, i32[1,2]=1, i8[1,2,1]=0)"},
  };
}

TEST(Rules, EachExampleBreaksItsRuleOnBothPaths) {
  for (const auto& [label, graph] : examples()) {
    const auto rule = std::ranges::find(tosa::all_rules(), label, &Cause::label);
    ASSERT_NE(rule, tosa::all_rules().end()) << label;
    for (const oracle::Path path : {oracle::Path::kPlain, oracle::Path::kVector}) {
      const Result<Ints> result = evaluate(graph, path);
      ASSERT_FALSE(result) << graph;
      EXPECT_EQ(result.error().label(), label) << graph << "\n" << result.error().message();
      EXPECT_EQ(result.error().kind(), rule->kind) << graph;
    }
  }
}

TEST(Rules, EachHasAnExample) {
  std::set<std::string> covered{"dataflow"};  // The text form cannot break it; see below.
  for (const Example& example : examples()) covered.insert(example.label);
  for (const Cause& rule : tosa::all_rules()) EXPECT_TRUE(covered.contains(std::string(rule.label))) << rule.label;
}

TEST(Rules, AValueIsDefinedOnceAndBeforeItsUse) {
  const tosa::Graph graph = tosa::parse_graph("%a: i32[] = ABS(i32[]=0) %b: i32[] = ABS(%a) output(%b)");
  tosa::Graph reversed = graph;
  std::ranges::reverse(reversed.nodes);
  EXPECT_FAILS(kInvalid, "%a is used before it has a value", value_or_throw(oracle::run(reversed, {})));
  tosa::Graph twice = graph;
  twice.nodes.push_back(graph.nodes[0]);
  EXPECT_FAILS(kInvalid, "%a is defined twice", value_or_throw(oracle::run(twice, {})));
}

TEST(Rules, AnUnpredictableOperatorOverridesAnInvalidOne) {
  const std::string invalid = " %a: i32[2] = ABS(i32[1]=0) ";
  const std::string unpredictable = " %b: i32[] = MUL(i32[]=0, i32[]=0, i8[1]=64) ";
  for (const std::string& nodes : {invalid + unpredictable, unpredictable + invalid}) {
    EXPECT_FAILS(kUnpredictable, "MUL %b", value_or_throw(evaluate(nodes + "output(%a, %b)", oracle::Path::kPlain)));
  }
}

TEST(Rules, WhatIsLegalElsewhereIsUnsupportedAndNotInvalid) {
  const auto run = [](std::string_view text) { return value_or_throw(evaluate(text, oracle::Path::kPlain)); };
  EXPECT_FAILS(kUnsupported, "CUSTOM", run(R"(i8[] = CUSTOM(i8[]=0) {operator_name="mine"})"));
  EXPECT_FAILS(kUnsupported, "open dimension", run("input %x: i32[-1] %y: i32[-1] = ABS(%x) output(%y)"));
  EXPECT_FAILS(kUnsupported, "loops run more than the limit",
               run(loop("input %x: i8[] output(bool[]=1)", "input %x: i8[] output(%x)")));
}

TEST(Rules, TheLimitsAreThoseOfTheLevel) {
  EXPECT_THAT(value_or_throw(evaluate(nested(6), oracle::Path::kPlain)), ElementsAre(1));
  for (const Example& example : examples()) {
    if (example.label != "nesting" && example.label != "level-rank" && example.label != "level-stride") continue;
    EXPECT_TRUE(oracle::run(graph_of(example.graph), {}, oracle::Path::kPlain, tosa::kNoLevel)) << example.label;
  }
}

}  // namespace
}  // namespace tosafuzz::test
