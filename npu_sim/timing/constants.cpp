#include "npu_sim/timing/constants.h"

namespace tosafuzz::npu_sim::timing {
namespace {

using enum Constant;

struct Row {
  Constant constant;
  /// For the U55-32, -64, -128 and -256; the U65-256 and -512; and the U85-128, -256, -512, -1024 and -2048.
  std::array<double, 11> values;
};

/// A value of 0 stands where an NPU lacks the part. bench/timing/fit.cpp gives the fitted values.
constexpr std::array<Row, Constants::kCount> kTable{{
    // The buses, from Vela's source and Arm's drivers. A burst's size is in bytes, and the limits on unanswered bursts
    // hold for each port.
    {kBusBytes, {8, 8, 8, 8, 16, 16, 16, 16, 16, 16, 16}},
    {kSramPorts, {1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 4}},
    {kExternalPorts, {1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2}},
    {kSramBurst, {64, 64, 64, 64, 128, 128, 64, 64, 64, 64, 64}},
    {kExternalBurst, {64, 64, 64, 64, 128, 128, 128, 128, 128, 128, 128}},
    {kMostSramReads, {32, 32, 32, 32, 32, 32, 12, 12, 12, 12, 12}},
    {kMostSramWrites, {16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16}},
    {kMostExternalReads, {32, 32, 32, 32, 32, 32, 32, 32, 64, 64, 64}},
    {kMostExternalWrites, {16, 16, 16, 16, 16, 16, 16, 16, 32, 32, 32}},
    // The bytes that a channel may request before its consumer has taken them. The U85's are from Vela's source. The
    // buffers for commands and scales, and the U55's and U65's for DMAs and weights, are fitted.
    {kDmaBuffer, {512, 512, 512, 512, 4096, 4096, 1024, 1664, 2048, 4096, 4096}},
    {kIfmBuffer, {4096, 4096, 4096, 4096, 4096, 4096, 1664, 2048, 2048, 4096, 4096}},
    {kOperandBuffer, {0, 0, 0, 0, 0, 0, 1024, 1664, 2048, 4096, 4096}},
    {kWeightBuffer, {512, 512, 512, 512, 2048, 4096, 2048, 2048, 4096, 6656, 8192}},
    {kFastWeightBuffer, {0, 0, 0, 0, 0, 0, 2048, 2048, 4096, 3328, 4096}},
    {kOutputBuffer, {2048, 2048, 2048, 2048, 2048, 4096, 2048, 2048, 4096, 4096, 8192}},
    {kCommandBuffer, {256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256}},
    {kScaleBuffer, {256, 256, 256, 256, 256, 512, 256, 256, 256, 256, 256}},
    // The U85's bytes for IFM blocks; the bytes of a word there, and the words that are stored in a cycle.
    {kIfmMemory, {0, 0, 0, 0, 0, 0, 8192, 16384, 16384, 16384, 32768}},
    {kIfmWordBytes, {8, 8, 8, 8, 8, 8, 16, 16, 16, 16, 16}},
    {kIfmWords, {1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2}},
    // The weights that one decoder delivers in a cycle, if most are not 0; the channels that the output stage takes
    // together.
    {kDecodedWeights, {8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8}},
    {kOutputChannels, {8, 8, 8, 8, 8, 8, 2, 4, 8, 16, 16}},
    // The output stage's cycles for each element, by the kind of work. They are from Vela's source.
    {kUnary32, {2, 1, 0.75, 0.625, 0.625, 0.3125, 0, 0, 0, 0, 0}},
    {kBinary32, {3, 1.5, 1.25, 1.125, 1.125, 0.5625, 0, 0, 0, 0, 0}},
    {kProduct32, {3, 1.5, 0.75, 0.5, 0.5, 0.25, 0, 0, 0, 0, 0}},
    {kProduct, {3, 1.5, 0.75, 0.375, 0.375, 0.1875, 0, 0, 0, 0, 0}},
    {kSum, {4, 2, 1, 0.5, 0.5, 0.25, 0, 0, 0, 0, 0}},
    {kScaledSum, {6, 3, 1.5, 0.75, 0.75, 0.375, 0, 0, 0, 0, 0}},
    {kMaximum, {1, 0.5, 0.25, 0.125, 0.125, 0.0625, 0, 0, 0, 0, 0}},
    {kOtherOutput, {2, 1, 0.5, 0.25, 0.25, 0.125, 0, 0, 0, 0, 0}},
    {kLookUp, {1, 1, 1, 1, 1, 0.5, 0, 0, 0, 0, 0}},
    {kTo8, {0, 0, 0, 0, 0, 0, 0.5, 0.25, 0.125, 0.0625, 0.03125}},
    {kTo16, {0, 0, 0, 0, 0, 0, 0.5, 0.25, 0.125, 0.125, 0.0625}},
    {kTo32, {0, 0, 0, 0, 0, 0, 0.5, 0.25, 0.25, 0.25, 0.125}},
    {kTo64, {0, 0, 0, 0, 0, 0, 1, 0.5, 0.5, 0.5, 0.25}},
    {kFrom32, {0, 0, 0, 0, 0, 0, 1, 0.5, 0.25, 0.125, 0.0625}},
    {kFromAndTo32, {0, 0, 0, 0, 0, 0, 1, 0.5, 0.25, 0.25, 0.125}},
    {kTransposed, {0, 0, 0, 0, 0, 0, 1, 0.5, 0.25, 0.125, 0.0625}},
    {kResize8, {0, 0, 0, 0, 0, 0, 0.5, 0.25, 0.125, 0.0625, 0.03125}},
    {kResize16, {0, 0, 0, 0, 0, 0, 1, 0.5, 0.25, 0.125, 0.0625}},
    // Fixed costs in cycles, which are fitted: a burst's way there and back besides the memory's latency; a word of
    // commands; the MAC array's pause between two jobs; the way from the output stage to memory; and a stream's start
    // and stop.
    {kBusLatency, {6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6}},
    {kCommandCycles, {2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2}},
    {kJobCycles, {4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4}},
    {kOutputLatency, {32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32}},
    {kStartCycles, {500, 500, 500, 500, 500, 500, 500, 500, 500, 500, 500}},
}};

}  // namespace

Constants::Constants(const Npu& npu) {
  const auto column = static_cast<size_t>(&npu - all_npus().data());
  for (const Row& row : kTable) (*this)[row.constant] = row.values.at(column);
}

}  // namespace tosafuzz::npu_sim::timing
