#include "npu_sim/timing/timer.h"

#include "npu_sim/timing/layers.h"
#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

namespace timing = npu_sim::timing;
using npu_sim::Code;
using npu_sim::Work;
using ::testing::ElementsAre;
using timing::Bound;

constexpr int64_t kWidth = 32;
constexpr int64_t kDepth = 64;
constexpr int64_t kRowBytes = kWidth * kDepth;

/// Times hand-made work on a U55-128 whose flash delivers a byte in a cycle.
class Timing : public ::testing::Test {
 protected:
  Work& add(Code code) {
    Work& work = work_.emplace_back();
    work.npu = &npu_;
    work.command = {.code = static_cast<uint16_t>(code), .offset = static_cast<uint32_t>(4 * work_.size())};
    return work;
  }

  /// A 1x1 convolution of some rows, with its weights in SRAM.
  Work& convolve(int64_t rows, int64_t from = 0, int64_t to = 1 << 20) {
    const npu_sim::Extent extent{rows, kWidth, kDepth};
    const auto map = [&](int64_t base) {
      return npu_sim::FeatureMap{.extent = extent,
                                 .region = 1,
                                 .left_width = kWidth,
                                 .top_height = {rows, rows},
                                 .bases = {base},
                                 .stride_y = kRowBytes,
                                 .stride_x = kDepth};
    };
    Work& work = add(Code::kConv);
    work.blocks = {extent, {4, 16, 32}, 0, {{map(from), {{rows, rows}, {kWidth, kWidth}}, 32}}, map(to)};
    work.micro_block = npu_.micro_block;
    work.output_bytes = 1;
    work.weights = {1, kDepth * kDepth};
    work.nonzero_weights = kDepth * kDepth;
    return work;
  }

  void copy_from_flash(int64_t bytes) {
    Work& work = add(Code::kDmaStart);
    work.dma_source = {0, bytes};
    work.dma_destination = work.dma_pieces = 1;
  }

  double cycles() {
    add(Code::kStop);
    timing::Timer timer(npu_, {.external = {.pulse_on = 64, .bandwidth_cap = 8}}, timing::MemoryMode::kSharedSram,
                        timing::Constants(npu_));
    spans_.clear();
    timer.on_span = [&](timing::Span span) { spans_.push_back(std::move(span)); };
    for (const Work& work : std::exchange(work_, {})) timer.add(work);
    beats_ = timer.beats();
    return timer.now();
  }

  const npu_sim::Npu& npu_ = npu_sim::npu_named("ethos-u55-128");
  std::vector<Work> work_;
  std::vector<timing::Span> spans_;
  timing::BusBeats beats_;
};

/// The cycles of convolve() with all 128 MACs at work.
constexpr double peak_cycles(int64_t rows) { return static_cast<double>(rows * kRowBytes * kDepth) / 128; }

TEST_F(Timing, AConvolutionWithQuickMemoryTakesItsMacsOverTheArraysSize) {
  convolve(128);
  // The input and the weights share one bus, so the array waits now and then.
  EXPECT_NEAR(cycles() / peak_cycles(128), 1.03, 0.03);
  EXPECT_EQ(timing::layers_of(spans_).front().bound(), Bound::kMacs);
  EXPECT_NEAR(beats_.sram_written, 128 * kRowBytes / 8.0, 0.01);
}

TEST_F(Timing, WeightsAreReadAgainForEachBlock) {
  convolve(128).weights.region = 0;
  constexpr double kBytes = 128.0 / 4 * (kWidth / 16.0) * kDepth * kDepth;
  EXPECT_NEAR(cycles() / kBytes, 1, 0.02);
  EXPECT_NEAR(8 * beats_.external_read / kBytes, 1, 0.001);
  EXPECT_EQ(timing::layers_of(spans_).front().bound(), Bound::kWeightReads);
}

TEST_F(Timing, ADmaRunsBesideAnOperationUntilItIsWaitedFor) {
  constexpr int64_t kBytes = 100000;
  convolve(128);
  const double alone = cycles();
  copy_from_flash(kBytes);
  convolve(128);
  EXPECT_NEAR(cycles() / alone, 1, 0.01);
  copy_from_flash(kBytes);
  add(Code::kDmaWait);
  convolve(128);
  EXPECT_NEAR(cycles() / (alone + kBytes), 1, 0.01);
  EXPECT_EQ(timing::layers_of(spans_).front().bound(), Bound::kDma);
}

TEST_F(Timing, BlockdepLetsAnOperationBeginBeforeTheLastOneIsWritten) {
  const auto with_blockdep = [&](int64_t blockdep) {
    for (int i = 0; i < 20; ++i) convolve(4).blocks.blockdep = blockdep;
    return cycles();
  };
  // Without it, each operation waits for 2,048 outputs at a quarter of a cycle each.
  EXPECT_GT(with_blockdep(0) - with_blockdep(3), 19 * 512);
}

TEST_F(Timing, TheStripesOfACascadeAreTwoLayersAndALikeOneAfterThemIsAThird) {
  constexpr int64_t kBuffer = 1 << 20;
  constexpr int64_t kResult = 2 << 20;
  for (int64_t row = 0; row < 12; row += 4) {
    convolve(4, row * kRowBytes, kBuffer);
    convolve(4, kBuffer, kResult + row * kRowBytes);
  }
  convolve(12, kResult, 0);
  cycles();
  std::vector<std::vector<size_t>> parts;
  double sum = 0;
  for (const timing::Layer& layer : timing::layers_of(spans_)) {
    parts.push_back(layer.spans);
    sum += layer.cycles;
  }
  EXPECT_THAT(parts, ElementsAre(ElementsAre(0, 2, 4), ElementsAre(1, 3, 5), ElementsAre(6)));
  EXPECT_NEAR(sum, spans_.back().end, 0.001);
}

}  // namespace
}  // namespace tosafuzz::test
