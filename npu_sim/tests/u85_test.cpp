// One small stream for each rule. The values are worked out from the rules in docs/simulator.md. The order of the
// weights is held to Vela's by the published streams and the peer tests.

#include "npu_sim/isa/u85_commands.h"
#include "npu_sim/isa/u85_weights.h"
#include "npu_sim/isa/weight_codec.h"
#include "npu_sim/tests/stream_test.h"

namespace tosafuzz::test {
namespace {

namespace u85 = npu_sim::u85;
using u85::PoolMode;
using u85::Rounding;
using u85::Storage;
using Mode = u85::ElementwiseMode;

class U85 : public StreamTest {
 protected:
  static constexpr uint32_t kNoClamp = field::kNoClamp.put(1);
  static constexpr uint32_t kChained = field::kStorage.put(Storage::kChained);
  static constexpr uint32_t kKeep = field::kAccumulatorStart.put(1), kFromIfm2 = field::kAccumulatorStart.put(2);
  static constexpr uint32_t kWide = field::kAccumulatorWidth.put(1), kSuppress = field::kSuppressOutput.put(1);

  U85() : StreamTest("ethos-u85-512") { set(Code::kActivation, kNoClamp); }

  using StreamTest::faults;
  using StreamTest::ofm;
  using StreamTest::run;
  void ofm(int bytes, int64_t width, uint32_t more_bits = kGlobal) { ofm(bytes, {1, width}, more_bits); }
  Ints run(Mode mode) { return run(Code::kElementwise, static_cast<uint32_t>(mode)); }
  Ints run(PoolMode mode) { return run(Code::kPool, static_cast<uint32_t>(mode)); }
  Ints copy() { return run(PoolMode::kSum); }
  std::vector<std::string> faults(Mode mode) { return faults(Code::kElementwise, static_cast<uint32_t>(mode)); }
  std::vector<std::string> faults(PoolMode mode) { return faults(Code::kPool, static_cast<uint32_t>(mode)); }
  void emit(Mode mode) { set(Code::kElementwise, static_cast<int64_t>(mode)); }
  void emit(PoolMode mode) { set(Code::kPool, static_cast<int64_t>(mode)); }

  void accumulators(uint32_t bits) { set(Code::kAccFormat, field::kMicroBlock.put(3) | bits); }
  void scale(Code code, int64_t multiplier, int shift, Rounding rounding = Rounding::kNatural, int dbl = 0) {
    set(code, multiplier, shift | field::kDoubleRoundShift.put(dbl) | field::kOutputRounding.put(rounding));
  }

  void records(const Ints& bytes) {
    store(kParametersAt, 1, bytes);
    set(Code::kScaleRegion, 1);
    set(Code::kScaleBase, kParametersAt);
    set(Code::kScaleLength, 32);
  }

  void table(u85::Function function, int number, int bytes, const Ints& entries) {
    const int64_t size = bytes * std::ssize(entries);
    store(kParametersAt, bytes, entries);
    dma(kParametersAt, 0x103, number * size, size);
    set(Code::kDmaWait, 0);
    set(Code::kActivation, field::kFunction.put(function) | field::kTableNumber.put(number));
  }

  /// A convolution of one row, to one channel.
  void weights(const std::vector<int16_t>& values, bool sparse = false, int64_t width = 1) {
    const int64_t depth = std::ssize(values) / width;
    const u85::WeightLayout layout{
        .kernel = {1, width, depth}, .sparse = sparse, .micro_block_depth = 16, .macs = 512, .cores = 2};
    for (int core = 0; core < 2; ++core) {
      std::vector<int16_t> ordered;
      for (const int32_t slot : weight_slots(layout, core)) ordered.push_back(slot < 0 ? int16_t{0} : values[slot]);
      const Bytes bytes = npu_sim::encode_weights(ordered);
      const Code base = core == 0 ? Code::kWeightBase : Code::kWeight1Base;
      store(0x4000 << core, bytes);
      set(base, 0x4000 << core);
      set(base + 1, std::ssize(bytes));
    }
    set(Code::kWeightRegion, 1);
    set(Code::kWeightFormat, field::kSparseWeights.put(sparse));
    set(Code::kIfmDepthM1, depth - 1);
  }

  void resize_axes(int64_t input, int64_t parts, int64_t step, int64_t offset) {
    block({1, 1, 16});
    set(Code::kIfm2ZeroPoint, 0);
    set(Code::kKernelWidthM1, input - 1);
    set(Code::kResizeXScaleNM1, parts - 1);
    set(Code::kResizeXStep, step % parts, step / parts);
    set(Code::kResizeXOffset, offset & 0xFFF);
    set(Code::kResizeYScaleNM1, 0);
    set(Code::kResizeYStep, 0, 1);
    set(Code::kResizeYOffset, 0);
    scale(Code::kOfmScale, 1, 16);
  }

  void indexed_dma(uint32_t source_bits, uint32_t destination_bits, const Ints& indices) {
    store(kIfm2At, 4, indices);
    set(Code::kDma0SrcRegion, 1 | source_bits);
    set(Code::kDma0DstRegion, 1 | destination_bits);
    set(Code::kDma0Src, kIfmAt);
    set(Code::kDma0Dst, kOfmAt);
    set(Code::kDma0Len, 1);
    set(Code::kDma0IdxRegion, 1);
    set(Code::kDma0Idx, kIfm2At);
    set(Code::kDma0IdxMax, 3);
  }
};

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
  denied_ = Rule::kU85WideZeroPoint;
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
  denied_ = Rule::kU85ArgmaxLowBits;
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
  denied_ = Rule::kU85WideShift;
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

TEST_F(U85, UpscalingIsModelledOnlyAwayFromTheEdges) {
  ifm(1, {11});
  ofm(1, {2, 2}, kGlobal);
  set(Code::kIfmUpscale, 2);
  EXPECT_THAT(copy(), ElementsAre(11, 0, 0, 0));
  EXPECT_TRUE(relied_on(Rule::kU85Upscale));
  ofm(1, 2);
  EXPECT_FAILS(kUnsupported, "edges of an upscaled IFM", copy());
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
  EXPECT_FAILS(kUnsupported, "more than the limit of 9999 commands", halve_while_odd(-1));
  set(Code::kBranch, std::ssize(stream_) + 12, 0);
  emit(PoolMode::kSum);
  EXPECT_THAT(halve_while_odd(8), ElementsAre(4));
  ofm(1, 2);
  emit(PoolMode::kNone);
  EXPECT_THAT(faults(Code::kBranch, 1), only("u85-branch-flag"));
  set(Code::kBranch, 2, 0);
  EXPECT_THAT(faults(), only("no command begins at its target"));
}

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

}  // namespace
}  // namespace tosafuzz::test
