// Operations that move values, and branches.

#include "formats/limits.h"
#include "npu_sim/tests/u85_test.h"

namespace tosafuzz::test::on_u85 {

TEST_F(U85, ReverseAndTranspose) {
  store(kIfmAt, 1, {0, 1, 2, 3, 4, 5, 6, 7});
  map(kIfm, kIfmAt, 1, 0, {2, 2, 2});
  const auto placed = [&](uint32_t bits) {
    ofm(1, {2, 2, 2}, kGlobal | bits);
    return copy();
  };
  EXPECT_THAT(placed(field::kReverse.put(1)), ElementsAre(4, 5, 6, 7, 0, 1, 2, 3));
  EXPECT_THAT(placed(field::kReverse.put(2)), ElementsAre(2, 3, 0, 1, 6, 7, 4, 5));
  EXPECT_THAT(placed(field::kReverse.put(3)), ElementsAre(1, 0, 3, 2, 5, 4, 7, 6));
  EXPECT_THAT(placed(field::kTranspose.put(1)), ElementsAre(0, 1, 4, 5, 2, 3, 6, 7));
  EXPECT_THAT(placed(field::kTranspose.put(2)), ElementsAre(0, 2, 1, 3, 4, 6, 5, 7));
  EXPECT_THAT(placed(field::kTranspose.put(3)), ElementsAre(0, 4, 1, 5, 2, 6, 3, 7));
  EXPECT_THAT(placed(field::kTranspose.put(6)), ElementsAre(0, 2, 4, 6, 1, 3, 5, 7));
  EXPECT_THAT(placed(field::kTranspose.put(7)), ElementsAre(0, 4, 2, 6, 1, 5, 3, 7));
  EXPECT_FAILS(kBadStream, "reserved transposition", placed(field::kTranspose.put(4)));
}

TEST_F(U85, ResizeReplicatesOnePixel) {
  ifm(1, {-7});
  ofm(4, 3);
  resize_axes(1, 3, 1, 0);
  EXPECT_THAT(run(Code::kResize, 1), ElementsAre(-7, -7, -7));
}

TEST_F(U85, Resize) {
  ifm(1, {10, 50});
  ofm(4, 4);
  resize_axes(2, 4, 3, -1);  // At -1/4, 2/4, 5/4 and 8/4.
  EXPECT_THAT(run(Code::kResize, 0), ElementsAre(40, 120, 200, 200));
  EXPECT_THAT(run(Code::kResize, 2), ElementsAre(10, 50, 50, 50));
  EXPECT_THAT(faults(Code::kResize, 0), IsEmpty());
  ifm(1, {10, 50, 70, 20});
  ofm(4, 3);
  resize_axes(4, 4, 5, 0);
  EXPECT_THAT(run(Code::kResize, 0), ElementsAre(40, 220, 180));
  EXPECT_THAT(run(Code::kResize, 2), ElementsAre(10, 50, 20));
  EXPECT_FAILS(kUnsupported, "replicate", run(Code::kResize, 1));

  ofm(4, 1);
  set(Code::kKernelHeightM1, 1);
  set(Code::kResizeYScaleNM1, 2);
  set(Code::kResizeYOffset, 1);
  EXPECT_THAT(run(Code::kResize, 0), ElementsAre(4 * (2 * 10 + 50)));
}

TEST_F(U85, ResizeHasLimits) {
  ifm(1, {10, 50});
  ofm(4, 2);
  resize_axes(2, 4, 3, 4);
  EXPECT_THAT(faults(Code::kResize), only("its offset 4 is not within n"));
  resize_axes(2, 4, 3, 0);
  block({1, 2, 16});
  EXPECT_THAT(faults(Code::kResize), only("RESIZE_X_STEP has a block step of 0, but a block of 2 needs 3"));
  block({1, 1, 32});
  EXPECT_THAT(faults(Code::kResize), only("32 channels"));
  block({1, 1, 16});
  scale(Code::kOfmScale, 2, 17);
  EXPECT_THAT(faults(Code::kResize), only("a multiplier of 1"));
}

TEST_F(U85, UpscalingIsModelledOnlyForWholePixels) {
  ifm(1, {11});
  ofm(1, {2, 2}, kGlobal);
  set(Code::kIfmUpscale, 2);
  EXPECT_THAT(copy(), ElementsAre(11, 0, 0, 0));
  EXPECT_TRUE(relied_on(Rule::kU85Upscale));
  ofm(1, 2);
  EXPECT_FAILS(kUnsupported, "ends within an upscaled pixel", copy());
}

TEST_F(U85, GatherInThreeDimensionsWithWideIndices) {
  store(kIfmAt, 1, {10, 11, 12, 13, 14, 15, 16, 17, 18, 19});
  store(kOfmAt, 1, Ints(5));
  ofm_size_ = 5;
  indexed_dma(field::kDmaExtraAxes.put(2) | field::kDmaIndexed.put(1), 0, {3, 0, 99, 1, 1});
  set(Code::kDma0Size0, 2);
  set(Code::kDma0Size1, 2);
  set(Code::kDma0IdxSkip1, 4);
  set(Code::kDma0SrcStride0, 2);
  set(Code::kDma0SrcStride1, 7);
  set(Code::kDma0DstStride0, 1);
  set(Code::kDma0DstStride1, 3);
  EXPECT_THAT(run(Code::kDmaStart), ElementsAre(16, 10, 0, 19, 19));
  set(Code::kDma0IdxMax, 2);
  EXPECT_THAT(faults(Code::kDmaStart), only("the index at 0x1000 is 3, outside 0 to 2"));
  EXPECT_FALSE(relied_on(Rule::kU85StridedDma));
  set(Code::kDma0SrcRegion, 1 | field::kDmaExtraAxes.put(2));
  EXPECT_THAT(run(Code::kDmaStart), ElementsAre(10, 12, 0, 17, 19));
  EXPECT_TRUE(relied_on(Rule::kU85StridedDma));
  // Vela writes this for 65,536.
  set(Code::kDma0Size0, 0);
  EXPECT_FAILS(kUnsupported, "a DMA of no rows", run(Code::kDmaStart));
}

TEST_F(U85, ScatterOfOneRowNeedsItsSize) {
  store(kIfmAt, 1, {9});
  store(kOfmAt, 1, Ints(5));
  ofm_size_ = 5;
  indexed_dma(0, field::kDmaIndexed.put(1), {2});
  set(Code::kDma0DstStride0, 2);
  EXPECT_THAT(faults(Code::kDmaStart), only("needs DMA0_SIZE0 1, but it was never set"));
  set(Code::kDma0Size0, 1);
  EXPECT_THAT(run(Code::kDmaStart), ElementsAre(0, 0, 0, 0, 9));
}

TEST_F(U85, ABranchTakesBitZeroOfTheLastResultAndLoopsAreBounded) {
  const auto halve_while_odd = [&](int64_t start) {
    store(kOfmAt, 1, {start});
    return run(Code::kIrq);
  };
  ofm(1, 1);
  map(kIfm, kOfmAt, 1);
  scale(Code::kOfmScale, 1, 1, Rounding::kToLower);
  const auto top = std::ssize(stream_);
  emit(PoolMode::kSum);
  set(Code::kBranch, top, 1);
  EXPECT_THAT(halve_while_odd(0b1001110), ElementsAre(0b100));
  for (const std::string name : {"commands", "loop-trips", "loop-work"}) {
    const formats::ScopedLimits lower(name + "=999");
    EXPECT_FAILS(kUnsupported, "raise it with --limit " + name, halve_while_odd(-1));
  }
  set(Code::kBranch, std::ssize(stream_) + 12, 0);
  emit(PoolMode::kSum);
  EXPECT_THAT(halve_while_odd(8), ElementsAre(4));
  ofm(1, 2);
  emit(PoolMode::kNone);
  EXPECT_THAT(faults(Code::kBranch, 1), only("u85-branch-flag"));
  set(Code::kBranch, 2, 0);
  EXPECT_THAT(faults(), only("no command begins at its target"));
}

}  // namespace tosafuzz::test::on_u85
