#pragma once

#include <span>

#include "npu_sim/timing/span.h"

// How the blocks of a kernel operation go through the input buffer, the MAC array and the output stage.
namespace tosafuzz::npu_sim::timing {

/// The last few times at which something happened.
class Recent {
 public:
  /// BLOCKDEP reaches back seven blocks before the newest.
  static constexpr int64_t kCount = 8;

  void add(Time time) { times_[++newest_ % kCount] = time; }
  /// `back` is 0 for the newest.
  Time operator[](int64_t back) const { return times_[(newest_ - back) % kCount]; }

 private:
  std::array<Time, kCount> times_{};
  int64_t newest_ = kCount;
};

/// The parts of the NPU, with the times up to which they are busy.
struct Units {
  Units(const Npu& own_npu, const System& system, MemoryMode own_mode, const Constants& own_constants);

  Bus& bus_of(int region) { return is_in_sram(region, mode) ? sram : external; }

  const Npu& npu;
  MemoryMode mode;
  Constants constants;
  Bus sram;
  Bus external;
  Channel ifm{constants[Constant::kIfmBuffer]};
  Channel operands{constants[Constant::kOperandBuffer]};
  Channel weights{constants[Constant::kWeightBuffer]};
  Channel fast_weights{constants[Constant::kFastWeightBuffer]};
  Channel scales{constants[Constant::kScaleBuffer]};
  Channel ofm{constants[Constant::kOutputBuffer]};

  Time ifm_free = 0;
  Time macs_free = 0;
  Time output_free = 0;
  Recent jobs_done;             // Each frees a block of the input buffer.
  Recent accumulators_drained;  // There are two sets of accumulators.
  Recent blocks_written;
};

/// Runs an operation, or the operations of a chain, which the command processor hands over at `issued`.
/// `units.blocks_written` then has its end.
Spending run_operation(Units& units, std::span<const Work> chain, Time issued);

}  // namespace tosafuzz::npu_sim::timing
