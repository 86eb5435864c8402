// Streams that ask for more than the NPU has.

#include "npu_sim/tests/u85_test.h"

namespace tosafuzz::test::on_u85 {

TEST_F(U85, BlocksMustFit) {
  ifm(2, Ints(2048));
  ofm(2, {1, 2}, kGlobal);
  block({16, 32, 16});
  EXPECT_THAT(faults(PoolMode::kSum), IsEmpty());
  accumulators(kWide);
  EXPECT_THAT(faults(PoolMode::kSum), only("needs 65536 bytes of accumulators, but there are 32768"));
  accumulators(0);
  set(Code::kKernelStride, 0x240);
  ofm(2, {16, 32, 1}, kGlobal);
  EXPECT_THAT(faults(PoolMode::kSum), IsEmpty());
  ofm(2, {16, 32, 2}, kGlobal);
  EXPECT_THAT(faults(PoolMode::kSum), only("needs 17296 bytes of IFM memory, but there are 16384"));
}

TEST_F(U85, ReversingAndTransposingHaveLimits) {
  ifm(1, {1});
  ofm(1, 1, kGlobal | field::kTranspose.put(2));
  EXPECT_THAT(faults(Mode::kNot), IsEmpty());
  block({1, 4, 256});
  EXPECT_THAT(faults(Mode::kNot), only("stored as [1,256,4], exceeds [128,128,1024]"));
  block({1, 4, 32});
  ofm(1, 1, kGlobal | field::kTranspose.put(2) | field::kLayout.put(1));
  EXPECT_THAT(faults(Mode::kNot), only("not whole bricks"));
  ofm(1, 1, kGlobal | field::kReverse.put(3));
  EXPECT_THAT(faults(PoolMode::kSum), only("reverses the depth in blocks of 32"));
  ofm(1, 1, kGlobal | field::kTranspose.put(1));
  EXPECT_THAT(faults(Mode::kNot), only("ELEMENTWISE cannot reverse or transpose"));
  ofm(1, 1, kGlobal | field::kTranspose.put(1) | field::kReverse.put(1));
  EXPECT_THAT(faults(PoolMode::kSum), only("more than one of reversed, transposed and chained"));
}

TEST_F(U85, EachSizeHasItsOwnMicroblocks) {
  ifm(1, {1});
  ofm(1, 1);
  const auto legal = [&](const char* size, int micro_block) {
    npu_ = fmt::format("ethos-u85-{}", size);
    set(Code::kAccFormat, field::kMicroBlock.put(micro_block));
    return faults(PoolMode::kSum).empty();
  };
  EXPECT_TRUE(legal("128", 0) && legal("256", 1) && legal("512", 2) && legal("1024", 4) && legal("2048", 5));
  EXPECT_FALSE(legal("128", 1) || legal("256", 3) || legal("512", 4) || legal("1024", 3) || legal("2048", 4));
  ifm(2, {1});
  EXPECT_TRUE(legal("128", 1));
  EXPECT_FALSE(legal("128", 0));
}

TEST_F(U85, InputsHaveLimits) {
  ifm(4, {1});
  ifm2(2, {1});
  ofm(4, 1);
  EXPECT_THAT(faults(PoolMode::kSum), only("cannot take 32-bit input"));
  EXPECT_THAT(faults(Mode::kAdd), only("differ in width"));
  ifm(2, Ints(9));
  scale(Code::kIfm2Scale, 3, 0);
  EXPECT_THAT(faults(Mode::kAdd), IsEmpty());
  EXPECT_THAT(faults(Mode::kMul), only("its IFM2 cannot have a scale"));
  scale(Code::kOfmScale, 3, 0);
  EXPECT_THAT(faults(Mode::kShl), only("its OFM cannot have a scale"));
  set(Code::kKernelWidthM1, 8);
  EXPECT_THAT(faults(PoolMode::kAverage), only("its kernel is 1x9"));
  set(Code::kIfmZeroPoint, 1);
  EXPECT_THAT(faults(PoolMode::kSum), only("its 16-bit IFM has the zero point 1"));
}

TEST_F(U85, SparseWeightsMustBeSparse) {
  ifm(1, {1, 2, 3, 4, 5});
  ofm(4, 1);
  weights({1, 0, 0, -127, 9}, true);
  EXPECT_THAT(run(Code::kConv), ElementsAre(1 - 508 + 45));
  EXPECT_THAT(faults(Code::kConv), IsEmpty());
  EXPECT_THAT(faults(Code::kDepthwise), only("DEPTHWISE has no fast or sparse weights"));
  weights({1, 1, 0, 1, 9}, true);
  EXPECT_THAT(faults(Code::kConv), only("not sparse"));
}

}  // namespace tosafuzz::test::on_u85
