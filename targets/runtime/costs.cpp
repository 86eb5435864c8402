#include "targets/runtime/costs.h"

#include <algorithm>

namespace tosafuzz::targets {
namespace {

/// The multiply-adds of a layer with weights, or else the elements of its largest tensor.
double work_of(const frontends::Network& network, const frontends::Layer& layer) {
  using enum frontends::LayerKind;
  if (layer.kind == kReshape || layer.kind == kSqueeze || layer.kind == kExpandDims) return 0;
  const auto elements = [&](std::span<const frontends::TensorId> ids, size_t index) {
    const bool is_there = index < ids.size() && ids[index] != frontends::kAbsent;
    return is_there ? static_cast<double>(element_count(network.tensors[ids[index]].shape)) : 0;
  };
  const double largest = std::max(elements(layer.inputs, 0), elements(layer.outputs, 0));
  const bool has_weights = layer.kind == kConv || layer.kind == kDepthwiseConv || layer.kind == kTransposeConv ||
                           layer.kind == kFullyConnected;
  if (!has_weights || elements(layer.outputs, 0) == 0) return largest;
  const Shape& result = network.tensors[layer.outputs.front()].shape;
  return elements(layer.outputs, 0) * elements(layer.inputs, 1) /
         static_cast<double>(result.empty() ? 1 : result.back());
}

int64_t cost_in(const Costs& costs, const std::string& name) { return costs.contains(name) ? costs.at(name) : 0; }

}  // namespace

Costs costs_of(const npu_sim::Executable& executable) {
  constexpr double kMostWork = 1e15;
  const std::vector<const frontends::Layer*> on_cpu = cpu_layers(executable);
  double work = 0;
  const auto add_work = [&](const npu_sim::Body& body) {
    for (const frontends::Layer& layer : body.host.layers) {
      if (std::ranges::count(on_cpu, &layer) > 0) work += work_of(body.host, layer);
    }
  };
  add_work(executable);
  std::ranges::for_each(executable.bodies, add_work);
  Costs costs{{"stream_bytes", 0},
              {"constant_bytes", 0},
              {"memory_bytes", 0},
              {kCpuOperators, std::ssize(on_cpu)},
              {kCpuWork, static_cast<int64_t>(std::min(work, kMostWork))}};
  // The parts of one model share their constants and their arena.
  for (const npu_sim::CompiledModel& part : executable.npu_models) {
    costs["stream_bytes"] += std::ssize(part.payload);
    costs["constant_bytes"] = std::max(costs["constant_bytes"], std::ssize(part.constants));
    costs["memory_bytes"] = std::max(costs["memory_bytes"], part.scratch_size);
    costs["fast_memory_bytes"] = std::max(costs["fast_memory_bytes"], part.fast_scratch_size);
  }
  return costs;
}

bool moves_work_to_cpu(const Costs& before, const Costs& after) {
  return before.contains(kCpuWork) && cost_in(after, kCpuWork) > before.at(kCpuWork);
}

std::vector<Growth> growths(const Costs& before, const Costs& after, Allowed allowed) {
  if (moves_work_to_cpu(before, after)) return {{kCpuWork, before.at(kCpuWork), after.at(kCpuWork)}};
  // The NPU's costs rise when it takes work over from the CPU, and that is no loss.
  if (moves_work_to_cpu(after, before)) return {};
  std::vector<Growth> list;
  for (const auto& [cost, old] : before) {
    const bool is_outranked = cost == kCompilersCycles && before.contains(kCycles) && after.contains(kCycles);
    if (is_outranked || cost == kCpuOperators) continue;
    const int64_t now = cost_in(after, cost);
    const bool has_grown =
        static_cast<double>(now) > allowed.factor * static_cast<double>(old) && now - old > allowed.amount;
    if (has_grown) list.push_back({cost, old, now});
  }
  return list;
}

}  // namespace tosafuzz::targets
