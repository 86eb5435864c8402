#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "kernels/path.h"
#include "npu_sim/isa/rules.h"

namespace tosafuzz::npu_sim {

class Watcher;

struct Options {
  kernels::Path path = kernels::Path::kVector;
  /// Decides what unwritten memory holds.
  uint64_t noise_seed = 0;
  /// If set, is told of each operation, with the registers that it uses, before it runs.
  std::function<void(const std::string&)> trace;
  /// Runs as if this rule were false. It must be one of a run's `Evidence::deniable`.
  std::optional<Rule> denied;
  /// If set, is shown what the run computes.
  Watcher* watcher = nullptr;
};

}  // namespace tosafuzz::npu_sim
