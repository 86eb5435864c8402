#include "targets/compiled.h"

#include <algorithm>

#include "formats/file.h"
#include "formats/zip.h"
#include "targets/program.h"

namespace tosafuzz::targets {
namespace {

using npu_sim::ArenaTensor;
using tosa::Tensor;

constexpr Cause kLost{ErrorKind::kLostIo, "compiler"};
constexpr int64_t kMissing = -1;

/// For each of the graph's inputs or outputs, its index among the model's, or kMissing.
std::vector<int64_t> match(const tosa::Graph& graph, std::span<const tosa::ValueId> ends,
                           std::span<const ArenaTensor> tensors, std::string_view role) {
  std::vector<int64_t> indices;
  for (const tosa::ValueId id : ends) {
    const auto found = std::ranges::find(tensors, graph.values[id].name, &ArenaTensor::name);
    indices.push_back(found != tensors.end() ? found - tensors.begin() : kMissing);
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

/// A compiled model, with the graph's inputs and outputs bound to its own.
class Binding {
 public:
  Binding(ByteView compiled, const Job& job) : model_(compiled), path_(job.path) {
    const tosa::Graph& graph = job.graph;
    if (formats::is_zip(compiled)) {
      if (model_.inputs.size() < job.inputs.size()) {
        unsupported("a raw model that has left out an input, without saying which");
      }
      if (model_.outputs.size() != graph.outputs.size()) {
        fail(kLost, "the raw model has {} outputs, but the graph has {}", model_.outputs.size(), graph.outputs.size());
      }
      // Its names were made up on reading, and must not match the graph's by chance.
      for (ArenaTensor& tensor : model_.inputs) tensor.name.clear();
      for (ArenaTensor& tensor : model_.outputs) tensor.name.clear();
    }
    bind_inputs(job);
    for (const int64_t index : match(graph, graph.outputs, model_.outputs, "output")) {
      const tosa::Value& value = graph.values[graph.outputs[outputs_.size()]];
      if (index == kMissing || (model_.outputs[index].offset < 0 && model_.outputs[index].constant.empty())) {
        fail(kLost, "output {} (%{}) {} the compiled model", outputs_.size(), value.name,
             index == kMissing ? "is missing from" : "has neither a place nor a value in");
      }
      outputs_.emplace_back(index, value.type);
    }
  }

  Costs costs() const {
    Costs costs{{"stream_bytes", 0}, {"constant_bytes", 0}, {"memory_bytes", 0}};
    // The parts of one model share their constants and their arena.
    for (const npu_sim::CompiledModel& part : model_.npu_parts()) {
      costs["stream_bytes"] += std::ssize(part.payload);
      costs["constant_bytes"] = std::max(costs["constant_bytes"], std::ssize(part.constants));
      costs["memory_bytes"] = std::max(costs["memory_bytes"], part.scratch_size);
      costs["fast_memory_bytes"] = std::max(costs["fast_memory_bytes"], part.fast_scratch_size);
    }
    return costs;
  }

  /// `given` are the graph's inputs.
  Execution run(std::span<const Tensor> given, const std::optional<npu_sim::Conditions>& varied,
                npu_sim::Watcher* watcher) const {
    std::vector<ByteView> inputs(sources_.size());
    std::ranges::transform(sources_, inputs.begin(), [&](int64_t index) { return given[index].bytes(); });
    Program::Run run = model_.run(inputs, {.path = path_, .varied = varied, .watcher = watcher});
    const bool is_all_cpu = model_.npu_parts().empty();
    Execution execution{.stage = std::string(is_all_cpu ? kCpuStage : kSimulatorStage),
                        .stopped_because = is_all_cpu ? "no operator was put on the NPU" : "",
                        .dropped_inputs = dropped_,
                        .error = std::move(run.error),
                        .evidence = std::move(run.evidence),
                        .crossings = std::move(run.crossings)};
    if (execution.error) return execution;
    for (const auto& [index, type] : outputs_) {
      const ByteView bytes = run.outputs[index];
      execution.outputs.push_back(
          std::ssize(bytes) == type.storage_bytes()
              ? Tensor::from_storage(type, bytes)
              : Tensor::of(type, Tensor::from_storage({tosa::DType::kInt64, type.shape}, bytes).values()));
    }
    return execution;
  }

 private:
  void bind_inputs(const Job& job) {
    const std::vector<int64_t> indices = match(job.graph, job.graph.inputs, model_.inputs, "input");
    for (size_t i = 0; i < indices.size(); ++i) {
      if (indices[i] == kMissing || model_.inputs[indices[i]].offset < 0) dropped_.push_back(i);
    }
    for (const ArenaTensor& input : model_.inputs) {
      const auto source = std::ranges::find(indices, std::ssize(sources_));
      if (source == indices.end()) fail(kLost, "the compiled model has an input '{}' that the graph lacks", input.name);
      sources_.push_back(source - indices.begin());
    }
  }

  Program model_;
  kernels::Path path_;
  std::vector<int64_t> sources_;  // For each of the model's inputs, the graph's.
  std::vector<size_t> dropped_;
  std::vector<std::pair<int64_t, tosa::TensorType>> outputs_;  // In the graph's order.
};

/// The result's functions start from this run, with the alternatives that it has taken.
Execution run_bound(const std::shared_ptr<const Binding>& binding, std::span<const Tensor> given,
                    const std::optional<npu_sim::Conditions>& varied, npu_sim::Watcher* first_watcher = nullptr) {
  const std::vector<Tensor> inputs(given.begin(), given.end());
  Execution execution = binding->run(inputs, varied, first_watcher);
  execution.run_varying = [binding, inputs, varied](const npu_sim::Conditions& conditions) {
    npu_sim::Conditions next;
    std::ranges::set_symmetric_difference(varied.value_or(npu_sim::Conditions()), conditions,
                                          std::inserter(next, next.end()));
    return run_bound(binding, inputs, next);
  };
  execution.run_on = [binding, varied](std::span<const Tensor> others) { return run_bound(binding, others, varied); };
  execution.watch = [binding, inputs, varied](npu_sim::Watcher& watcher) { binding->run(inputs, varied, &watcher); };
  return execution;
}

class PrecompiledTarget final : public Target {
 public:
  explicit PrecompiledTarget(const std::filesystem::path& file) : name_(file), file_(formats::read_file(file)) {
    with_context(name_, [&] { return Program(file_); });
  }

  std::string name() const override { return name_; }
  const generators::Support& support() const override { return everything_; }

  Result<Execution> run(const Job& job) const override {
    return attempt([&] { return simulate(file_, job); });
  }

 private:
  std::string name_;
  Bytes file_;
  generators::Support everything_;
};

}  // namespace

Execution simulate(Bytes compiled, const Job& job, npu_sim::Watcher* watcher) {
  const auto binding = std::make_shared<const Binding>(compiled, job);
  Execution execution = run_bound(binding, job.inputs, std::nullopt, watcher);
  execution.costs = binding->costs();
  execution.compiled = std::move(compiled);
  return execution;
}

TargetPtr make_precompiled(const std::filesystem::path& file) { return std::make_shared<PrecompiledTarget>(file); }

}  // namespace tosafuzz::targets
