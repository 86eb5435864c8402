#pragma once

#include <span>
#include <vector>

#include "npu_sim/work.h"

namespace tosafuzz::npu_sim {

/// What differs between the families. Each call runs the machine's command to its end.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// Reads every input before it writes anything, since an operation may work in place. Describes the operation in
  /// `work`, if there is one.
  virtual Blocks run_kernel(Work* work) = 0;
  virtual void run_dma() = 0;
  /// Only the U85 has BRANCH.
  virtual bool branch_condition() { return false; }
};

/// Runs a stream up to its STOP. An Error names the command at which it arose.
void run_stream(Machine& machine, Engine& engine, std::span<const Command> commands);

/// One piece of a DMA. It is no fault to copy bytes that were never written, and their copies count as unwritten too.
void copy_bytes(Machine& machine, const ByteRange& source, int to_region, int64_t to);

/// Throws kBeyondLimit for a DMA of too many pieces or bytes.
void check_dma_size(int64_t pieces, int64_t length);

}  // namespace tosafuzz::npu_sim
