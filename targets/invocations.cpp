#include "targets/invocations.h"

#include <utility>
#include "oracle/oracle.h"
#include "targets/workers.h"
#include "tosa/invocations.h"

namespace tosafuzz::targets {
namespace {

/// Calls `invoke` for each invocation in the stacks, up to the first that ends early.
Execution merged(std::span<const tosa::Tensor> stacks,
                 const std::function<Execution(std::span<const tosa::Tensor>)>& invoke) {
  Execution all;
  tosa::Stacker outputs;
  for (int64_t k = 0; k < stacks.front().shape().front() && !all.error; ++k) {
    allow_more_time({});
    Execution next = invoke(tosa::invocation_of(stacks, k));
    if (!next.error) outputs.add(next.outputs);
    if (k == 0) {
      all = std::move(next);
      continue;
    }
    all.evidence.append(next.evidence);
    all.error = std::move(next.error);
  }
  all.outputs = all.error ? std::vector<tosa::Tensor>() : outputs.stacks();
  return all;
}

/// Takes stacks as well as single inputs.
class StackingInstance final : public Instance {
 public:
  StackingInstance(std::shared_ptr<Instance> inner, int rank) : inner_(std::move(inner)), rank_(rank) {}

  Execution invoke(std::span<const tosa::Tensor> inputs, const Probe& probe) override {
    if (inputs.front().type().rank() == rank_) return inner_->invoke(inputs, probe);
    const auto all = attempt([&] { return merged(inputs, [&](auto own) { return inner_->invoke(own, probe); }); });
    return all ? *all : Execution{.error = all.error()};
  }
  void reset() override { inner_->reset(); }
  const npu_sim::Executable* executable() const override { return inner_->executable(); }

 private:
  std::shared_ptr<Instance> inner_;
  int rank_;  // Of the graph's first input.
};

class OracleInstance final : public Instance {
 public:
  OracleInstance(tosa::Graph graph, kernels::Path path, std::string stage)
      : graph_(std::move(graph)), path_(path), stage_(std::move(stage)) {}

  Execution invoke(std::span<const tosa::Tensor> inputs, const Probe& /*probe*/) override {
    auto outputs = oracle::run(graph_, inputs, path_, tosa::kLevel8K, 1, &state_);
    return outputs ? Execution{std::move(*outputs), stage_} : Execution{.error = outputs.error()};
  }
  void reset() override { state_.clear(); }

 private:
  tosa::Graph graph_;
  kernels::Path path_;
  std::string stage_;
  oracle::State state_;
};

}  // namespace

Execution Invoker::invoke(std::span<const tosa::Tensor> inputs) {
  if (instance_) {
    Execution next = instance_->invoke(inputs, {});
    next.instance = instance_;
    return next;
  }
  if (!std::exchange(is_fresh_, false) && !job_.graph.variables.empty()) {
    unsupported("several invocations on a target that cannot keep variables between them");
  }
  Job own = job_;
  own.inputs = inputs;
  own.wants_instance = true;
  Execution first = run_first_(own);
  instance_ = first.instance;
  return first;
}

void Invoker::reset() {
  if (instance_) instance_->reset();
  is_fresh_ = true;
}

Execution run_invocations(const Job& job, const Invoker::RunFirst& run_first) {
  if (!is_stacked(job.graph, job.inputs)) return run_first(job);
  Invoker invoker(job, run_first);
  Execution all = merged(job.inputs, [&](auto own) { return invoker.invoke(own); });
  if (all.instance) {
    all.instance = std::make_shared<StackingInstance>(all.instance, job.inputs.front().type().rank() - 1);
  }
  return all;
}

Execution run_on_oracle(const tosa::Graph& graph, const Job& job, kernels::Path path, std::string stage) {
  if (!job.wants_instance) return {value_or_throw(oracle::run(graph, job.inputs, path)), std::move(stage)};
  const auto instance = std::make_shared<OracleInstance>(graph, path, std::move(stage));
  Execution first = instance->invoke(job.inputs, {});
  if (first.error) throw Error(*first.error);
  first.instance = instance;
  return first;
}

}  // namespace tosafuzz::targets
