#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "kernels/path.h"
#include "npu_sim/conditions.h"

namespace tosafuzz::npu_sim {

class Cache;
class Watcher;
struct Work;

struct Options {
  kernels::Path path = kernels::Path::kVector;
  /// Decides what unwritten memory holds.
  uint64_t noise_seed = 0;
  /// About how many elements the vector path works on at a time. It changes no result.
  int64_t band_elements = 1 << 15;
  /// If set, is told of each operation, with the registers that it uses, before it runs.
  std::function<void(const std::string&)> trace;
  /// If set, the run lists the conditions that it meets in its evidence, and takes the alternative of these.
  std::optional<Conditions> varied;
  /// If set, is shown what the run computes.
  Watcher* watcher = nullptr;
  /// If set, keeps decoded streams and weights from one run to the next. The plain path does not use it.
  Cache* cache = nullptr;
  /// If set, is told what each operation, wait and STOP has given the hardware to do.
  std::function<void(const Work&)> on_work;
};

}  // namespace tosafuzz::npu_sim
