// Pools, convolutions, their accumulators and their weights.

#include "npu_sim/tests/u85_test.h"

namespace tosafuzz::test::on_u85 {

TEST_F(U85, Pools) {
  ifm(1, {9, 8, 15});
  set(Code::kIfmZeroPoint, 10);
  ofm(1, 3);
  set(Code::kKernelWidthM1, 1);
  set(Code::kIfmPadLeft, 1);
  EXPECT_THAT(run(PoolMode::kSum), ElementsAre(-1, -3, 3));
  EXPECT_THAT(run(PoolMode::kAverage), ElementsAre(-1, -2, 2));
  EXPECT_THAT(run(PoolMode::kMax), ElementsAre(-1, -1, 5));
  set(Code::kIfmZeroPoint, 0);
  EXPECT_THAT(run(PoolMode::kMin), ElementsAre(9, 8, 8));
  EXPECT_THAT(run(PoolMode::kNone), ElementsAre(0, 0, 0));
}

// Arm's FVP gives the right results for the builds of Vela 5.0.0, which state this scale.
TEST_F(U85, AnAverageIgnoresTheScale) {
  ifm(1, {10, 90, 30});
  ofm(1, 2);
  set(Code::kKernelWidthM1, 1);
  scale(Code::kOfmScale, 1 << 30, 31);
  EXPECT_THAT(run(PoolMode::kAverage), ElementsAre(50, 60));
  EXPECT_THAT(run(PoolMode::kSum), ElementsAre(50, 60));
}

TEST_F(U85, AnEmptyWindowIsModelledOnlyWhereTheClampHidesIt) {
  ifm(1, {7});
  ofm(1, 2);
  set(Code::kIfmPadRight, 1);
  EXPECT_FAILS(kUnsupported, "wholly on padding", run(PoolMode::kMax));
  set(Code::kActivation, 0);
  set(Code::kActivationMin, -128);
  set(Code::kActivationMax, 127);
  EXPECT_THAT(run(PoolMode::kMax), ElementsAre(7, -128));
  EXPECT_THAT(run(PoolMode::kMin), ElementsAre(7, 127));
  EXPECT_TRUE(relied_on(Rule::kEmptyWindow));
  EXPECT_FAILS(kUnsupported, "wholly on padding", run(PoolMode::kAverage));
}

TEST_F(U85, ReduceSumAddsChannels) {
  ifm(4, {100000, 200000, 1});
  set(Code::kIfmDepthM1, 2);
  ofm(4, 1);
  scale(Code::kOfmScale, 3, 1);
  EXPECT_THAT(run(PoolMode::kReduceSum), ElementsAre(450002));
  accumulators(kWide);
  EXPECT_THAT(faults(PoolMode::kReduceSum), only("with 48-bit accumulators it gives zeros"));
}

TEST_F(U85, ArgmaxGivesTheFirstPositionAboveTheMaximum) {
  ifm(2, {-9, -2, -5, -2});
  ofm(4, 1);
  set(Code::kKernelWidthM1, 3);
  EXPECT_THAT(run(PoolMode::kArgmaxX), ElementsAre(0x1FFFE));
  deny(Rule::kU85ArgmaxLowBits);
  EXPECT_THAT(run(PoolMode::kArgmaxX), ElementsAre(0x10000));
  set(Code::kKernelWidthM1, 0);
  set(Code::kKernelHeightM1, 1);
  set(Code::kIfmBase0, 4);
  EXPECT_THAT(run(PoolMode::kArgmaxY), ElementsAre(0x10000));
  EXPECT_TRUE(relied_on(Rule::kU85ArgmaxY));
}

TEST_F(U85, KeptAccumulatorsGetTheirBiasOnce) {
  ifm(1, {5, 6});
  weights({-255, 2});
  records({100, 0, 0, 0, 1, 0, 0, 0, 0, 0});
  ofm(4, 1, 0);
  store(kOfmAt, 4, {77});
  accumulators(kSuppress);
  EXPECT_THAT(run(Code::kConv), ElementsAre(77));
  set(Code::kConv, 0);
  accumulators(kKeep);
  EXPECT_THAT(run(Code::kConv), ElementsAre(2 * (-1275 + 12) + 100));
  EXPECT_THAT(faults(Code::kConv), IsEmpty());
}

TEST_F(U85, AccumulatorsFromIfm2JoinBySumOrMaximum) {
  ifm(1, {5, -6});
  ifm2(4, {70000, -9});
  ofm(4, 2);
  accumulators(kFromIfm2);
  EXPECT_THAT(run(PoolMode::kSum), ElementsAre(70005, -15));
  EXPECT_THAT(run(PoolMode::kMax), ElementsAre(70000, -6));
  set(Code::kIfmBase0, 0x7FFFFFF0);
  EXPECT_THAT(run(PoolMode::kNone), ElementsAre(70000, -9));
}

TEST_F(U85, AKeepNeedsOneBlockOfTheSameShape) {
  ifm(1, Ints(8, 1));
  ofm(1, 4);
  accumulators(kKeep);
  EXPECT_THAT(faults(PoolMode::kSum), only("no operation has filled them"));
  accumulators(kSuppress);
  emit(PoolMode::kSum);
  accumulators(kKeep);
  EXPECT_THAT(faults(PoolMode::kSum), IsEmpty());
  block({2, 2, 16});
  EXPECT_THAT(faults(PoolMode::kSum), only("u85-keep: "));
  ofm(1, 2);
  EXPECT_THAT(faults(PoolMode::kSum), only("for [1,2,1] in blocks of [2,2,16], but 0x"));
}

TEST_F(U85, ADilatedKernelSkipsPixels) {
  ifm(1, {1, 50, 3});
  weights({10, 1}, false, 2);
  ofm(4, 1);
  set(Code::kKernelWidthM1, 2);
  set(Code::kKernelStride, field::kDilateX.put(1));
  EXPECT_THAT(run(Code::kConv), ElementsAre(13));
}

TEST_F(U85, SparseWeightsInTheFastFormatOnFourCores) {
  npu_ = "ethos-u85-1024";
  set(Code::kAccFormat, field::kMicroBlock.put(4));
  // Raw bytes. Each core has a turn of 8 runs of 4 channels of 16 inputs, and channel 5 is the second of core 1.
  Bytes stream(32 + 2048);
  stream[0] = 1;
  stream[32 + 512 + 16 + 1] = 3;
  store(0x4000, stream);
  set(Code::kWeightRegion, 1);
  set(Code::kWeightBase, 0x4000);
  set(Code::kWeightLength, std::ssize(stream));
  set(Code::kWeightFormat, field::kFastWeights.put(1) | field::kSparseWeights.put(1));
  ifm(1, {1, 7});
  set(Code::kIfmDepthM1, 1);
  ofm(1, {1, 1, 6}, kGlobal);
  EXPECT_THAT(run(Code::kConv), ElementsAre(0, 0, 0, 0, 0, 21));
  EXPECT_TRUE(relied_on(Rule::kU85FastSparseWeights));
}

TEST_F(U85, WeightsFromIfm2AreItsColumns) {
  ifm(2, {INT16_MIN, 10});
  ifm2(2, {INT16_MIN, 2, 3, 4});
  set(Code::kIfm2StrideX, 4);
  set(Code::kIfmDepthM1, 1);
  ofm(4, {1, 1, 2}, kGlobal);
  EXPECT_THAT(run(Code::kConv, 1), ElementsAre((1 << 30) + 20, 3 * INT16_MIN + 40));
  ifm(1, {1, 10});
  ifm2(1, {1, 2, 3, 4});
  set(Code::kIfm2StrideX, 2);
  set(Code::kIfm2ZeroPoint, -1);
  EXPECT_THAT(run(Code::kConv, 1), ElementsAre(32, 54));
}

TEST(FastWeights, AreRawBytesLessAnAdjustmentOrIndicesIntoAPalette) {
  Bytes stream(32);
  stream[13] = 0xFB;
  stream[14] = 0xFF;  // Entry 0 is -255, entry 1 is 3, and entry 14 is 64.
  stream[15] = 0x0D;
  stream[30] = 0x20;
  stream.insert(stream.end(), {0xE1, 0x04});
  EXPECT_THAT(u85::decode_fast_weights(stream, 3), ElementsAre(3, 64, 0));
  stream[0] = 2;
  EXPECT_THAT(u85::decode_fast_weights(stream, 6), ElementsAre(3, -255, 0, 0, -255, 3));
  stream[0] = 1;
  EXPECT_THAT(u85::decode_fast_weights(stream, 9), ElementsAre(-31 + 5, 4 + 5));
  EXPECT_FAILS(kBadStream, "no header", u85::decode_fast_weights(Bytes(31), 1));
}

}  // namespace tosafuzz::test::on_u85
