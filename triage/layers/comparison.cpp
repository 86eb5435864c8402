#include "triage/layers/comparison.h"

#include <algorithm>
#include <cmath>

#include "generators/layers/evaluation.h"
#include "npu_sim/watcher.h"
#include "targets/runtime/simulated.h"
#include "tosa/floats.h"
#include "tosa/invocations.h"
#include "triage/layers/reducer.h"

namespace tosafuzz::triage {
namespace {

using frontends::TensorId;
using frontends::TensorInfo;
using tosa::Tensor;

/// How many later results to search for a layer's effect. Compilers fuse no more layers than this into one operation.
constexpr int kLookAhead = 4;
constexpr size_t kMostCandidates = 4;

double number_at(const TensorInfo& info, const Tensor& value, int64_t index) {
  if (info.type.kind == 'f') return to_number(value.dtype(), value[index]);
  return static_cast<double>(info.type == frontends::kUint8 ? value[index] & 0xFF : value[index]);
}

double saturated_share(const TensorInfo& info, const Tensor& value) {
  if (info.type.size > 2 || info.type.kind == 'f') return 0;
  const int64_t least = info.type == frontends::kUint8 ? 0 : tosa::info(value.dtype()).min;
  const int64_t most = info.type == frontends::kUint8 ? -1 : tosa::info(value.dtype()).max;
  int64_t count = 0;
  for (int64_t i = 0; i < value.size(); ++i) count += value[i] == least || value[i] == most ? 1 : 0;
  return static_cast<double>(count) / static_cast<double>(value.size());
}

/// The distance between two tensors, relative to their distance with one shuffled: 0 if equal, about 1 if unrelated.
double unlikeness(const TensorInfo& info, const Tensor& a, const Tensor& b) {
  double own = 0;
  double chance = 1e-9;
  for (int64_t i = 0; i < a.size(); ++i) {
    own += std::fabs(number_at(info, a, i) - number_at(info, b, i));
    chance += std::fabs(number_at(info, a, i) - number_at(info, b, (i * 7919 + a.size() / 2) % a.size()));
  }
  return own / chance;
}

/// Finds each layer's result among the unnamed tensors that a stream computed, given the operands found so far.
class LayerMatcher {
 public:
  LayerMatcher(const TestCase& test, const Bytes& compiled, int64_t invocation, bool are_outputs_right)
      : are_outputs_right_(are_outputs_right), network_(network_in(test)), rounding_(test.source.rounding) {
    const auto inputs_of = [&](int64_t k) {
      return is_stacked(test.graph, test.inputs) ? tosa::invocation_of(test.inputs, k) : test.inputs;
    };
    const std::shared_ptr<targets::Instance> instance = targets::instance_of(compiled, test.job());
    oracle::State state;
    for (int64_t k = 0; k <= invocation; ++k) {
      if (k < invocation) instance->invoke(inputs_of(k), {});
      right_ = generators::values_of_inputs(network_, inputs_of(k));
      states_.clear();
      for (size_t index = 0; index < network_.layers.size(); ++index) {
        states_.push_back(state);
        const auto results = evaluator_.evaluate(index, [&](TensorId id) { return right_[id]; }, rounding_, state);
        for (size_t i = 0; i < results.size(); ++i) right_[network_.layers[index].outputs[i]] = results[i];
      }
    }
    actual_ = right_;
    std::set<npu_sim::Sought> sought;
    for (const frontends::Layer& layer : network_.layers) {
      for (const TensorId id : layer.outputs) {
        if (right_[id].size() > 0) sought.insert(targets::watch_pattern_of(right_[id].type()));
      }
    }
    npu_sim::Watcher watcher(std::move(sought));
    execution_ = instance->invoke(inputs_of(invocation), {.watcher = &watcher});
    for (const npu_sim::Sighting& sighting : watcher.sightings()) sightings_.push_back(sighting.data);
  }

  LayerComparison compare() {
    LayerComparison result;
    for (size_t index = 0; index < network_.layers.size(); ++index) {
      const frontends::Layer& layer = network_.layers[index];
      const std::vector<Tensor> due = results_of(index, actual_, rounding_);
      for (size_t i = 0; i < due.size(); ++i) {
        const TensorId id = layer.outputs[i];
        const TensorInfo& info = network_.tensors[id];
        const std::optional<Tensor> seen = find(index, id, due[i]);
        actual_[id] = seen.value_or(due[i]);
        const auto on_host = execution_.host_tensors.find(info.name);
        const LayerRow& row = result.rows.emplace_back(LayerRow{
            index, name_of(layer), info.name, on_host != execution_.host_tensors.end() && on_host->second.is_from_cpu,
            seen.has_value(), due[i].size(), saturated_share(info, actual_[id]),
            seen ? distance_between(info, right_[id], *seen) : Distance(), distance_between(info, due[i], actual_[id]),
            id, seen.value_or(Tensor())});
        if (row.own.differing == 0) continue;
        const auto other = other_rounding(index, [&](const Tensor& value) { return value == actual_[id]; });
        // Keep the first difference, unless it was a legitimate rounding and this one is a fault.
        if (result.first && (other || !result.other_rounding)) continue;
        result.first = result.rows.size() - 1;
        result.other_rounding = other;
        const auto shown = [&](const Tensor& value) {
          return info.type == frontends::kUint8 ? as_unsigned(value) : value;
        };
        result.location = {suspects(result.rows), info.name, mismatch(shown(due[i]), shown(actual_[id]))};
      }
    }
    return result;
  }

 private:
  std::vector<Tensor> results_of(size_t index, const std::vector<Tensor>& values, frontends::Rounding rounding) const {
    const frontends::Layer& layer = network_.layers[index];
    const auto is_right = [&](TensorId id) { return id == frontends::kAbsent || values[id] == right_[id]; };
    if (rounding != rounding_ || !std::ranges::all_of(layer.inputs, is_right)) {
      auto results = attempt([&] {
        oracle::State state = states_[index];
        return evaluator_.evaluate(index, [&](TensorId id) { return values[id]; }, rounding, state);
      });
      if (results) return std::move(*results);
    }
    if (layer.kind == frontends::LayerKind::kVarHandle) return {};
    std::vector<Tensor> results(layer.outputs.size());
    std::ranges::transform(layer.outputs, results.begin(), [&](TensorId id) { return right_[id]; });
    return results;
  }

  /// Finds a rounding other than the case's under which the result of layer `index` satisfies `fits`.
  std::optional<frontends::Rounding> other_rounding(size_t index,
                                                    const std::function<bool(const Tensor&)>& fits) const {
    if (!depends_on_rounding(network_.layers[index]) || network_.layers[index].outputs.size() != 1) return std::nullopt;
    const auto on_host = execution_.host_tensors.find(network_.tensors[network_.layers[index].outputs.front()].name);
    const bool is_on_cpu = on_host != execution_.host_tensors.end() && on_host->second.is_from_cpu;
    for (const frontends::Rounding rounding : frontends::kRoundings) {
      if (is_on_cpu && rounding != frontends::Rounding::kTflm) continue;
      if (rounding != rounding_ && fits(results_of(index, actual_, rounding).front())) return rounding;
    }
    return std::nullopt;
  }

  /// The actual value of a model output, or of a tensor that passes between the CPU and the NPU. Otherwise nullopt.
  std::optional<Tensor> by_name(TensorId id) const {
    const size_t output = std::ranges::find(network_.outputs, id) - network_.outputs.begin();
    if (output < execution_.outputs.size()) return execution_.outputs[output];
    const TensorInfo& info = network_.tensors[id];
    const auto found = execution_.host_tensors.find(info.name);
    if (found == execution_.host_tensors.end() ||
        std::ranges::count(network_.tensors, info.name, &TensorInfo::name) > 1) {
      return std::nullopt;
    }
    const Result<Tensor> value = attempt([&] { return from_bytes(info, found->second.data); });
    return value ? std::optional(*value) : std::nullopt;
  }

  bool was_computed(const Tensor& value) const {
    return std::ranges::any_of(sightings_, [&](const Bytes& data) { return std::ranges::equal(data, value.bytes()); });
  }

  /// Computes the results of the next few layers, supposing that result `id` of layer `index` has `value`.
  std::vector<std::pair<TensorId, Tensor>> consequences(size_t index, TensorId id, const Tensor& value) const {
    std::vector<Tensor> values = actual_;
    values[id] = value;
    std::vector<std::pair<TensorId, Tensor>> found;
    std::set<TensorId> reached{id};
    for (size_t next = index + 1; next < network_.layers.size() && std::ssize(found) < kLookAhead; ++next) {
      const frontends::Layer& layer = network_.layers[next];
      if (std::ranges::none_of(layer.inputs, [&](TensorId operand) { return reached.contains(operand); })) continue;
      const std::vector<Tensor> results = results_of(next, values, rounding_);
      for (size_t i = 0; i < results.size(); ++i) {
        reached.insert(layer.outputs[i]);
        found.emplace_back(layer.outputs[i], values[layer.outputs[i]] = results[i]);
      }
    }
    return found;
  }

  /// Whether the stream computed a later result that follows from `value`. A mere copy of the value does not count.
  bool leads_on(size_t index, TensorId id, const Tensor& value) const {
    return std::ranges::any_of(consequences(index, id, value), [&](const auto& next) {
      const std::optional<Tensor> known = by_name(next.first);
      return known ? *known == next.second
                   : !std::ranges::equal(next.second.bytes(), value.bytes()) && was_computed(next.second);
    });
  }

  std::optional<Tensor> find(size_t index, TensorId id, const Tensor& due) const {
    if (std::optional<Tensor> known = by_name(id)) return known;
    if (was_computed(due)) return due;
    if (const auto other = other_rounding(index, [&](const Tensor& value) { return was_computed(value); })) {
      return results_of(index, actual_, *other).front();
    }
    if (are_outputs_right_ || leads_on(index, id, due)) return std::nullopt;

    const TensorInfo& info = network_.tensors[id];
    std::vector<std::pair<double, Tensor>> candidates;
    for (const Bytes& data : sightings_) {
      const auto is_it = [&](const Tensor& other) { return std::ranges::equal(data, other.bytes()); };
      if (data.size() != due.bytes().size() || std::ranges::any_of(actual_, is_it)) continue;
      const Tensor value = Tensor::from_storage(due.type(), data);
      candidates.emplace_back(unlikeness(info, due, value), value);
    }
    std::ranges::stable_sort(candidates, {}, &std::pair<double, Tensor>::first);
    candidates.resize(std::min(candidates.size(), kMostCandidates));
    const std::vector<std::pair<TensorId, Tensor>> later = consequences(index, id, due);
    // Drop candidates that look more like the wrong result of a later layer that was fused with this one.
    std::erase_if(candidates, [&](const auto& candidate) {
      return std::ranges::any_of(later, [&](const auto& next) {
        return next.second.type() == due.type() && unlikeness(info, next.second, candidate.second) < candidate.first;
      });
    });
    for (const auto& [score, value] : candidates) {
      if (leads_on(index, id, value)) return value;
    }
    return !candidates.empty() && candidates.front().first < 0.25 ? std::optional(candidates.front().second)
                                                                  : std::nullopt;
  }

  /// The last row's layer, and the layers feeding it whose results were not seen and so may be fused with it.
  std::vector<OperatorName> suspects(const std::vector<LayerRow>& rows) const {
    std::vector<OperatorName> names;
    std::set<TensorId> open;
    for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
      const frontends::Layer& layer = network_.layers[row->layer];
      const bool leads_there = std::ranges::any_of(layer.outputs, [&](TensorId id) { return open.contains(id); });
      if (row != rows.rbegin() && (row->is_seen || !leads_there)) continue;
      names.push_back({row->kind, row->tensor});
      open.insert(layer.inputs.begin(), layer.inputs.end());
    }
    return names;
  }

  bool are_outputs_right_;
  frontends::Network network_;
  frontends::Rounding rounding_;
  mutable generators::LayerEvaluator evaluator_{network_};
  std::vector<oracle::State> states_;  // The oracle's, before each layer.
  std::vector<Tensor> right_;
  std::vector<Tensor> actual_;  // The values that the stream had, up to the current layer.
  targets::Execution execution_;
  std::vector<Bytes> sightings_;
};

}  // namespace

Distance distance_between(const TensorInfo& info, const Tensor& a, const Tensor& b) {
  Distance distance;
  if (a == b) return distance;
  for (int64_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i]) continue;
    ++distance.differing;
    distance.largest = std::max(distance.largest, std::fabs(number_at(info, a, i) - number_at(info, b, i)));
  }
  return distance;
}

LayerComparison compare_layers(const TestCase& test, const Bytes& compiled, int64_t invocation,
                               bool are_outputs_right) {
  return LayerMatcher(test, compiled, invocation, are_outputs_right).compare();
}

}  // namespace tosafuzz::triage
