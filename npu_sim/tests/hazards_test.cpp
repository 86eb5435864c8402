// What running commands in order would hide. Each test shows a stream on both sides of the line.

#include "npu_sim/isa/u85_commands.h"
#include "npu_sim/tests/stream_test.h"

namespace tosafuzz::test {
namespace {

using npu_sim::Extent;
using ::testing::AllOf;

class Hazards : public StreamTest, public ::testing::WithParamInterface<const char*> {
 protected:
  static constexpr int64_t kSpareAt = 0x5000;

  explicit Hazards(const char* npu = GetParam()) : StreamTest(npu) {
    store(kIfmAt, Bytes(0x1000, 1));
    if (!is_u85()) set(Code::kAbStart, npu_.contains("u65") ? 30 : 10);
  }

  bool is_u85() const { return npu_.contains("u85"); }

  /// Sets up a POOL MAX from one dense map to another.
  void prepare(int64_t from, int64_t to, const Extent& extent = {1, 1, 16}) {
    map(kIfm, from, 1, 0, extent);
    ofm(1, extent, kGlobal);
    set(Code::kOfmBase0, to);
  }
  void copy(int64_t from, int64_t to, const Extent& extent = {1, 1, 16}) {
    prepare(from, to, extent);
    set(Code::kPool, 0);
  }
  std::vector<std::string> faults_with_blockdep(int blockdep) {
    set(Code::kBlockdep, blockdep);
    return faults(Code::kPool);
  }
};

INSTANTIATE_TEST_SUITE_P(Families, Hazards, ::testing::Values("ethos-u55-128", "ethos-u65-256", "ethos-u85-512"));

TEST_P(Hazards, TheReservedBitsOfAWaitAreNoPartOfItsCount) {
  dma(kIfmAt, 1, kSpareAt, 16);
  set(Code::kDmaWait, is_u85() ? 4 : 16);
  copy(kSpareAt, kOfmAt);
  set(Code::kKernelWait, is_u85() ? 2 : 4);
  dma(kIfmAt, 1, kSpareAt, 16);
  EXPECT_THAT(faults(), IsEmpty());
}

TEST_P(Hazards, AnOperationMustWaitForADma) {
  dma(kIfmAt, 1, kSpareAt, 32);
  const std::string place = fmt::format("{:#06x} DMA_START", stream_.size() - 4);
  prepare(kSpareAt + 24, kOfmAt, {1, 1, 8});
  EXPECT_THAT(faults(Code::kPool), only("POOL MAX: reads bytes 0x5018 to 0x501f of region 1, which " + place +
                                        " may still be writing; a DMA_WAIT is missing"));
  prepare(0x100, kIfmAt + 31);
  EXPECT_THAT(faults(Code::kPool),
              only("writes bytes 0x1f to 0x1f of region 1, which " + place + " may still be reading"));
  prepare(kIfmAt, kSpareAt + 32);
  EXPECT_THAT(faults(Code::kPool), IsEmpty());
  prepare(kIfmAt, kSpareAt);
  set(Code::kDmaWait, 1);
  EXPECT_THAT(faults(Code::kPool), only("dma-wait: "));
  set(Code::kDmaWait, 0);
  EXPECT_THAT(faults(Code::kPool), IsEmpty());
}

TEST_P(Hazards, OnlySoManyDmasAreUnfinished) {
  dma(kIfmAt, 1, kSpareAt, 16);
  prepare(kSpareAt, kOfmAt);
  int in_flight = 0;
  while (!faults(Code::kPool).empty()) dma(kIfmAt, 1, kSpareAt + int64_t{16} * ++in_flight, 16);
  EXPECT_EQ(in_flight, is_u85() ? 4 : npu_.contains("u65") ? 2 : 1);

  // They are not ordered among themselves.
  dma(kSpareAt + int64_t{16} * in_flight, 1, 0x6000, 16);
  EXPECT_EQ(faults().size(), in_flight > 1 ? 1 : 0);
}

TEST_P(Hazards, ADmaMustWaitForTheLastTwoOperations) {
  dma(0x100, 1, kIfmAt, 16);
  set(Code::kDmaWait, 0);
  copy(kIfmAt, kOfmAt);
  EXPECT_THAT(faults(Code::kDmaStart),
              ElementsAre(AllOf(HasSubstr("kernel-wait: "), HasSubstr("POOL MAX may still be reading"))));
  copy(0x200, kSpareAt);
  EXPECT_THAT(faults(Code::kDmaStart), only("a KERNEL_WAIT is missing"));
  const Bytes two = stream_;
  set(Code::kKernelWait, 1);
  EXPECT_THAT(faults(Code::kDmaStart), IsEmpty());
  stream_ = two;
  copy(0x200, kSpareAt);
  EXPECT_THAT(faults(Code::kDmaStart), IsEmpty());
}

TEST_P(Hazards, InterleavedBytesDoNotConflict) {
  prepare(kIfmAt, kOfmAt, {1, 4, 16});
  set(Code::kOfmStrideX, 32);
  set(Code::kPool, 0);
  dma(0x100, 1, kOfmAt + 16, 16);
  EXPECT_THAT(faults(), IsEmpty());
  dma(0x100, 1, kOfmAt + 64, 48);
  EXPECT_THAT(faults(), only("writes 32 of bytes 0x2040 to 0x206f"));
}

TEST_P(Hazards, BlockdepCountsJobsAndBlocks) {
  copy(kIfmAt, kSpareAt, {2, 12, 16});  // Three blocks.
  prepare(kSpareAt, kOfmAt, {2, 12, 16});
  EXPECT_THAT(faults_with_blockdep(2), IsEmpty());
  EXPECT_THAT(faults_with_blockdep(3), only("BLOCKDEP 3 is too high: job 1 reads 128 of bytes 0x5000 to 0x50ff"));

  // With a wider kernel the first block needs the second too.
  set(Code::kKernelWidthM1, 1);
  set(Code::kIfmPadRight, 1);
  EXPECT_THAT(faults_with_blockdep(1), IsEmpty());
  EXPECT_THAT(faults_with_blockdep(2), only("writes in block 2 of 3"));
  set(Code::kKernelWait, 0);
  EXPECT_THAT(faults_with_blockdep(3), IsEmpty());
}

TEST_P(Hazards, BlocksGoDepthFirstAndALaterJobMayReadALaterBlock) {
  copy(kIfmAt, kSpareAt, {2, 8, 32});
  prepare(kSpareAt + 16, kOfmAt, {2, 8, 32});
  set(Code::kOfmDepthM1, 15);  // This reads the second block and then the fourth.
  EXPECT_THAT(faults_with_blockdep(1), IsEmpty());
  EXPECT_THAT(faults_with_blockdep(2), only("job 2 reads"));
}

TEST_P(Hazards, OnlyTheU55MayTakeALargeKernelInSeveralJobs) {
  copy(kIfmAt, kSpareAt, {1, 12, 16});
  prepare(kSpareAt, kOfmAt);
  set(Code::kKernelWidthM1, 8);
  EXPECT_EQ(faults_with_blockdep(1).size(), is_u85() ? 1 : 0);
}

TEST_P(Hazards, StridesHave40BitsExceptOnTheU55) {
  prepare(kIfmAt, kOfmAt, {2, 1, 16});
  set(Code::kOfmStrideY, -16, 0xFF);
  EXPECT_THAT(faults(Code::kPool), IsEmpty());
  set(Code::kOfmStrideY, 16, 1);
  EXPECT_EQ(faults(Code::kPool).size(), npu_.contains("u55") ? 0 : 1);
}

TEST_P(Hazards, ABlockMayOverwriteOnlyWhatNoLaterOneReads) {
  const Extent three_blocks{1, 12, 16};
  for (const int64_t to : {0x100, 0xF0}) {
    prepare(0x100, to, three_blocks);
    EXPECT_THAT(faults(Code::kPool), IsEmpty());
  }
  prepare(0x100, 0x110, three_blocks);
  EXPECT_THAT(faults(Code::kPool),
              only("block 2 of 3 reads bytes 0x140 to 0x14f of region 1, which earlier blocks have overwritten"));
}

TEST_P(Hazards, UnwrittenBytesTravelByDmaAndCountOnlyWhenUsed) {
  dma(0xFF0, 1, kSpareAt, 32);
  set(Code::kDmaWait, 0);
  prepare(kSpareAt, kOfmAt);
  EXPECT_THAT(faults(Code::kPool), IsEmpty());
  prepare(kSpareAt + 2, kOfmAt);
  EXPECT_THAT(faults(Code::kPool),
              only("reads bytes 0x5010 to 0x5011 of region 1 as its IFM, but nothing has written them"));

  // A stride of 2 steps over the unwritten pixel in the middle.
  store(kSpareAt + 32, Bytes(16));
  prepare(kSpareAt, kOfmAt, {1, 2, 16});
  set(Code::kKernelStride, field::kStrideXLow.put(1));
  EXPECT_THAT(faults(Code::kPool), IsEmpty());
}

TEST_P(Hazards, ATableMustBeLoadedAndWaitedFor) {
  prepare(kIfmAt, kOfmAt);
  set(Code::kActivation, is_u85() ? 4 : 16);
  EXPECT_THAT(faults(Code::kPool), only("of the NPU's own memory as its table, but nothing has written them"));
  dma(kIfmAt, 0x103, is_u85() ? 0 : npu_sim::npu_named(npu_).table_address(), 256);
  EXPECT_THAT(faults(Code::kPool), only("dma-wait: "));
}

TEST_P(Hazards, BricksAndWideElementsAreAligned) {
  prepare(kIfmAt, kOfmAt + 8);
  EXPECT_THAT(faults(Code::kPool), IsEmpty());
  map(kOfm, kOfmAt + 8, 1, kGlobal | field::kLayout.put(1));
  EXPECT_THAT(faults(Code::kPool), only("alignment: "));
  map(kOfm, kOfmAt + 1, 2, kGlobal);
  EXPECT_THAT(faults(Code::kPool), only("OFM_BASE0 is 0x2001, not a multiple of 2"));
}

TEST_P(Hazards, OnlyTheU55AlignsEveryDma) {
  dma(kIfmAt, 1, kSpareAt, 17);
  EXPECT_EQ(faults().size(), npu_.contains("u55") ? 1 : 0);
}

TEST_P(Hazards, AStrideAboveThreeCannotRunUnlessTheWindowNeverSteps) {
  prepare(kIfmAt, kOfmAt);
  set(Code::kKernelStride, field::kStrideXLow.put(1) | field::kStrideXHigh.put(1));
  EXPECT_THAT(faults(Code::kPool), IsEmpty());
  prepare(kIfmAt, kOfmAt, {1, 2, 16});
  EXPECT_THAT(faults(Code::kPool), only("has a stride of 4"));
}

struct U85Hazards : Hazards {
  U85Hazards() : Hazards("ethos-u85-512") {}
};

TEST_F(U85Hazards, AChainCountsAsOneOperation) {
  const uint32_t chained = field::kStorage.put(npu_sim::u85::Storage::kChained);
  const auto invert = static_cast<int>(npu_sim::u85::ElementwiseMode::kNot);
  dma(0x100, 1, kIfmAt, 16);
  set(Code::kDmaWait, 0);
  prepare(kIfmAt, kOfmAt);
  map(kOfm, 0, 1, kGlobal | chained);
  set(Code::kPool, 0);
  map(kIfm, 0, 1, chained);
  set(Code::kElementwise, invert);
  map(kOfm, kOfmAt, 1, kGlobal);
  set(Code::kElementwise, invert);
  copy(0x200, kSpareAt);
  EXPECT_THAT(faults(Code::kDmaStart), only("kernel-wait: "));
}

struct SmallShram : Hazards {
  SmallShram() : Hazards("ethos-u55-64") {}
};

TEST_F(SmallShram, AnOperationWithoutATableDestroysTheTables) {
  dma(kIfmAt, 0x103, 14336, 256);
  prepare(kIfmAt, kOfmAt);
  EXPECT_THAT(faults(Code::kPool), only("dma-wait: "));
  set(Code::kDmaWait, 0);
  set(Code::kActivation, 16);
  set(Code::kPool, 0);
  EXPECT_THAT(faults(Code::kPool), IsEmpty());
  set(Code::kActivation, 0);
  EXPECT_THAT(faults_with_blockdep(1), only("it may overwrite the table while"));
  set(Code::kBlockdep, 0);
  set(Code::kPool, 0);
  set(Code::kActivation, 16);
  EXPECT_THAT(faults(Code::kPool), only("POOL MAX has overwritten them"));
  set(Code::kKernelWait, 0);
  set(Code::kDmaStart, 0);
  set(Code::kDmaWait, 0);
  EXPECT_THAT(faults(Code::kPool), IsEmpty());
}

TEST_F(SmallShram, BlocksAndBuffersMustBeLegal) {
  prepare(kIfmAt, kOfmAt, {2, 2, 24});
  block({2, 4, 20});
  EXPECT_THAT(faults(Code::kPool), only("its block [2,4,20] is not a multiple of [1,1,8]"));
  block({2, 4, 8});
  EXPECT_THAT(faults(Code::kPool), only("its block depth 8 is neither"));
  block({4, 8, 24});  // 3 KiB of accumulators and 768 bytes of input, each twice.
  EXPECT_THAT(faults(Code::kPool), only("the accumulators run from SHRAM bank 10 up to 16, but 8 banks are needed"));
  set(Code::kAbStart, 8);
  EXPECT_THAT(faults(Code::kPool), only("IFM_IB_END is 10 and AB_START is 8"));
  set(Code::kIfmIbEnd, 3);
  EXPECT_THAT(faults(Code::kPool), only("the IFM buffer runs from SHRAM bank 2 up to 3, but 2 banks are needed"));
  set(Code::kIfmIbEnd, 7);
  EXPECT_THAT(faults(Code::kPool), IsEmpty());
  map(kIfm2, kIfmAt, 1);
  EXPECT_THAT(faults(Code::kElementwise, 3), only("the IFM2 buffer runs from SHRAM bank 6 up to 7"));
  set(Code::kIfm2Broadcast, 7);
  EXPECT_THAT(faults(Code::kElementwise, 3), IsEmpty());
  set(Code::kIfm2Broadcast, 0);
  set(Code::kIfmIbEnd, 8);
  set(Code::kIfm2Precision, 0);
  EXPECT_THAT(faults(Code::kElementwise, 3), only("u55-operand-types"));
}

TEST(Evidence, AClaimRestsOnItsOwnRuleAndOnHowAddressesWereFound) {
  npu_sim::Evidence evidence;
  evidence.relied.add(Rule::kU55OperandDoubleRounding);
  evidence.relied.add(Rule::kFeatureMaps);
  EXPECT_THAT(evidence.assumptions_behind(Rule::kUnwrittenRead), IsEmpty());
  EXPECT_THAT(evidence.assumptions_behind(Rule::kBlockdep), ElementsAre(Rule::kBlockdep));
  evidence.relied.add(Rule::kU55RareTiles);
  EXPECT_THAT(evidence.assumptions_behind(Rule::kUnwrittenRead), ElementsAre(Rule::kU55RareTiles));
}

TEST(Evidence, KeepsABoundedListThatLosesNoRule) {
  npu_sim::Evidence evidence;
  for (uint32_t command = 0; command < 1000; ++command) evidence.add({Rule::kBlockdep, "", {command / 2}});
  evidence.add({Rule::kUnwrittenRead, "", {7}});
  ASSERT_EQ(evidence.hazards.size(), 101);
  EXPECT_THAT(evidence.hazards[99].commands, ElementsAre(99));
}

TEST(Rules, ThePublishedTableIsTheProgramsOwn) {
  const std::string page = read_text(source_folder() / "docs/rules.md");
  for (const npu_sim::RuleInfo& rule : npu_sim::all_rules()) {
    const std::string row = fmt::format("| `{}` | {} | {} |\n", rule.name,
                                        rule.basis == npu_sim::Basis::kChecked ? "checked" : "source", rule.text);
    EXPECT_TRUE(page.contains(row)) << "docs/rules.md lacks " << row;
  }
  size_t rows = 0;
  for (size_t at = 0; (at = page.find("\n| `", at + 1)) != std::string::npos;) ++rows;
  EXPECT_EQ(rows, npu_sim::all_rules().size());
}

}  // namespace
}  // namespace tosafuzz::test
