#pragma once

#include <array>
#include <string_view>

#include "npu_sim/timing/bus.h"
#include "npu_sim/work.h"

namespace tosafuzz::npu_sim::timing {

/// What an operation's time goes into: first the work of three units, and then what those wait for.
enum class Bound : uint8_t {
  kMacs,
  kWeightDecoding,
  kOutputStage,
  kInputReads,
  kWeightReads,
  kScaleReads,
  kOutputWrites,
  kDma,
  kCommands,
};

inline constexpr auto kBoundNames =
    std::to_array<std::string_view>({"MACs", "weight decoding", "output stage", "input reads", "weight reads",
                                     "scale reads", "output writes", "DMA", "commands"});

/// The cycles of each Bound. The units work side by side, so the sum may exceed the time that has passed.
struct Spending {
  std::array<double, kBoundNames.size()> cycles{};

  void add(Bound bound, double more) { cycles[static_cast<size_t>(bound)] += std::max(more, 0.0); }
};

/// When one kernel operation, one chain of them, or one DMA runs.
struct Span {
  /// A chain is described by its first operation.
  Work work;
  /// The last operation of a chain, which writes the result.
  Command last_command;
  std::optional<FeatureMap> output;
  int stream = 0;  // How many runs of a stream came before its own.
  /// An operation may overlap the one before it, but its span begins only when that one's has ended.
  Time begin = 0;
  Time end = 0;
  Spending spending;

  bool is_dma() const { return Code{work.command.code} == Code::kDmaStart; }
};

}  // namespace tosafuzz::npu_sim::timing
