// Floats, control flow, variables and shapes. The values follow from the specification's pseudocode and tables.

#include "oracle/tests/expression.h"

namespace tosafuzz::test {
namespace {

TEST(Floats, CastsRoundToEvenAndSaturateIntegers) {
  EXPECT_TRUE(gives("i8[6] = CAST(fp32[6]=[0.5, 1.5, -2.5, 300, -inf, inf])", "i8[6]=[0, 2, -2, 127, -128, 127]"));
  EXPECT_TRUE(gives("fp16[4] = CAST(i32[4]=[2049, 2051, 65519, 65520])", "fp16[4]=[2048, 2052, 65504, inf]"));
  EXPECT_TRUE(gives("bf16[2] = CAST(fp32[2]=[257, 259])", "bf16[2]=[256, 260]"));
  EXPECT_TRUE(gives("fp8e4m3[3] = CAST(fp32[3]=[464, 465, 0.001953125])", "fp8e4m3[3]=[448, nan, 0x01]"));
  EXPECT_TRUE(gives("fp8e5m2[2] = CAST(fp32[2]=[57344, 61440])", "fp8e5m2[2]=[0x7b, inf]"));
}

TEST(Floats, TheNanModeDecidesWhatANanDoes) {
  const std::string maximum = "fp32[2] = MAXIMUM(fp32[2]=[nan, 1], fp32[2]=2) {nan_mode=";
  EXPECT_TRUE(gives(maximum + "PROPAGATE}", "fp32[2]=[nan, 2]"));
  EXPECT_TRUE(gives(maximum + "IGNORE}", "fp32[2]=2"));
  const std::string argmax = "i32[] = ARGMAX(fp16[4]=[1, 5, nan, 5]) {axis=0, nan_mode=";
  EXPECT_TRUE(gives(argmax + "PROPAGATE}", "i32[]=2"));
  EXPECT_TRUE(gives(argmax + "IGNORE}", "i32[]=1"));
  EXPECT_TRUE(gives("fp32[] = CLAMP(fp32[]=nan) {min_val=-1, max_val=1, nan_mode=IGNORE}", "fp32[]=-1"));
  EXPECT_TRUE(gives("fp32[1] = REDUCE_MIN(fp32[2]=nan) {axis=0, nan_mode=IGNORE}", "fp32[1]=nan"));
}

TEST(Floats, ZerosKeepTheirSigns) {
  EXPECT_TRUE(gives("fp32[3] = RECIPROCAL(fp32[3]=[0, -0, -inf])", "fp32[3]=[inf, -inf, -0]"));
  EXPECT_TRUE(gives("fp32[2] = CEIL(fp32[2]=[-0.5, 0.5])", "fp32[2]=[-0, 1]"));
}

TEST(Floats, ATransformOfTwoValuesIsTheirSumAndDifference) {
  EXPECT_TRUE(gives("%r: fp32[1,1,2], %i: fp32[1,1,2] = RFFT2D(fp32[1,1,2]=[5,3]) output(%r)", "fp32[2]=[8, 2]"));
}

TEST(ControlFlow, OnlyTheChosenBranchRuns) {
  const auto choose = [](int condition) {
    return fmt::format(R"(%y: i32[] = COND_IF(bool[]={}, i32[]=7) {{
      then_graph={{input %a: i32[] %b: i32[] = INTDIV(%a, i32[]=0) output(%b)}},
      else_graph={{input %a: i32[] %b: i32[] = ADD(%a, %a) output(%b)}}}} output(%y))",
                       condition);
  };
  EXPECT_TRUE(gives(choose(0), "i32[]=14"));
  EXPECT_FAILS(kUnpredictable, "INTDIV", gives(choose(1), "i32[]=0"));
}

TEST(ControlFlow, ALoopRunsUntilItsConditionFails) {
  const auto factorial = [](int n) {
    return fmt::format(R"(%p: i32[], %n: i32[] = WHILE_LOOP(i32[]=1, i32[]={}) {{
      cond_graph={{input %p: i32[] input %n: i32[] %go: bool[] = GREATER(%n, i32[]=0) output(%go)}},
      body_graph={{input %p: i32[] input %n: i32[] %q: i32[] = MUL(%p, %n, i8[1]=0) %m: i32[] = SUB(%n, i32[]=1)
                   output(%q, %m)}}}} output(%p))",
                       n);
  };
  EXPECT_TRUE(gives(factorial(0), "i32[]=1"));
  EXPECT_TRUE(gives(factorial(5), "i32[]=120"));
}

TEST(Variables, AReadSeesTheLastWriteBeforeIt) {
  EXPECT_TRUE(gives(R"(variable "v": i8[1] = 3
    %a: i8[1] = VARIABLE_READ() {name="v"}   VARIABLE_WRITE(i8[1]=4) {name="v"}   %b: i8[1] = VARIABLE_READ() {name="v"}
    %y: i8[2] = CONCAT(%a, %b) {axis=0} output(%y))",
                    "i8[2]=[3, 4]"));
}

TEST(Shapes, EachOperatorOnValuesAtItsEdges) {
  EXPECT_TRUE(gives("shape[1] = DIM(i8[2,5]=0) {axis=1}", "shape[1]=5"));
  EXPECT_TRUE(gives("shape[3] = CONCAT_SHAPE(shape[1]=1, shape[2]=[2,3])", "shape[3]=[1,2,3]"));
  EXPECT_TRUE(gives("shape[2] = SLICE_SHAPE(shape[3]=[1,2,3], i32[1]=1, i32[1]=2)", "shape[2]=[2,3]"));
  for (const auto& [op, values] : {std::pair("ADD", "11,12"),
                                   {"SUB", "3,4"},
                                   {"MUL", "28,32"},
                                   {"DIV", "1,2"},
                                   {"MAX", "7,8"},
                                   {"MIN", "4,4"},
                                   {"MOD", "3,0"},
                                   {"DIV_CEIL", "2,2"},
                                   {"DIV_FLOOR", "1,2"}}) {
    EXPECT_TRUE(
        gives(fmt::format("shape[2] = {}_SHAPE(shape[2]=[7,8], shape[2]=4)", op), fmt::format("shape[2]=[{}]", values)))
        << op;
  }
  EXPECT_TRUE(gives("shape[3] = EXP2_SHAPE(shape[3]=[0,4,5])", "shape[3]=[1,16,32]"));
  EXPECT_TRUE(gives("shape[3] = LOG2_CEIL_SHAPE(shape[3]=[1,4,5])", "shape[3]=[0,2,3]"));
  EXPECT_TRUE(gives("shape[3] = LOG2_FLOOR_SHAPE(shape[3]=[1,4,7])", "shape[3]=[0,2,2]"));
}

}  // namespace
}  // namespace tosafuzz::test
