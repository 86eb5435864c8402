#pragma once

#include "compiler/ethosu/program.h"

namespace tosafuzz::compiler {

/// How an operation is cut into blocks, and how it shares out SHRAM. Positions are in banks.
struct Blocking {
  Extent block;
  npu_sim::Traversal traversal = npu_sim::Traversal::kDepthFirst;
  u55::Accumulator accumulator = u55::Accumulator::kInt32;
  int64_t ifm2_start = 0;
  int64_t ifm_end = 0;
  int64_t accumulator_start = 0;
};

/// A legal blocking, with a block as large as a simple search finds.
Blocking choose_blocking(const Step& step, const npu_sim::Npu& npu);

}  // namespace tosafuzz::compiler
