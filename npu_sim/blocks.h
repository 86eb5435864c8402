#pragma once

#include <optional>
#include <vector>

#include "npu_sim/placement.h"
#include "npu_sim/window.h"

// The order in which the hardware works through a kernel operation. It changes no value, but decides what may overlap.
namespace tosafuzz::npu_sim {

/// A map that is read block by block.
struct Reader {
  FeatureMap map;
  Window window;
  /// If the operation sums over depth, the input channels of one job. Otherwise 0: a block reads its own channels.
  int64_t group_depth = 0;
};

/// OFM blocks go depth first, then along the width, then the height. A block takes one job for each group of input
/// channels of the first reader. No source says when the other readers are read; the last job reports the least.
struct Blocks {
  Extent ofm;  // Before any transposition.
  Extent block;
  int64_t blockdep = 0;
  std::vector<Reader> readers;
  std::optional<FeatureMap> output;
  Placement placement;
  /// No source says whether the U55's sub-kernels are jobs. Taking them as such reports the least.
  bool sub_kernel_jobs = false;
  /// The next operation takes this one's result directly, and the two count as one.
  bool chained = false;

  int64_t count() const;
  int64_t jobs_per_block() const;
  ByteSet written_by_block(int64_t index) const;
  ByteSet read_by_block(int64_t index) const;
  ByteSet read_by_job(int64_t job) const;
};

/// The OFM_BLK registers.
Extent decode_block(const Registers& registers);

}  // namespace tosafuzz::npu_sim
