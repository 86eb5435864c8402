// What counts as right for floats. testing/peers/test_conformance.py holds the edges of each bound against Arm's.

#include "oracle/bounds/acceptance.h"
#include "oracle/tests/expression.h"

namespace tosafuzz::test {
namespace {

/// Whether these values are allowed as the graph's only output.
bool allows(std::string_view text, std::string_view values) {
  const tosa::Graph graph = graph_of(text);
  const tosa::Graph result =
      tosa::parse_graph(fmt::format("output({}={})", to_string(graph.type(graph.outputs[0])), values));
  return !oracle::deviations(graph, {}, std::array{result.constant(result.outputs[0])})[0];
}

TEST(Bounds, HalfAnUlpAllowsEitherSideOfATieAndNoMore) {
  EXPECT_TRUE(allows("fp16[] = ADD(fp16[]=2048, fp16[]=1)", "2048"));
  EXPECT_TRUE(allows("fp16[] = ADD(fp16[]=2048, fp16[]=1)", "2050"));
  EXPECT_FALSE(allows("fp16[] = ADD(fp16[]=2048, fp16[]=0.5)", "2050"));
}

TEST(Bounds, EachOperatorHasItsOwn) {
  EXPECT_TRUE(allows("fp16[] = RECIPROCAL(fp16[]=1)", "0x3c01"));
  EXPECT_FALSE(allows("fp16[] = RECIPROCAL(fp16[]=1)", "0x3c02"));
  EXPECT_TRUE(allows("fp16[] = RSQRT(fp16[]=1)", "0x3c02"));
  EXPECT_FALSE(allows("fp16[] = RSQRT(fp16[]=1)", "0x3c03"));
  EXPECT_FALSE(allows("fp16[] = ABS(fp16[]=1)", "0x3c01"));
}

TEST(Bounds, SpecialValues) {
  EXPECT_TRUE(allows("fp32[] = ADD(fp32[]=inf, fp32[]=-inf)", "0xffc00001"));
  EXPECT_FALSE(allows("fp32[] = ADD(fp32[]=inf, fp32[]=-inf)", "inf"));
  EXPECT_FALSE(allows("fp32[] = ABS(fp32[]=-0)", "-0"));
  EXPECT_TRUE(allows("fp32[] = MAXIMUM(fp32[]=-0, fp32[]=0) {nan_mode=IGNORE}", "-0"));
}

TEST(Bounds, SubnormalsMayBeFlushedExceptInFp8) {
  EXPECT_TRUE(allows("fp32[] = MUL(fp32[]=1e-40, fp32[]=1e30, i8[1]=0)", "0"));
  EXPECT_TRUE(allows("fp32[] = MUL(fp32[]=1e-20, fp32[]=1e-20, i8[1]=0)", "0"));
  EXPECT_FALSE(allows("fp32[] = MUL(fp32[]=1e-10, fp32[]=1e-10, i8[1]=0)", "0"));
  EXPECT_FALSE(allows("fp32[] = CAST(fp8e5m2[]=0x01)", "0"));
}

TEST(Bounds, ADotProductsErrorGrowsWithItsTermsAndNotItsResult) {
  EXPECT_TRUE(allows("fp16[1] = REDUCE_SUM(fp16[3]=[2048, 1, -2048]) {axis=0}", "0"));
  EXPECT_FALSE(allows("fp16[1] = REDUCE_SUM(fp16[3]=[2048, 1, -2048]) {axis=0}", "14"));
  EXPECT_FALSE(allows("fp16[1] = REDUCE_SUM(fp16[3]=[0, 1, 0]) {axis=0}", "0.99"));
}

TEST(Bounds, ATransformMayTurnAnInfinityIntoNanButMustKeepANan) {
  const auto transform = [](std::string_view values) {
    return fmt::format("%r: fp32[1,1,3], %i: fp32[1,1,3] = RFFT2D(fp32[1,1,4]={}) output(%r)", values);
  };
  EXPECT_TRUE(allows(transform("[inf, -inf, 0, 0]"), "[nan, inf, inf]"));
  EXPECT_FALSE(allows(transform("[nan, 0, 0, 0]"), "[nan, inf, nan]"));
}

TEST(Bounds, ErrorsAreCarriedThroughAGraphAndIntoIntegers) {
  const std::string start = "%a: fp16[] = ADD(fp16[]=2048, fp16[]=1) %b: fp16[] = SUB(%a, fp16[]=2048) ";
  // Rounded either way, or kept in a wider type.
  for (const std::string_view value : {"0", "1", "2"}) EXPECT_TRUE(allows(start + "output(%b)", value));
  EXPECT_FALSE(allows(start + "output(%b)", "4"));
  const std::string whole =
      start + "%r: fp16[1] = RESHAPE(%b, shape[1]=1) %c: bool[2] = GREATER(fp16[2]=[1, 9], %r) output(%c)";
  EXPECT_TRUE(allows(whole, "[0, 1]"));
  EXPECT_TRUE(allows(whole, "[1, 1]"));
  EXPECT_FALSE(allows(whole, "[1, 0]"));
  EXPECT_FAILS(kUnsupported, "depends on how floats are rounded",
               allows(start + "%c: bool[] = GREATER(%b, fp16[]=1) %y: i8[] = COND_IF(%c) "
                              "{then_graph={output(i8[]=1)}, else_graph={output(i8[]=2)}} output(%y)",
                      "1"));
}

TEST(Bounds, InexactRoundingOnlyLoosensWhatIsNearATie) {
  const auto rescaled = [](int value) {
    return fmt::format(
        "i8[] = RESCALE(i32[]={}, i32[1]=1073741824, i8[1]=32, i32[1]=0, i8[1]=0) "
        "{{scale32=true, rounding_mode=INEXACT_ROUND}}",
        value);
  };
  EXPECT_TRUE(allows(rescaled(10), "2"));
  EXPECT_TRUE(allows(rescaled(10), "3"));
  EXPECT_FALSE(allows(rescaled(11), "2"));
}

}  // namespace
}  // namespace tosafuzz::test
