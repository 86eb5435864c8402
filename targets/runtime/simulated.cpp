#include "targets/runtime/simulated.h"

#include <algorithm>

#include "targets/runtime/costs.h"
#include "targets/runtime/estimator.h"
#include "targets/runtime/runtime.h"

namespace tosafuzz::targets {
namespace {

using npu_sim::ArenaTensor;
using tosa::Tensor;

constexpr Cause kLost{ErrorKind::kLostIo, "compiler"};
constexpr int64_t kMissing = -1;

/// Returns the model's index for each graph input or output in `ends`, or kMissing. Throws kLostIo if sizes differ.
std::vector<int64_t> match(const tosa::Graph& graph, std::span<const tosa::ValueId> ends,
                           std::span<const ArenaTensor> tensors, std::string_view role) {
  std::map<std::string_view, int64_t> by_name;
  for (int64_t i = 0; i < std::ssize(tensors); ++i) by_name.try_emplace(tensors[i].name, i);
  std::vector<int64_t> indices;
  for (const tosa::ValueId id : ends) {
    const auto found = by_name.find(graph.values[id].name);
    indices.push_back(found != by_name.end() ? found->second : kMissing);
  }
  const bool by_order = std::ranges::count(indices, kMissing) > 0 && ends.size() == tensors.size();
  for (int64_t i = 0; i < std::ssize(ends); ++i) {
    if (by_order) indices[i] = i;
    if (indices[i] == kMissing) continue;
    const ArenaTensor& tensor = tensors[indices[i]];
    const bool is_narrowed =
        role == "output" && tensor.type == frontends::kInt64 && graph.type(ends[i]).dtype == tosa::DType::kInt32;
    if (tensor.bytes() != graph.type(ends[i]).storage_bytes() * (is_narrowed ? 2 : 1)) {
      fail(kLost, "{} {} is {} in the graph, but {}{} in the compiled model", role, i, to_string(graph.type(ends[i])),
           name_of(tensor.type), format_list(tensor.shape));
    }
  }
  return indices;
}

/// A compiled model on the simulator, with the graph's inputs and outputs bound to its own.
class SimulatedModel final : public Instance {
 public:
  SimulatedModel(npu_sim::Executable model, const Job& job) : model_(std::move(model)), path_(job.path) {
    const tosa::Graph& graph = job.graph;
    if (!model_.has_names) {
      if (model_.inputs.size() < job.inputs.size()) {
        unsupported("a raw model that has left out an input, without saying which");
      }
      if (model_.outputs.size() != graph.outputs.size()) {
        fail(kLost, "the raw model has {} outputs, but the graph has {}", model_.outputs.size(), graph.outputs.size());
      }
      // The tensors' names were made up by the reader, and must not match the graph's by chance.
      for (ArenaTensor& tensor : model_.inputs) tensor.name.clear();
      for (ArenaTensor& tensor : model_.outputs) tensor.name.clear();
    }
    bind_inputs(job);
    if (bind_part(graph)) return;
    for (const int64_t index : match(graph, graph.outputs, model_.outputs, "output")) {
      const tosa::Value& value = graph.values[graph.outputs[outputs_.size()]];
      if (index == kMissing || (model_.outputs[index].offset < 0 && model_.outputs[index].constant.empty())) {
        fail(kLost, "output {} (%{}) {} the compiled model", outputs_.size(), value.name,
             index == kMissing ? "is missing from" : "has neither a place nor a value in");
      }
      outputs_.emplace_back(index, value.type);
    }
  }

  const npu_sim::Executable* executable() const override { return &model_; }
  void reset() override { runtime_.reset(); }

  Execution invoke(std::span<const Tensor> given, const Probe& probe) override {
    std::vector<ByteView> inputs(sources_.size());
    std::ranges::transform(sources_, inputs.begin(), [&](int64_t index) { return given[index].bytes(); });
    Runtime::Run run = runtime_.invoke(inputs, {.path = path_,
                                                .trace = probe.trace,
                                                .varied = probe.varied,
                                                .watcher = probe.watcher,
                                                .on_work = probe.on_work});
    const bool is_all_cpu = model_.npu_models.empty();
    Execution execution{.stage = std::string(is_all_cpu ? kCpuStage : kSimulatorStage),
                        .stopped_because = is_all_cpu ? "no operator was put on the NPU" : "",
                        .dropped_inputs = dropped_,
                        .error = std::move(run.error),
                        .evidence = std::move(run.evidence),
                        .host_tensors = std::move(run.host_tensors)};
    if (execution.error) return execution;
    for (const auto& [index, type, name] : outputs_) {
      if (index == kMissing && !execution.host_tensors.contains(name)) {
        return {.error = Error(ErrorKind::kUnsupported, fmt::format("the compiled model does not show '{}'", name))};
      }
      const ByteView bytes = index != kMissing ? run.outputs[index] : execution.host_tensors.at(name).data;
      execution.outputs.push_back(
          std::ssize(bytes) == type.storage_bytes()
              ? Tensor::from_storage(type, bytes)
              : Tensor::of(type, Tensor::from_storage({tosa::DType::kInt64, type.shape}, bytes).values()));
    }
    return execution;
  }

 private:
  /// A graph's output is the model's output `index`, or else the tensor `name` that an operator on the CPU reads.
  struct Output {
    int64_t index;
    tosa::TensorType type;
    std::string name;
  };

  /// Binds the outputs of a graph that is only what comes before some unknown operators. Returns false for any other.
  bool bind_part(const tosa::Graph& graph) {
    frontends::Network& host = model_.host;
    std::set<std::string_view> wanted;
    for (const tosa::ValueId id : graph.outputs) wanted.insert(graph.values[id].name);
    const auto is_wanted = [&](const ArenaTensor& output) { return wanted.contains(output.name); };
    if (!model_.has_names || std::ranges::all_of(model_.outputs, is_wanted)) return false;
    bool has_unknown = false;
    std::map<std::string, int64_t> operands;  // Their elements.
    for (size_t i = 0; i < host.layers.size(); ++i) {
      // The runtime calls subgraphs itself, and they may hold NPU operators.
      if (!host.layers[i].subgraphs.empty()) continue;
      const auto known = attempt([&] { lower(part_of(host, {&i, 1}).network); });
      has_unknown = has_unknown || (!known && known.error().kind() == ErrorKind::kUnsupported);
      for (const frontends::TensorId id : host.layers[i].inputs) {
        if (id != frontends::kAbsent) operands[host.tensors[id].name] = element_count(host.tensors[id].shape);
      }
    }
    if (!has_unknown) return false;
    for (const tosa::ValueId id : graph.outputs) {
      const tosa::Value& value = graph.values[id];
      const auto output = std::ranges::find(model_.outputs, value.name, &ArenaTensor::name);
      const bool is_output = output != model_.outputs.end();
      if ((is_output ? element_count(output->shape) : operands[value.name]) != value.type.size()) {
        unsupported("a compiled model that does not show what comes before an unknown operator");
      }
      outputs_.emplace_back(is_output ? output - model_.outputs.begin() : kMissing, value.type, value.name);
    }
    runtime_.pass_over_unknown_steps();
    return true;
  }

  void bind_inputs(const Job& job) {
    const std::vector<int64_t> indices = match(job.graph, job.graph.inputs, model_.inputs, "input");
    sources_.assign(model_.inputs.size(), kMissing);
    for (int64_t i = 0; i < std::ssize(indices); ++i) {
      if (indices[i] == kMissing || model_.inputs[indices[i]].offset < 0) dropped_.push_back(i);
      if (indices[i] != kMissing && sources_[indices[i]] == kMissing) sources_[indices[i]] = i;
    }
    if (const auto lacking = std::ranges::find(sources_, kMissing); lacking != sources_.end()) {
      fail(kLost, "the compiled model has an input '{}' that the graph lacks",
           model_.inputs[lacking - sources_.begin()].name);
    }
  }

  npu_sim::Executable model_;
  Runtime runtime_{model_};
  kernels::Path path_;
  std::vector<int64_t> sources_;  // For each of the model's inputs, the index of the graph's input.
  std::vector<size_t> dropped_;
  std::vector<Output> outputs_;
};

}  // namespace

Execution simulate(Bytes compiled, const Job& job, std::string_view compiler) {
  Result<npu_sim::Executable> executable = attempt([&] { return npu_sim::read_executable(compiled); });
  if (!executable && executable.error().kind() == ErrorKind::kBadInput) {
    fail({ErrorKind::kInternal, compiler}, "the compiled model cannot be read: {}", executable.error().message());
  }
  return simulate(std::move(compiled), value_or_throw(std::move(executable)), job);
}

Execution simulate(Bytes compiled, npu_sim::Executable executable, const Job& job) {
  if (job.on_compiled) job.on_compiled();
  const Costs costs = costs_of(executable);
  const auto model = attempt([&] { return std::make_shared<SimulatedModel>(std::move(executable), job); });
  // The compiler has not refused the graph, so this is no error of the whole job.
  if (!model && model.error().kind() == ErrorKind::kUnsupported) return {.costs = costs, .error = model.error()};
  const std::shared_ptr<SimulatedModel> instance = value_or_throw(model);
  Estimator estimator(*instance->executable(), {.memory = job.memory});
  Execution execution = instance->invoke(job.inputs, {.on_work = job.wants_cycles ? estimator.listener() : nullptr});
  execution.instance = instance;
  execution.costs = costs;
  if (job.wants_cycles && !execution.error) execution.costs[kCycles] = std::move(estimator).finish().cycles;
  execution.compiled = std::move(compiled);
  return execution;
}

std::shared_ptr<Instance> instance_of(ByteView compiled, const Job& job) {
  return std::make_shared<SimulatedModel>(npu_sim::read_executable(compiled), job);
}

}  // namespace tosafuzz::targets
