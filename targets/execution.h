#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>

#include "npu_sim/containers/container.h"
#include "npu_sim/evidence.h"
#include "npu_sim/options.h"
#include "tosa/graph.h"

namespace tosafuzz::targets {

/// A tensor that an operator on the CPU reads or writes.
struct HostTensor {
  Bytes data;
  bool is_from_cpu = false;
};
/// The tensors that CPU operators read or write, by name.
using HostTensors = std::map<std::string, HostTensor>;

/// Cost metrics of a compiled model, such as "stream_bytes". Lower is better.
using Costs = std::map<std::string, int64_t>;

/// The graph as one step of a compiler left it.
struct Intermediate {
  std::string step;  // Such as "pass fold-pad".
  tosa::Graph graph;
};

/// The compiler's intermediate results, collected if Job::wants_trace is set.
struct CompilerTrace {
  std::vector<Intermediate> passes;
};

/// Where in a compiler a failure comes from. Each part is empty if it is not known.
struct Blame {
  /// The first step after which the program is wrong, such as "pass canonicalize".
  std::string step;
  /// The text of a test in LLVM's style, which fails without tosafuzz.
  std::string test;
  std::string backtrace;

  void serialize(auto& archive) { archive(step, test, backtrace); }
};

/// The simulator options that triage may set for one run. See npu_sim::Options for the members.
struct Probe {
  std::optional<npu_sim::Conditions> varied;
  npu_sim::Watcher* watcher = nullptr;
  std::function<void(const std::string&)> trace;
  std::function<void(const npu_sim::Work&)> on_work;
};

class Instance;

/// The result of one invocation of a graph.
struct Execution {
  std::vector<tosa::Tensor> outputs;
  /// The last stage that the graph went through, such as "simulator".
  std::string stage;
  /// Why the graph did not reach a later stage. The text is the same for all cases with one cause.
  std::string stopped_because;
  /// The compiled graph, if it can be invoked again without compiling.
  std::shared_ptr<Instance> instance;
  CompilerTrace trace;
  /// Set if the graph got through Job::last_stage and went no further, in which case there are no outputs.
  bool is_partial = false;
  /// The peak memory of a compiler that peak_memory() cannot see, or 0.
  int64_t compiler_bytes = 0;

  // The remaining members are set only for a compiled model on the simulator.
  Bytes compiled;
  Costs costs;
  /// The indices of the graph's inputs that the compiled model does not read.
  std::vector<size_t> dropped_inputs;
  /// Why the run stopped early, in which case there are no outputs.
  std::optional<Error> error;
  npu_sim::Evidence evidence;
  HostTensors host_tensors;

  bool is_simulated() const;
  /// Invokes `instance` again, from its initial state.
  Execution rerun(std::span<const tosa::Tensor> inputs, const Probe& probe = {}) const;
};

/// A compiled graph that is ready to run. Its variables keep their values from one invocation to the next.
class Instance {
 public:
  Instance() = default;
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  virtual ~Instance() = default;

  /// Runs the graph once. A failure is returned in Execution::error, not thrown.
  virtual Execution invoke(std::span<const tosa::Tensor> inputs, const Probe& probe) = 0;
  virtual void reset() {}
  /// Returns the model that the simulator runs. If it is null, invoke() ignores its probe.
  virtual const npu_sim::Executable* executable() const { return nullptr; }
};

inline bool Execution::is_simulated() const { return instance && instance->executable() != nullptr; }

inline Execution Execution::rerun(std::span<const tosa::Tensor> inputs, const Probe& probe) const {
  instance->reset();
  Execution next = instance->invoke(inputs, probe);
  next.instance = instance;
  return next;
}

}  // namespace tosafuzz::targets
