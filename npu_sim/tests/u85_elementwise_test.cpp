// Elementwise operations, alone and in chains.

#include "npu_sim/tests/u85_test.h"

namespace tosafuzz::test::on_u85 {

TEST_F(U85, ArithmeticOperations) {
  ifm(2, {-7, 7, 2});
  ifm2(2, {2, -2, 2});
  ofm(2, 3);
  EXPECT_THAT(run(Mode::kDiv), ElementsAre(-3, -3, 1));
  scale(Code::kOfmScale, 2, 0);
  EXPECT_THAT(run(Mode::kMul), ElementsAre(-28, -28, 8));
  EXPECT_THAT(run(Mode::kMin), ElementsAre(-14, -4, 4));
  EXPECT_THAT(run(Mode::kMax), ElementsAre(4, 14, 4));
  EXPECT_THAT(run(Mode::kAbs), ElementsAre(14, 14, 4));
  scale(Code::kIfmScale, 3, 0);
  scale(Code::kIfm2Scale, 5, 0);
  EXPECT_THAT(run(Mode::kAdd), ElementsAre(-22, 22, 32));
  EXPECT_THAT(run(Mode::kSub), ElementsAre(-62, 62, -8));
  EXPECT_THAT(run(Mode::kLeakyRelu), ElementsAre(-70, 42, 12));
}

TEST_F(U85, OnlyMulOf32BitsIgnoresTheMultiplier) {
  ifm(4, {65537, -3});
  ifm2(4, {65537, 1});
  ofm(4, 2);
  scale(Code::kOfmScale, 3, 0);
  EXPECT_THAT(run(Mode::kMul), ElementsAre(131073, -3));
  EXPECT_THAT(run(Mode::kAdd), ElementsAre(393222, -6));
  scale(Code::kOfmScale, 3, 1);
  EXPECT_THAT(run(Mode::kMul), ElementsAre(INT32_MIN + 65537, -1));
  ifm2(4, {16, 31});
  scale(Code::kOfmScale, 1, 0);
  EXPECT_THAT(run(Mode::kShl), ElementsAre(65536, INT32_MIN));
}

TEST_F(U85, ComparisonsAndBitOperations) {
  ifm(1, {-4, 6, 6});
  ifm2(1, {6, 6, 3});
  ofm(1, 3);
  EXPECT_THAT(run(Mode::kEqual), ElementsAre(0, -1, 0));
  EXPECT_THAT(run(Mode::kNotEqual), ElementsAre(-1, 0, -1));
  EXPECT_THAT(run(Mode::kGreaterEqual), ElementsAre(0, -1, -1));
  EXPECT_THAT(run(Mode::kGreater), ElementsAre(0, 0, -1));
  EXPECT_THAT(run(Mode::kAnd), ElementsAre(4, 6, 2));
  EXPECT_THAT(run(Mode::kOr), ElementsAre(-2, 6, 7));
  EXPECT_THAT(run(Mode::kXor), ElementsAre(-6, 0, 5));
  EXPECT_THAT(run(Mode::kNot), ElementsAre(3, -7, -7));
  EXPECT_THAT(run(Mode::kAndNot), ElementsAre(-8, 0, 4));
  EXPECT_THAT(run(Mode::kClz), ElementsAre(0, 29, 29));
}

TEST_F(U85, AShiftIntoAWiderResultRestsOnARule) {
  ifm(1, {-7, 100});
  ifm2(1, {0, 1});
  ofm(2, 2);
  EXPECT_THAT(run(Mode::kLsr), ElementsAre(249, 50));
  EXPECT_THAT(run(Mode::kShl), ElementsAre(-7, 200));
  EXPECT_TRUE(relied_on(Rule::kU85WideShift));
  deny(Rule::kU85WideShift);
  EXPECT_THAT(run(Mode::kLsr), ElementsAre(-7, 50));
  EXPECT_THAT(run(Mode::kShl), ElementsAre(-7, -56));
}

TEST_F(U85, ShrObeysTheRoundingModeAndLsrDoesNot) {
  ifm(1, {-1, 3, 65});
  ifm2(1, {1, 1, 2});
  ofm(1, 3);
  EXPECT_THAT(run(Mode::kShr), ElementsAre(0, 2, 16));
  EXPECT_THAT(run(Mode::kLsr), ElementsAre(127, 1, 16));
  EXPECT_THAT(run(Mode::kShl), ElementsAre(-2, 6, 4));
  scale(Code::kOfmScale, 1, 0, Rounding::kToLower);
  EXPECT_THAT(run(Mode::kShr), ElementsAre(-1, 1, 16));
  ifm2(1, {32, 0, 0});
  EXPECT_FAILS(kUnsupported, "shift amount", run(Mode::kShr));
  EXPECT_FAILS(kUnsupported, "division by zero", run(Mode::kDiv));
}

TEST_F(U85, EitherOperandMayBroadcastOrBeAScalar) {
  ifm(1, {10, 20, 30});
  ifm2(1, {1, 2});
  ofm(1, {2, 2, 1}, kGlobal);
  set(Code::kIfmBroadcast, field::kBroadcastWidth.put(1));
  set(Code::kIfm2Broadcast, field::kBroadcastHeight.put(1));
  EXPECT_THAT(run(Mode::kSub), ElementsAre(9, 8, 19, 18));
  ofm(1, {2, 1, 2}, kGlobal);
  EXPECT_THAT(run(Mode::kSub), ElementsAre(9, 18, 19, 28));
  set(Code::kIfmBroadcast, field::kScalar.put(1));
  set(Code::kOpScalar, 0xFE);
  set(Code::kIfmZeroPoint, -6);
  scale(Code::kIfmScale, 5, 1);
  EXPECT_THAT(run(Mode::kSub), ElementsAre(9, 8, 9, 8));
}

TEST_F(U85, AChainNarrowsEachResultAndTouchesNoMemory) {
  ifm(1, {100, -3});
  ofm(1, 2, kGlobal | kChained);
  set(Code::kOfmRegion, 2);
  set(Code::kOfmBase0, 0x7FFFFFF0);
  scale(Code::kOfmScale, 2, 0);
  emit(PoolMode::kSum);
  ifm2(1, {}, kChained);
  set(Code::kIfm2Region, 2);
  set(Code::kIfm2ZeroPoint, 4);
  ofm(2, 2);
  scale(Code::kOfmScale, 1, 0);
  EXPECT_THAT(run(Mode::kSub), ElementsAre(100 - (200 - 256 - 4), 7));
  EXPECT_THAT(faults(Mode::kSub), IsEmpty());
  emit(Mode::kSub);
  EXPECT_THAT(faults(Mode::kSub), only("reads chaining buffer 2, which no member of its chain has written"));
}

TEST_F(U85, ChainsHaveLimits) {
  ifm(1, {1});
  ifm2(1, {1});
  ofm(1, 1, kGlobal | kChained);
  EXPECT_THAT(faults(PoolMode::kNone), only("cannot start a chain"));
  emit(Mode::kAdd);
  EXPECT_THAT(faults(PoolMode::kSum), only("only ELEMENTWISE can continue a chain"));
  ifm(1, {}, kChained);
  emit(Mode::kAdd);
  EXPECT_THAT(faults(Mode::kAdd), only("3 members and 4 inputs from memory"));
  emit(Mode::kNot);
  EXPECT_THAT(faults(Mode::kNot), IsEmpty());
  emit(Mode::kNot);
  EXPECT_THAT(faults(Mode::kNot), only("5 members"));
}

}  // namespace tosafuzz::test::on_u85
