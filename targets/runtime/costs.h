#pragma once

#include "targets/execution.h"

// The costs of compiled models, and how two builds compare. docs/profiling.md lists the names.
namespace tosafuzz::targets {

inline const std::string kCycles = "cycles";
/// Vela's estimate of its own work. No gate looks at it if there are kCycles.
inline const std::string kCompilersCycles = "estimated_cycles";
inline const std::string kCpuOperators = "cpu_operators";
inline const std::string kCpuWork = "cpu_work";

/// Returns the costs that need no run.
Costs costs_of(const npu_sim::Executable& executable);

/// Whether the CPU has more to compute. An operator that only reshapes is no work.
bool moves_work_to_cpu(const Costs& before, const Costs& after);

/// How much a cost may grow: by this factor, or by this amount.
struct Allowed {
  double factor = 1.05;
  int64_t amount = 0;
};

struct Growth {
  std::string cost;
  int64_t before = 0;
  int64_t after = 0;
};

/// Lists the costs that both builds have and that grow by more than is allowed. If work moves to the CPU, that alone is
/// listed; if it moves from there, nothing is.
std::vector<Growth> growths(const Costs& before, const Costs& after, Allowed allowed);

}  // namespace tosafuzz::targets
