// The operators and types of the TOSA 1.1 draft. The values follow from the draft's pseudocode.

#include "oracle/tests/expression.h"

namespace tosafuzz::test {
namespace {

TEST(Draft, Int64KeepsAllItsBitsAndOnlyMulWraps) {
  EXPECT_TRUE(gives("i64[] = ADD(i64[]=9007199254740993, i64[]=2)", "i64[]=9007199254740995"));
  EXPECT_TRUE(gives("i64[] = MUL(i64[]=3037000499, i64[]=-3037000499, i8[1]=0)", "i64[]=-9223372030926249001"));
  EXPECT_TRUE(gives("i64[] = MUL(i64[]=4294967297, i64[]=4294967296, i8[1]=0)", "i64[]=4294967296"));
  EXPECT_TRUE(gives("i64[3] = CLZ(i64[3]=[0, 1, -1])", "i64[3]=[64, 63, 0]"));
  EXPECT_TRUE(gives("i64[] = LOGICAL_RIGHT_SHIFT(i64[]=-1, i64[]=63)", "i64[]=1"));
  EXPECT_TRUE(gives("i32[] = CAST(i64[]=4294967295)", "i32[]=-1"));
  for (const char* text : {"i64[] = ADD(i64[]=9223372036854775807, i64[]=1)", "i64[] = ABS(i64[]=-9223372036854775808)",
                           "i64[] = INTDIV(i64[]=-9223372036854775808, i64[]=-1)",
                           "i64[1] = REDUCE_SUM(i64[2]=4611686018427387904) {axis=0}"}) {
    EXPECT_FAILS(kUnpredictable, "", value_or_throw(evaluate(text, oracle::Path::kPlain))) << text;
  }
}

TEST(Draft, CastsTakeBoolsAndUnsignedIntegers) {
  EXPECT_TRUE(gives("fp32[2] = CAST(bool[2]=[0, 1])", "fp32[2]=[0, 1]"));
  EXPECT_TRUE(gives("bool[4] = CAST(fp32[4]=[0, -0, 0.25, nan])", "bool[4]=[0, 0, 1, 1]"));
  EXPECT_TRUE(gives("i32[2] = CAST(i8[2]=[-1, 5]) {input_unsigned=true}", "i32[2]=[255, 5]"));
}

TEST(Draft, AdaptivePoolsAndRowGatherTakeTheirSizesAsOperands) {
  const std::string window = "shape[2]=[1,2], shape[2]=[1,2], shape[4]=0)";
  EXPECT_TRUE(gives("i8[1,1,2,1] = MAX_POOL2D_ADAPTIVE(i8[1,1,4,1]=[1,5,-3,-2], " + window, "i8[2]=[5, -2]"));
  EXPECT_TRUE(gives(
      "i8[1,1,2,1] = AVG_POOL2D_ADAPTIVE(i8[1,1,4,1]=[1,5,-4,-2], i8[1]=0, i8[1]=0, " + window + " {acc_type=i32}",
      "i8[2]=[3, -3]"));
  const std::string rows = "i8[1,4,1] = ROW_GATHER(i8[1,4,1]=[10,11,12,13], i32[1,2]=";
  EXPECT_TRUE(gives(rows + "[2,0], i32[1]=2)", "i8[4]=[12, 13, 10, 11]"));
  EXPECT_FAILS(kUnpredictable, "", value_or_throw(evaluate(rows + "[3,0], i32[1]=2)", oracle::Path::kPlain)));
}

TEST(Draft, EachBlockOf32HasItsOwnScale) {
  const std::string block = " {block_size=32}";
  EXPECT_TRUE(
      gives("fp32[32] = CAST_FROM_BLOCK_SCALED(fp4e2m1[32]=-1.5, fp8ue8m0[1]=0.25)" + block, "fp32[32]=-0.375"));
  // 32 * (1.5 * 2) * (-2 * 0.5) + 32 * (1.5 * 4) * (-2 * 8)
  EXPECT_TRUE(
      gives("fp32[1,1,1] = MATMUL_T_BLOCK_SCALED(fp6e2m3[1,1,64]=1.5, fp8ue8m0[1,1,2]=[2,4], "
            "fp6e2m3[1,1,64]=-2, fp8ue8m0[1,1,2]=[0.5,8])" +
                block,
            "fp32[]=-3168"));
  // The largest FP4 number is 6, so 48 needs a scale of 8.
  const std::string cast = "%data: fp4e2m1[32], %scale: fp8ue8m0[1] = CAST_TO_BLOCK_SCALED(fp32[32]=48)" + block;
  EXPECT_TRUE(gives(cast + " output(%data)", "fp4e2m1[32]=6"));
  EXPECT_TRUE(gives(cast + " output(%scale)", "fp8ue8m0[1]=8"));
}

}  // namespace
}  // namespace tosafuzz::test
