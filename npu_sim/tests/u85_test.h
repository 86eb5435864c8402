#pragma once

#include "npu_sim/isa/u85_commands.h"
#include "npu_sim/isa/u85_weights.h"
#include "npu_sim/isa/weight_codec.h"
#include "npu_sim/tests/stream_test.h"

// One small stream for each rule. The values are worked out from the rules in docs/simulator.md. The order of the
// weights is held to Vela's by the published streams and the peer tests.
namespace tosafuzz::test::on_u85 {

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
      const Bytes bytes = npu_sim::encode_weights(order_weights(weight_slots(layout, core), values));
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

}  // namespace tosafuzz::test::on_u85
