// Scaling, rounding, clamping and tables.

#include "npu_sim/tests/u85_test.h"

namespace tosafuzz::test::on_u85 {

TEST_F(U85, TheSixRoundingModes) {
  ifm(1, {1, -1, 2, -2, 3, -3});  // In quarters.
  ofm(1, 6);
  const auto rounded = [&](Rounding rounding, int shift) {
    scale(Code::kOfmScale, 1 << (shift - 2), shift, rounding);
    return copy();
  };
  EXPECT_THAT(rounded(Rounding::kNatural, 32), ElementsAre(0, 0, 1, 0, 1, -1));
  EXPECT_THAT(rounded(Rounding::kDoubleSymmetric, 32), ElementsAre(1, 0, 1, -1, 1, -1));
  EXPECT_THAT(rounded(Rounding::kDoubleSymmetric, 31), ElementsAre(0, 0, 1, 0, 1, -1));
  EXPECT_THAT(rounded(Rounding::kSymmetric, 2), ElementsAre(0, 0, 1, -1, 1, -1));
  EXPECT_THAT(rounded(Rounding::kToLower, 2), ElementsAre(0, -1, 0, -1, 0, -1));
  EXPECT_FALSE(relied_on(Rule::kU85RareRounding));
  EXPECT_THAT(rounded(Rounding::kDoubleAsymmetric, 32), ElementsAre(1, 0, 1, 0, 1, 0));
  EXPECT_THAT(rounded(Rounding::kToZero, 2), ElementsAre(0, 0, 0, 0, 0, 0));
  EXPECT_TRUE(relied_on(Rule::kU85RareRounding));
  scale(Code::kOfmScale, 1, 0, Rounding::kSymmetric);
  EXPECT_THAT(copy(), ElementsAre(1, -1, 2, -2, 3, -3));
}

TEST_F(U85, DblMovesTheInnerRoundingOfAnOperand) {
  ifm(1, {1, -2});
  ifm2(1, {0, 0});
  ofm(1, 2);
  const auto sum = [&](int shift, Rounding rounding) {
    scale(Code::kIfmScale, 1 << (shift - 2), shift, rounding, 20);
    return run(Mode::kAdd);
  };
  EXPECT_THAT(sum(12, Rounding::kDoubleSymmetric), ElementsAre(1, -1));
  EXPECT_THAT(sum(11, Rounding::kDoubleSymmetric), ElementsAre(0, 0));
  EXPECT_THAT(sum(13, Rounding::kDoubleSymmetric), ElementsAre(0, -1));
  EXPECT_THAT(sum(12, Rounding::kNatural), ElementsAre(0, 0));
}

TEST_F(U85, TheOutputIsScaledOffsetClampedAndThenWraps) {
  ifm(2, {-100, 0, 100});
  set(Code::kIfmZeroPoint, 0);
  ofm(1, 3);
  scale(Code::kOfmScale, 3, 0);
  set(Code::kOfmZeroPoint, -1);
  EXPECT_THAT(copy(), ElementsAre(-301 + 256, -1, 299 - 256));
  set(Code::kActivation, 0);
  set(Code::kActivationMin, -5);
  set(Code::kActivationMax, 7);
  EXPECT_THAT(copy(), ElementsAre(-5, -1, 7));
  ofm(4, 3);
  set(Code::kOfmZeroPoint, 2);
  EXPECT_THAT(copy(), ElementsAre(-5, 2, 7));

  ofm(2, 3);
  set(Code::kOfmPrecision, kOfm.size_field.put(1) | kGlobal);
  set(Code::kOfmZeroPoint, 0x8000);
  set(Code::kActivationMin, 0x7F00);
  set(Code::kActivationMax, 0x8100);
  EXPECT_THAT(copy(), ElementsAre(0x7F00, -0x8000, -0x7F00));
}

TEST_F(U85, RecordsFollowTheAccumulatorsAndTakeTheGlobalRounding) {
  ifm(1, {3, 3});
  ofm(8, {1, 1, 2}, 0);
  scale(Code::kOfmScale, 99, 9, Rounding::kToLower);
  records({0xFE, 0xFF, 0xFF, 0xFF, 3, 0, 1, 0x80, 0xC1, 0, /**/ 0, 0, 0, 0, 1, 0x80, 2, 0, 0, 0});
  EXPECT_THAT(copy(), ElementsAre(0x10003 / 2, 3 * 0x28001));
  accumulators(kWide);
  EXPECT_THAT(copy(), ElementsAre(0x400000001 / 2, 2 * (3 - 0x7FFF00000000)));
}

TEST_F(U85, AWideResultIsTakenToGetItsZeroPoint) {
  ifm(1, {5});
  ofm(4, 1);
  set(Code::kOfmZeroPoint, 100);
  EXPECT_THAT(copy(), ElementsAre(105));
  EXPECT_TRUE(relied_on(Rule::kU85WideZeroPoint));
  deny(Rule::kU85WideZeroPoint);
  EXPECT_THAT(copy(), ElementsAre(5));
}

TEST_F(U85, ProductsAreExactBeyond64Bits) {
  ifm2(8, {(int64_t{1} << 46) + 5});
  accumulators(kWide | kFromIfm2);
  ofm(8, 1);
  scale(Code::kOfmScale, 3 << 29, 29);
  EXPECT_THAT(run(PoolMode::kNone), ElementsAre((int64_t{3} << 46) + 15));
  EXPECT_TRUE(relied_on(Rule::kU85WideProduct));
  ifm2(8, {int64_t{1} << 47});
  EXPECT_FAILS(kUnsupported, "accumulator that overflows", run(PoolMode::kNone));
}

TEST_F(U85, ByteTablesFollowTheClamp) {
  Ints entries(256);
  entries[5] = 11;
  entries[128 - 3] = -90;
  entries[128 + 5] = 50;
  ifm(1, {-3, 100});
  set(Code::kActivationMax, 5);
  for (const auto& [function, bytes] :
       {std::pair(u85::Function::kS8ToS8, 1), {u85::Function::kS8ToS16, 2}, {u85::Function::kS8ToS32, 4}}) {
    table(function, 1, bytes, entries);
    ofm(bytes, 2);
    EXPECT_THAT(copy(), ElementsAre(-90, 50));
    EXPECT_EQ(relied_on(Rule::kU85Table8To16), bytes == 2);
  }
  table(u85::Function::kU8ToU8, 7, 1, entries);
  ofm(1, 2);
  EXPECT_FAILS(kUnsupported, "table index that is out of range", copy());
  set(Code::kActivationMin, 5);
  EXPECT_THAT(copy(), ElementsAre(11, 11));
}

TEST_F(U85, Int16TablesInterpolate) {
  Ints entries(1024);
  entries[510] = 1000;
  entries[511] = -3;
  ifm(2, {-128, -64, -1});
  table(u85::Function::kS16ToS16, 0, 2, entries);
  ofm(2, 3);
  EXPECT_THAT(copy(), ElementsAre(1000, 999, 997));
  table(u85::Function::kS16ToS32, 0, 2, entries);
  ofm(4, 3);
  EXPECT_THAT(copy(), ElementsAre(128000, 128000 - 192, 128000 - 381));
}

TEST_F(U85, TanhAndSigmoidTakeMoreThan16BitsAndClampLast) {
  Ints entries(1024);
  entries[510] = -1;  // For -2^n up to 0.
  entries[511] = 1;
  entries[1022] = 20000;  // The last.
  entries[1023] = 512;
  ifm(2, {-16, 30000});
  ofm(2, 2);
  scale(Code::kOfmScale, 8, 0);
  table(u85::Function::kTanh, 0, 2, entries);
  EXPECT_THAT(copy(), ElementsAre(-1, 20510));  // -0.5 goes away from zero.
  table(u85::Function::kSigmoid, 0, 2, entries);
  EXPECT_THAT(copy(), ElementsAre(16384, 16384 + 10256));
  ifm(2, {-64, 30000});
  set(Code::kActivationMax, 20000);
  EXPECT_THAT(copy(), ElementsAre(16383, 20000));
}

}  // namespace tosafuzz::test::on_u85
