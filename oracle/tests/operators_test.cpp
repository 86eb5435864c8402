// Corners that random data seldom meets. The values are worked out from the specification's pseudocode.

#include <hwy/targets.h>

#include "oracle/tests/expression.h"

namespace tosafuzz::test {
namespace {

/// Checks the plain path, and the vector path on each instruction set.
void expect(std::string_view text, const Ints& values) {
  SCOPED_TRACE(text);
  EXPECT_EQ(value_or_throw(evaluate(text, oracle::Path::kPlain)), values);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_EQ(value_or_throw(evaluate(text, oracle::Path::kVector)), values) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Operators, RescaleRoundsTiesUpward) {
  expect("i8[4] = RESCALE(i8[4]=[2,-2,6,-6], i16[1]=1, i8[1]=2, i8[1]=0, i8[1]=0) {rounding_mode=SINGLE_ROUND}",
         {1, 0, 2, -1});
}

TEST(Operators, DoubleRoundingActsOnlyAboveShift31) {
  const auto quarter = [](int multiplier, int shift, std::string_view mode) {
    return fmt::format(
        "i8[4] = RESCALE(i32[4]=[1,-1,2,-2], i32[1]={}, i8[1]={}, i32[1]=0, i8[1]=0) {{scale32=true, "
        "rounding_mode={}}}",
        multiplier, shift, mode);
  };
  expect(quarter(1 << 30, 32, "SINGLE_ROUND"), {0, 0, 1, 0});
  expect(quarter(1 << 30, 32, "DOUBLE_ROUND"), {1, 0, 1, -1});
  expect(quarter(1 << 29, 31, "DOUBLE_ROUND"), {0, 0, 1, 0});
}

TEST(Operators, RescaleReadsAndWritesUnsignedBits) {
  expect(
      "i16[2] = RESCALE(i8[2]=[-1,0], i16[1]=4, i8[1]=2, i8[1]=-128, i16[1]=0) {rounding_mode=SINGLE_ROUND, "
      "input_unsigned=true}",
      {127, -128});
  expect(
      "i16[2] = RESCALE(i16[2]=[-1,0], i16[1]=4, i8[1]=2, i16[1]=-32768, i16[1]=0) {rounding_mode=SINGLE_ROUND, "
      "input_unsigned=true}",
      {32767, -32768});
  expect(
      "i8[3] = RESCALE(i16[3]=[-300,0,300], i16[1]=4, i8[1]=2, i16[1]=0, i8[1]=-56) {rounding_mode=SINGLE_ROUND, "
      "output_unsigned=true}",
      {0, -56, -1});
}

TEST(Operators, RescaleTakesAll48Bits) {
  expect(
      "i32[2] = RESCALE(i48[2]=[140737488355327,-140737488355328], i16[1]=32767, i8[1]=47, i48[1]=0, i32[1]=0) "
      "{rounding_mode=SINGLE_ROUND}",
      {32767, -32767});
}

TEST(Operators, MulWrapsWithoutAShiftAndRoundsWithOne) {
  expect("i32[] = MUL(i32[]=65537, i32[]=65537, i8[1]=0)", {131073});
  expect("i32[2] = MUL(i32[2]=[3,-3], i32[1]=1, i8[1]=1)", {2, -1});
  expect("i32[] = MUL(i32[]=-2147483648, i32[]=-2147483648, i8[1]=63)", {1});
}

TEST(Operators, ShiftsWorkAtTheTypesWidth) {
  expect("i8[2] = LOGICAL_LEFT_SHIFT(i8[2]=[3,-1], i8[1]=7)", {-128, -128});
  expect("i16[2] = LOGICAL_RIGHT_SHIFT(i16[1]=-1, i16[2]=[0,15])", {-1, 1});
  expect("i32[2] = LOGICAL_RIGHT_SHIFT(i32[1]=-1, i32[2]=[1,31])", {INT32_MAX, 1});
  expect("i8[3] = ARITHMETIC_RIGHT_SHIFT(i8[3]=[-3,3,3], i8[3]=[1,1,0])", {-2, 1, 3});
  expect("i32[4] = ARITHMETIC_RIGHT_SHIFT(i32[4]=[-3,3,3,2147483647], i32[4]=[1,1,0,31]) {round=true}", {-1, 2, 3, 1});
}

TEST(Operators, UnaryCorners) {
  expect("i32[4] = CLZ(i32[4]=[0,1,-1,65536])", {32, 31, 0, 15});
  expect("i8[2] = NEGATE(i8[2]=[-128,100], i8[1]=10, i8[1]=-5)", {127, -95});
  expect("i8[2] = CAST(i32[2]=[384,-129])", {-128, 127});
  expect("bool[2] = CAST(i16[2]=[256,0])", {1, 0});
}

TEST(Operators, IntdivTruncatesTowardZero) {
  expect("i32[4] = INTDIV(i32[4]=[-7,7,-2147483648,2147483646], i32[4]=[2,-2,1,2147483647])", {-3, -3, INT32_MIN, 0});
}

TEST(Operators, ArgmaxTakesTheFirstMaximum) {
  expect("i32[2] = ARGMAX(i8[3,2]=[-128,1, -128,5, -128,5]) {axis=0}", {0, 1});
}

TEST(Operators, AveragesLeaveOutPaddingAndRoundTiesAwayFromZero) {
  expect(
      "i8[1,1,3,2] = AVG_POOL2D(i8[1,1,2,2]=[1,-1, 2,-2], i8[1]=0, i8[1]=0) {kernel=[1,2], stride=[1,1], "
      "pad=[0,0,1,1], acc_type=i32}",
      {1, -1, 2, -2, 2, -2});
}

TEST(Operators, MaxPoolIgnoresPadding) {
  expect("i16[1,2,1,1] = MAX_POOL2D(i16[1,1,1,1]=-32768) {kernel=[2,1], stride=[1,1], pad=[1,1,0,0]}",
         {-32768, -32768});
}

TEST(Operators, ConvolutionPaddingIsTheZeroPoint) {
  expect(
      "i32[1,1,3,1] = CONV2D(i8[1,1,2,1]=[5,7], i8[1,1,2,1]=[11,101], i32[1]=1000, i8[1]=4, i8[1]=1) {pad=[0,0,1,1], "
      "stride=[1,1], dilation=[1,1], acc_type=i32}",
      {1100, 1310, 1030});
}

TEST(Operators, AConvolutionThatIsNearlyAllPaddingTakesLittleMemory) {
  expect(
      "i32[1,2,2,1] = CONV2D(i8[1,1,1,64]=1, i8[1,1,1,64]=2, i32[1]=3, i8[1]=0, i8[1]=0) {pad=[8192,0,8192,0], "
      "stride=[8192,8192], dilation=[1,1], acc_type=i32}",
      {3, 3, 3, 131});
}

TEST(Operators, ASumMayReachTheEndOfItsType) {
  // 131071 * 16384 + 16383 is INT32_MAX.
  expect(
      "i32[1,1,1,1] = CONV2D(i8[1,1,1,131071]=-128, i8[1,1,1,131071]=-128, i32[1]=16383, i8[1]=0, i8[1]=0) "
      "{pad=[0,0,0,0], stride=[1,1], dilation=[1,1], acc_type=i32}",
      {INT32_MAX});
  expect("i48[1,1,1] = MATMUL(i16[1,1,1000]=-32768, i16[1,1000,1]=-32768, i16[1]=0, i16[1]=0)", {int64_t{1000} << 30});
}

TEST(Operators, ResizeClampsAtTheEdges) {
  expect(
      "i32[1,1,5,1] = RESIZE(i8[1,1,2,1]=[10,20], shape[4]=[1,1,2,1], shape[2]=[0,-1], shape[2]=[0,1]) {mode=BILINEAR}",
      {20, 20, 30, 40, 40});
  expect("i8[1,1,3,1] = RESIZE(i8[1,1,2,1]=[10,20], shape[4]=[1,1,2,1], shape[2]=0, shape[2]=0) {mode=NEAREST}",
         {10, 20, 20});
}

TEST(Oracle, RefusesInputsThatDoNotFitAndWorkBeyondItsLimit) {
  const tosa::Graph graph = tosa::parse_graph("input %x: i32[2] %y: i32[2] = ABS(%x) output(%y)");
  const std::vector wrong{tosa::Tensor::filled({tosa::DType::kInt8, {2}}, 0)};
  EXPECT_FAILS(kBadInput, "has 1 inputs, but 0", value_or_throw(oracle::run(graph, {})));
  EXPECT_FAILS(kBadInput, "is i32[2], but i8[2] is given", value_or_throw(oracle::run(graph, wrong)));
  EXPECT_FAILS(
      kUnsupported, "steps",
      value_or_throw(evaluate(
          "i8[1,8192,8192,1] = MAX_POOL2D(i8[1,1,1,1]=0) {kernel=[8192,8192], stride=[1,1], pad=[8191,8191,8191,8191]}",
          oracle::Path::kVector)));
}

}  // namespace
}  // namespace tosafuzz::test
