// One small stream for each rule. The values are worked out from the rules in docs/simulator.md.

#include <cmath>

#include "npu_sim/isa/payload.h"
#include "npu_sim/isa/u55_commands.h"
#include "npu_sim/isa/u55_weights.h"
#include "npu_sim/isa/weight_codec.h"
#include "npu_sim/tests/stream_test.h"

namespace tosafuzz::test {
namespace {

namespace u55 = npu_sim::u55;
using Mode = u55::ElementwiseMode;

class U55 : public StreamTest {
 protected:
  static constexpr uint32_t kNatural = field::kRounding.put(u55::Rounding::kNatural);

  U55() : StreamTest("ethos-u55-128") {}

  using StreamTest::run;
  void ofm(int bytes, int64_t width, uint32_t more_bits = kGlobal | kNatural) {
    StreamTest::ofm(bytes, {1, width}, more_bits);
  }

  void records(const npu_sim::ScaleRecord& record) {
    Bytes bytes;
    u55::append_scale_record(bytes, record);
    store(kParametersAt, bytes);
    set(Code::kScaleRegion, 1);
    set(Code::kScaleBase, kParametersAt);
    set(Code::kScaleLength, 16);
  }

  /// A 1x1 convolution to one channel, with every weight the same.
  void weights(int64_t depth, int bits, int16_t weight) {
    const npu_sim::WeightSlots slots = u55::weight_slots({.kernel = {1, 1, depth}, .ifm_bits = bits}, 0);
    const Bytes bytes = npu_sim::encode_weights(order_weights(slots, std::vector<int16_t>(depth, weight)));
    store(kParametersAt + 16, bytes);
    set(Code::kWeightRegion, 1);
    set(Code::kWeightBase, kParametersAt + 16);
    set(Code::kWeightLength, std::ssize(bytes));
    set(Code::kIfmDepthM1, depth - 1);
    set(Code::kOfmBlkDepthM1, 7);
  }

  void table(int64_t number, int bytes, const Ints& entries, u55::Clip clip = u55::Clip::kOfmType) {
    store(kParametersAt, bytes, entries);
    dma(kParametersAt, 0x103, 22528 + 256 * number, bytes * std::ssize(entries));
    set(Code::kActivation, (16 + number) | field::kClip.put(clip));
  }

  Ints run(Mode mode) { return run(Code::kElementwise, static_cast<uint16_t>(mode)); }
  Ints run(u55::PoolMode mode) { return run(Code::kPool, static_cast<uint16_t>(mode)); }
  Ints average() { return run(u55::PoolMode::kAverage); }
};

TEST_F(U55, AnOperationReadsAllItsInputBeforeItWritesOverAny) {
  ifm(1, {0, 0, 0, 0, 0, 0});
  ofm(1, 6);
  store(kOfmAt - 1, 1, {1, 2, 3, 4, 5, 6});
  set(Code::kIfmBase0, kOfmAt - 1);
  EXPECT_THAT(average(), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST_F(U55, NaturalAndDoubleRounding) {
  ifm(1, {1, -1, 2, -2});
  ofm(1, 4);
  set(Code::kOfmScale, 1 << 30, 32);
  EXPECT_THAT(average(), ElementsAre(0, 0, 1, 0));
  ofm(1, 4, kGlobal);
  EXPECT_THAT(average(), ElementsAre(1, 0, 1, -1));
  set(Code::kOfmScale, 1 << 29, 31);
  EXPECT_THAT(average(), ElementsAre(0, 0, 1, 0));
  ofm(1, 4, kGlobal | field::kRounding.put(u55::Rounding::kTruncate));
  EXPECT_FAILS(kUnsupported, "not modelled: TRUNCATE", average());
}

TEST_F(U55, TheGlobalScaleIsUnsigned) {
  ifm(1, {100});
  ofm(1, 1);
  set(Code::kOfmScale, 0xC0000000, 32);
  EXPECT_THAT(average(), ElementsAre(75));
}

TEST_F(U55, ZeroPointsAndBoundsAreSignedOnlyForSignedMaps) {
  ifm(2, {0, 0xFFFF});
  set(Code::kIfmPrecision, kIfm.size_field.put(1));
  set(Code::kIfmZeroPoint, 0x8000);
  ofm(2, 2);
  set(Code::kOfmZeroPoint, -1);
  set(Code::kActivationMin, -30000);
  EXPECT_THAT(average(), ElementsAre(-30000, 32766));
}

TEST_F(U55, AveragesDivideOnlyWhenPadded) {
  ifm(1, {-1, -2, 5});
  ofm(1, 2);
  set(Code::kKernelWidthM1, 1);
  EXPECT_THAT(average(), ElementsAre(-3, 3));
  ofm(1, 3);
  set(Code::kIfmPadRight, 1);
  EXPECT_THAT(average(), ElementsAre(-2, 2, 5));
}

TEST_F(U55, MaxSkipsPaddingAndReadsNoRecordsButAverageDoes) {
  ifm(1, {-7, -9});
  ofm(1, 2, kNatural);
  records({.bias = 1, .scale = 3});
  EXPECT_THAT(average(), ElementsAre(-18, -24));
  set(Code::kKernelWidthM1, 1);
  set(Code::kIfmPadRight, 1);
  EXPECT_THAT(run(u55::PoolMode::kMax), ElementsAre(-7, -9));
}

TEST_F(U55, ReduceSumScalesEven32BitInput) {
  ifm(4, {100000, 200000, 1});
  set(Code::kIfmDepthM1, 2);
  ofm(4, 1);
  set(Code::kOfmScale, 3, 1);
  EXPECT_THAT(run(u55::PoolMode::kReduceSum), ElementsAre(450002));
}

TEST_F(U55, Upscaling) {
  ifm(1, {11, 21});
  set(Code::kIfmZeroPoint, 1);
  ofm(1, 3);
  set(Code::kIfmUpscale, 1);
  EXPECT_THAT(average(), ElementsAre(10, 10, 20));
  set(Code::kIfmUpscale, 2);
  EXPECT_THAT(average(), ElementsAre(10, 0, 20));
}

TEST_F(U55, FourTilesAndNegativeStrides) {
  ifm(1, {10, 11, 12, 13, 14, 15, 16, 17});
  set(Code::kIfmStrideY, 1);
  set(Code::kIfmWidth0M1, 0);
  set(Code::kIfmHeight0M1, 0);
  set(Code::kIfmHeight1M1, 1);
  for (int tile = 0; tile < 4; ++tile) set(Code::kIfmBase0 + tile, kIfmAt + int64_t{2} * tile);
  ofm(1, 2);
  set(Code::kOfmHeightM1, 2);
  set(Code::kOfmBase0, kOfmAt + 4);
  set(Code::kOfmStrideY, -2);
  ofm_size_ = 6;
  EXPECT_THAT(average(), ElementsAre(15, 16, 14, 13, 10, 12));
}

TEST_F(U55, SumsAndBiasesHave40Bits) {
  ifm(2, Ints(512, 32767));
  weights(512, 16, 255);
  records({.bias = -(int64_t{1} << 38), .scale = 1, .shift = 10});
  ofm(4, 1, kNatural);
  EXPECT_FAILS(kUnsupported, "accumulator that overflows", run(Code::kConv));
  set(Code::kAccFormat, 1);
  EXPECT_THAT(run(Code::kConv), ElementsAre(4177793 - (1 << 28)));  // 512 * 32767 * 255 / 1024 is 4177792.5.
}

TEST_F(U55, AWeightStreamMustFitItsOperation) {
  ifm(1, Ints(64, 1));
  weights(8, 8, 1);
  records({});
  ofm(1, 1, kNatural);
  EXPECT_THAT(run(Code::kConv), ElementsAre(8));
  set(Code::kIfmDepthM1, 39);
  EXPECT_FAILS(kBadStream, "holds 256 weights, but 512 are needed", run(Code::kConv));
  set(Code::kIfmDepthM1, 6);
  EXPECT_FAILS(kBadStream, "is padding, but holds 1", run(Code::kConv));
}

TEST_F(U55, AConvolutionMaySeeOnlyPadding) {
  ifm(1, {99});
  weights(1, 8, 1);
  records({.bias = 7});
  ofm(1, 1, kNatural);
  set(Code::kIfmPadTop, 1);
  EXPECT_THAT(run(Code::kConv), ElementsAre(7));
}

TEST_F(U55, With32BitsTheScaleZeroPointAndBoundsAreIgnored) {
  ifm(4, {65537, -3});
  ifm2(4, {3, 1});
  ofm(4, 2);
  set(Code::kOfmZeroPoint, 5);
  set(Code::kOfmScale, 1 << 30, 0);
  EXPECT_THAT(run(Mode::kMul), ElementsAre(196611, -3));
  set(Code::kOfmScale, 1 << 30, 1);
  EXPECT_THAT(run(Mode::kAdd), ElementsAre(32770, -1));
  ifm(4, {INT32_MAX, 0});
  set(Code::kOfmScale, 1, 0);
  EXPECT_FAILS(kUnsupported, "32-bit result that overflows", run(Mode::kAdd));
}

// The softmax of Vela's Python core doubles 2^30, and its builds are right only if that gives the largest int32.
TEST_F(U55, AProductSaturatesAt32Bits) {
  ifm(4, {1 << 30, -(1 << 30), 3});
  ifm2(4, {2, 3, 2});
  ofm(4, 3);
  EXPECT_THAT(run(Mode::kMul), ElementsAre(INT32_MAX, INT32_MIN, 6));
  varied_ = npu_sim::Conditions{"U55 MUL wide>wide, overflow: beyond 32 bits"};
  EXPECT_THAT(run(Mode::kMul), ElementsAre(INT32_MIN, 1 << 30, 6));
  EXPECT_THAT(conditions(), ::testing::Contains(*varied_->begin()));
}

TEST_F(U55, MaxIgnoresTheScaleOfAnAverageAndNoOtherIsModelled) {
  ifm(1, {10, 90, 30});
  ofm(1, 2);
  set(Code::kKernelWidthM1, 1);
  set(Code::kOfmScale, 1 << 30, 31);
  EXPECT_THAT(run(u55::PoolMode::kMax), ElementsAre(90, 90));
  set(Code::kOfmScale, 1 << 30, 32);
  EXPECT_FAILS(kUnsupported, "a scale on MAX", run(u55::PoolMode::kMax));
}

TEST_F(U55, BitOperations) {
  ifm(4, {0, -3, 0x40000001});
  ifm2(4, {0, 1, 2});
  ofm(4, 3, 0);
  EXPECT_THAT(run(Mode::kClz), ElementsAre(32, 0, 1));
  EXPECT_THAT(run(Mode::kShr), ElementsAre(0, -1, 0x10000000));
  EXPECT_THAT(run(Mode::kShl), ElementsAre(0, -6, 4));
  ifm2(4, {32, 0, 0});
  EXPECT_FAILS(kUnsupported, "shift amount", run(Mode::kShl));
}

TEST_F(U55, WhichOperationsScale) {
  ifm(2, {-10, 10});
  ifm2(2, {3, 3});
  ofm(2, 2);
  set(Code::kOfmScale, 3, 1);
  EXPECT_THAT(run(Mode::kMul), ElementsAre(-45, 45));
  EXPECT_THAT(run(Mode::kAbs), ElementsAre(15, 15));
  EXPECT_THAT(run(Mode::kLeakyRelu), ElementsAre(-15, 10));
  EXPECT_THAT(run(Mode::kMin), ElementsAre(-10, 3));
  EXPECT_THAT(run(Mode::kMax), ElementsAre(3, 10));
}

TEST_F(U55, MulReadsANarrowerFactorInItsOwnType) {
  ifm(2, {-10, 300});
  ifm2(1, {-56, 3});
  set(Code::kIfm2Precision, 0);  // Unsigned bytes.
  ofm(2, 2);
  set(Code::kOfmScale, 1, 0);
  EXPECT_THAT(run(Mode::kMul), ElementsAre(-2000, 900));
  EXPECT_TRUE(relied_on(Rule::kU55NarrowFactor));
}

TEST_F(U55, AScalarLosesItsZeroPointAndSwappingComesBeforeScaling) {
  ifm(1, {1, 2});
  ifm2(1, {});
  ofm(1, 2);
  set(Code::kIfm2Broadcast, field::kUseScalar.put(1) | field::kSwapOperands.put(1));
  set(Code::kIfm2Scalar, -2);
  set(Code::kIfm2ZeroPoint, -6);
  set(Code::kOpaScale, 10);
  set(Code::kOpbScale, 3);
  EXPECT_THAT(run(Mode::kSub), ElementsAre(37, 34));
  EXPECT_TRUE(relied_on(Rule::kU55UnequalOperandScales));
}

TEST_F(U55, OneOperandGetsThe32BitScaleAndItsOwnRounding) {
  // The chosen operand is scaled by 2^-2 and the other is shifted left by 14.
  const auto add = [&](u55::OperandScaling which, uint32_t rounding) {
    ifm(2, {1, -2}, field::kOperandScaling.put(which) | rounding);
    ifm2(2, {0, 0});
    ofm(2, 2);
    set(Code::kOpaScale, 1 << 15, 17);
    return run(Mode::kAdd);
  };
  EXPECT_THAT(add(u55::OperandScaling::kFirst32, kNatural), ElementsAre(0, 0));
  EXPECT_THAT(add(u55::OperandScaling::kFirst32, 0), ElementsAre(1, -1));
  EXPECT_TRUE(relied_on(Rule::kU55OperandDoubleRounding));
  EXPECT_THAT(add(u55::OperandScaling::kSecond32, 0), ElementsAre(16384, -32768));
  deny(Rule::kU55OperandDoubleRounding);
  EXPECT_THAT(add(u55::OperandScaling::kFirst32, 0), ElementsAre(0, 0));

  // For 8 bits the shift is 19.
  ifm(1, {0, 0}, field::kOperandScaling.put(u55::OperandScaling::kFirst32));
  ifm2(1, {3, -1});
  set(Code::kOfmScale, 1, 18);
  EXPECT_THAT(run(Mode::kAdd), ElementsAre(6, -2));
}

TEST_F(U55, ByteTablesFollowTheZeroPointAndClamp) {
  Ints entries(256);
  entries[128 + 5] = 50;
  entries[128 + 9] = -90;
  table(3, 1, entries);
  ifm(1, {1, 100});
  ofm(1, 2);
  set(Code::kOfmZeroPoint, 4);
  set(Code::kActivationMax, 9);
  EXPECT_THAT(average(), ElementsAre(50, -90));
  table(4, 4, entries, u55::Clip::kInt8);
  ofm(4, 2);
  set(Code::kOfmZeroPoint, 4);
  EXPECT_THAT(average(), ElementsAre(50, -90));
}

TEST_F(U55, ForcedClipTypes) {
  ifm(4, {-70000, 300, 70000});
  ofm(4, 3);
  EXPECT_THAT(average(), ElementsAre(-70000, 300, 70000));
  EXPECT_TRUE(relied_on(Rule::kU55Int32Copy));
  set(Code::kActivation, field::kClip.put(u55::Clip::kUint8));
  EXPECT_THAT(average(), ElementsAre(0, 255, 255));
  set(Code::kActivation, field::kClip.put(u55::Clip::kInt16));
  EXPECT_THAT(average(), ElementsAre(INT16_MIN, 300, INT16_MAX));
  EXPECT_TRUE(relied_on(Rule::kU55ClipTypes));
}

TEST_F(U55, SmallSubKernelsChangeTheOrderOfTheWeights) {
  // A 2x5 kernel whose fifth slot is 1. Each position has 256 slots.
  std::vector<int16_t> values(2560);
  values[1024] = 1;
  const Bytes bytes = npu_sim::encode_weights(values);
  weights(1, 8, 0);
  store(kParametersAt + 16, bytes);
  set(Code::kWeightLength, std::ssize(bytes));
  records({});
  ifm(1, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
  set(Code::kIfmStrideY, 5);
  set(Code::kKernelHeightM1, 1);
  set(Code::kKernelWidthM1, 4);
  ofm(1, 1, kNatural);
  EXPECT_THAT(run(Code::kConv), ElementsAre(4));
  set(Code::kKernelStride, field::kSmallSubKernels.put(1));
  EXPECT_THAT(run(Code::kConv), ElementsAre(5));
}

TEST_F(U55, MaxOfAnEmptyWindowIsTheLowerBound) {
  ifm(1, {7});
  ofm(1, 2);
  set(Code::kIfmPadRight, 1);
  EXPECT_THAT(run(u55::PoolMode::kMax), ElementsAre(7, -128));
  set(Code::kOfmZeroPoint, 1);
  EXPECT_FAILS(kUnsupported, "wholly on padding", run(u55::PoolMode::kMax));
}

TEST_F(U55, Int16TablesInterpolate) {
  Ints entries(1024);
  entries[510] = 1000;
  entries[511] = -3;
  table(0, 2, entries);
  ifm(2, {-128, -64, -1});
  ofm(2, 3);
  EXPECT_THAT(average(), ElementsAre(1000, 999, 997));
}

TEST_F(U55, BuiltInTanhAndSigmoidAreCloseToTheRealOnes) {
  Ints values;
  for (int64_t value = -32768; value < 32768; value += 67) values.push_back(value);
  ifm(2, values);
  ofm(2, std::ssize(values));
  set(Code::kOfmScale, 5);  // This reaches past the end of the table.
  set(Code::kActivation, 3);
  const Ints tanh = average();
  set(Code::kActivation, 4);
  const Ints sigmoid = average();
  for (size_t i = 0; i < values.size(); ++i) {
    const double x = 5.0 * static_cast<double>(values[i]) / (3 * 4096);
    EXPECT_NEAR(static_cast<double>(tanh[i]), 32768 * std::tanh(x), 2.5) << x;
    EXPECT_NEAR(static_cast<double>(sigmoid[i]), 32768 / (1 + std::exp(-x)), 1.5) << x;
  }
}

TEST_F(U55, StridedDmaOnTheU65) {
  npu_ = "ethos-u65-256";
  store(kIfmAt, 1, {1, 2, 3, 4});
  store(kOfmAt, 1, Ints(7));
  ofm_size_ = 7;
  set(Code::kDma0Size0, 2);
  set(Code::kDma0Size1, 2);
  set(Code::kDma0Skip0, 0);
  set(Code::kDma0Skip1, 3);
  dma(kIfmAt, 1 | field::kDmaExtraAxes.put(2), kOfmAt, 1);
  EXPECT_THAT(run(Code::kDmaWait), ElementsAre(1, 2, 0, 0, 0, 3, 4));
  set(Code::kDma0Skip0, 1);
  dma(kIfmAt + 2, 1 | field::kDmaExtraAxes.put(1), kOfmAt + 2, 1);
  EXPECT_THAT(run(Code::kDmaWait), ElementsAre(1, 2, 3, 0, 4, 3, 4));
  set(Code::kDma0Src, 0, 1);
  EXPECT_FAILS(kBadStream, "at 0x100000000 of region 1", run(Code::kDmaStart));
}

TEST_F(U55, FaultsNameTheCommandAndTheCause) {
  ofm(1, 1);
  EXPECT_FAILS(kBadStream, "POOL AVERAGE: uses IFM_PRECISION, which was never set", average());
  ifm(1, {0});
  set(Code::kOfmBase0, 0x10000);
  EXPECT_FAILS(kBadStream, "writes 1 bytes at 0x10000 of region 1, which has 0x10000 bytes", average());
  EXPECT_FAILS(kBadStream, "not a command", run(Code{0x77}));
  EXPECT_FAILS(kBadStream, "not a command", run(Code::kResize));
  EXPECT_THAT(run_commands(npu_sim::npu_named(npu_), stream_, memory_)
                  .error.value_or(Error(ErrorKind::kInternal, ""))
                  .message(),
              HasSubstr("without a STOP"));
  dma(0, 0x103, 24 * int64_t{1024}, 16);
  EXPECT_FAILS(kBadStream, "of the NPU's own memory", average());
}

TEST(Model, UnwrittenScratchIsNoiseAndVariablesStartAtTheirZeroPoint) {
  const npu_sim::ArenaTensor state{"state", {'i', 1}, {2}, 64, -2};
  const npu_sim::CompiledModel model{
      .payload = write_payload(npu_sim::npu_named("ethos-u55-32"), Bytes{0, 0, 0xFF, 0xFF}),
      .outputs = {{"unwritten", {'i', 1}, {64}}, state},
      .variables = {state}};
  const auto run = [&](uint64_t seed) {
    return run_model(model, {}, {.noise_seed = seed}, &npu_sim::npu_named("ethos-u55-32"));
  };
  EXPECT_EQ(run(1).outputs, run(1).outputs);
  EXPECT_NE(run(1).outputs.at(0), run(2).outputs.at(0));
  EXPECT_THAT(run(1).outputs.at(1), ElementsAre(0xFE, 0xFE));
  ASSERT_EQ(run(1).evidence.hazards.size(), 1);
  EXPECT_EQ(run(1).evidence.hazards[0].message,
            "bytes 0x0 to 0x3f of region 1 belong to output 0, but nothing has written them");
}

}  // namespace
}  // namespace tosafuzz::test
