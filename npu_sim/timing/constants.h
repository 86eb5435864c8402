#pragma once

#include <array>
#include <string_view>

#include "npu_sim/isa/npu.h"

namespace tosafuzz::npu_sim::timing {

/// The numbers that the timing model has about an NPU. The table in constants.cpp has their values and sources.
enum class Constant : uint8_t {
  kBusBytes,
  kSramPorts,
  kExternalPorts,
  kSramBurst,
  kExternalBurst,
  kMostSramReads,
  kMostSramWrites,
  kMostExternalReads,
  kMostExternalWrites,
  kDmaBuffer,
  kIfmBuffer,
  kOperandBuffer,
  kWeightBuffer,
  kFastWeightBuffer,
  kOutputBuffer,
  kCommandBuffer,
  kScaleBuffer,
  kIfmMemory,
  kIfmWordBytes,
  kIfmWords,
  kDecodedWeights,
  kOutputChannels,
  kUnary32,
  kBinary32,
  kProduct32,
  kProduct,
  kSum,
  kScaledSum,
  kMaximum,
  kOtherOutput,
  kLookUp,
  kTo8,
  kTo16,
  kTo32,
  kTo64,
  kFrom32,
  kFromAndTo32,
  kTransposed,
  kResize8,
  kResize16,
  kBusLatency,
  kCommandCycles,
  kJobCycles,
  kOutputLatency,
  kStartCycles,
};

class Constants {
 public:
  static constexpr size_t kCount = static_cast<size_t>(Constant::kStartCycles) + 1;

  explicit Constants(const Npu& npu);

  double operator[](Constant constant) const { return values_[static_cast<size_t>(constant)]; }
  double& operator[](Constant constant) { return values_[static_cast<size_t>(constant)]; }
  int64_t whole(Constant constant) const { return static_cast<int64_t>((*this)[constant]); }
  auto operator<=>(const Constants&) const = default;

 private:
  std::array<double, kCount> values_{};
};

}  // namespace tosafuzz::npu_sim::timing
