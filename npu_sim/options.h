#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "kernels/path.h"

namespace tosafuzz::npu_sim {

struct Options {
  kernels::Path path = kernels::Path::kVector;
  /// Decides what unwritten memory holds.
  uint64_t noise_seed = 0;
  /// If set, is told of each operation, with the registers that it uses, before it runs.
  std::function<void(const std::string&)> trace;
};

}  // namespace tosafuzz::npu_sim
