#pragma once

#include "targets/target.h"

// A backend runs one invocation at a time. This makes several of that, with the state kept. See tosa/invocations.h.
namespace tosafuzz::targets {

/// Takes a job through any number of invocations. `run_first` compiles it and invokes it once. A graph with variables
/// is refused unless that leaves an instance.
class Invoker {
 public:
  using RunFirst = std::function<Execution(const Job&)>;

  /// The job's inputs are not used.
  Invoker(const Job& job, RunFirst run_first) : job_(job), run_first_(std::move(run_first)) {}

  /// Every result has the instance, but only the first has the compiled model.
  Execution invoke(std::span<const tosa::Tensor> inputs);
  /// Makes the next invocation start from the initial state.
  void reset();

 private:
  Job job_;
  RunFirst run_first_;
  std::shared_ptr<Instance> instance_;
  bool is_fresh_ = true;
};

/// Runs a job whose inputs may be stacks. The outputs are then stacks too, and the instance takes stacks.
Execution run_invocations(const Job& job, const Invoker::RunFirst& run_first);

/// Runs `graph` on the oracle, with the job's inputs. The result has an instance if the job asks for one.
Execution run_on_oracle(const tosa::Graph& graph, const Job& job, kernels::Path path, std::string stage);

}  // namespace tosafuzz::targets
