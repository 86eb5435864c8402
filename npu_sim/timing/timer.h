#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "npu_sim/timing/operation.h"

// An estimate of the cycles that an NPU takes for its commands. docs/profiling.md describes the model.
namespace tosafuzz::npu_sim::timing {

struct BusBeats {
  double sram_read = 0;
  double sram_written = 0;
  double external_read = 0;
  double external_written = 0;
};

/// The command processor. It fetches commands, hands operations and DMAs to their units, and waits as it is told to.
class Timer {
 public:
  Timer(const Npu& npu, const System& system, MemoryMode mode, const Constants& constants)
      : units_(npu, system, mode, constants) {}

  /// Takes the work of each command, in the order in which they run.
  void add(const Work& work);

  /// If this is set, it gets the span of each operation and DMA.
  std::function<void(Span)> on_span;

  /// These two hold after a STOP.
  Time now() const { return now_; }
  BusBeats beats() const;

 private:
  void fetch_up_to(const Command& command);
  void wait_for_kernels(size_t unfinished);
  void wait_for_dmas(size_t unfinished);
  Time run_dma(const Transfers& moved, Time start);
  void run_chain();

  Units units_;
  Channel commands_{units_.constants[Constant::kCommandBuffer]};
  Channel dma_{units_.constants[Constant::kDmaBuffer]};

  /// How far the command processor has come.
  Time now_ = 0;
  uint32_t offset_ = 0;
  /// When it learnt where its commands are: at the stream's start, or at the last branch.
  Time commands_known_ = 0;
  int streams_ = 0;

  /// A DMA's transfers are booked only when something waits for it, so the operations beside it have precedence.
  std::deque<Span> dmas_;
  Time dmas_done_ = 0;
  double dma_stall_ = 0;      // Since the last operation.
  std::deque<Time> kernels_;  // When those end that nothing has waited for.
  std::vector<Work> chain_;
};

}  // namespace tosafuzz::npu_sim::timing
