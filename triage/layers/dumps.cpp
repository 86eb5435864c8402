#include "triage/layers/dumps.h"

#include <cmath>

#include "generators/layers/evaluation.h"
#include "tosa/floats.h"
#include "tosa/invocations.h"
#include "triage/layers/reducer.h"

namespace tosafuzz::triage {
namespace {

using Dumps = std::map<frontends::TensorId, tosa::Tensor>;

/// TensorFlow Lite does not say how far a float may be off. This is both the absolute and the relative tolerance.
constexpr double kFloatTolerance = 1e-4;

Distance tolerant_distance(const frontends::TensorInfo& info, const tosa::Tensor& right, const tosa::Tensor& dump) {
  if (info.type.kind != 'f') return distance_between(info, right, dump);
  Distance distance;
  for (int64_t i = 0; i < right.size(); ++i) {
    const double a = to_number(right.dtype(), right[i]);
    const double b = to_number(dump.dtype(), dump[i]);
    const bool is_close = std::isfinite(a) && std::fabs(a - b) <= kFloatTolerance * (1 + std::fabs(a));
    if (is_close || a == b || (std::isnan(a) && std::isnan(b))) continue;
    ++distance.differing;
    distance.largest = std::max(distance.largest, std::fabs(a - b));
  }
  return distance;
}

/// What each of the `wanted` tensors should be, if every layer reads the `dumps` in place of its own operands.
Dumps due_values(const TestCase& test, const frontends::Network& network, const Dumps& wanted, const Dumps& dumps,
                 frontends::Rounding rounding) {
  generators::LayerEvaluator evaluator(network);
  oracle::State state;
  const bool is_stack = is_stacked(test.graph, test.inputs);
  int64_t invocation = 0;
  const std::vector<tosa::Tensor> due = invoke_all(test.graph, test.inputs, [&](std::span<const tosa::Tensor> inputs) {
    std::vector<tosa::Tensor> values = generators::values_of_inputs(network, inputs);
    const auto operand = [&](frontends::TensorId id) {
      if (!dumps.contains(id)) return values[id];
      return is_stack ? tosa::invocation_of({&dumps.at(id), 1}, invocation).front() : dumps.at(id);
    };
    for (size_t index = 0; index < network.layers.size(); ++index) {
      const std::vector<tosa::Tensor> results = evaluator.evaluate(index, operand, rounding, state);
      for (size_t i = 0; i < results.size(); ++i) values[network.layers[index].outputs[i]] = results[i];
    }
    ++invocation;
    std::vector<tosa::Tensor> own;
    for (const auto& each : wanted) own.push_back(values[each.first]);
    return own;
  });
  Dumps found;
  for (const auto& each : wanted) found.emplace(each.first, due[found.size()]);
  return found;
}

std::vector<size_t> unseen_before(const frontends::Network& network, size_t index, const Dumps& dumps) {
  std::set<frontends::TensorId> open(network.layers[index].inputs.begin(), network.layers[index].inputs.end());
  std::vector<size_t> unseen;
  while (index-- > 0) {
    const frontends::Layer& layer = network.layers[index];
    const auto is_open = [&](frontends::TensorId id) {
      return open.contains(id) && !dumps.contains(id) && is_flowing(network.tensors[id]);
    };
    if (std::ranges::none_of(layer.outputs, is_open)) continue;
    unseen.insert(unseen.begin(), index);
    open.insert(layer.inputs.begin(), layer.inputs.end());
  }
  return unseen;
}

}  // namespace

std::vector<DumpRow> compare_dumps(const TestCase& test, const Dumps& dumps) {
  const frontends::Network network = network_in(test);
  const frontends::Rounding usual = test.source.rounding;
  const Dumps right = due_values(test, network, dumps, {}, usual);
  std::map<frontends::Rounding, Dumps> due;
  for (const frontends::Rounding rounding : frontends::kRoundings) {
    // A wrong dump may make a later layer unpredictable, and not every rounding has every layer.
    if (auto values = attempt([&] { return due_values(test, network, dumps, dumps, rounding); })) {
      due[rounding] = std::move(*values);
    }
  }
  due.try_emplace(usual, right);

  std::vector<DumpRow> rows;
  const auto add_row = [&](frontends::TensorId id, std::optional<size_t> layer) {
    if (!dumps.contains(id)) return;
    const frontends::TensorInfo& info = network.tensors[id];
    const auto distance = [&](const Dumps& values) { return tolerant_distance(info, values.at(id), dumps.at(id)); };
    DumpRow row{layer,           layer ? name_of(network.layers[*layer]) : "input",
                info.name,       dumps.at(id).size(),
                distance(right), distance(due[usual])};
    for (const auto& [rounding, values] : due) {
      if (row.own.differing > 0 && !row.other_rounding && distance(values).differing == 0) {
        row.other_rounding = rounding;
      }
    }
    if (layer) row.unseen = unseen_before(network, *layer, dumps);
    row.id = id;
    rows.push_back(std::move(row));
  };
  for (const frontends::TensorId id : network.inputs) add_row(id, std::nullopt);
  for (size_t index = 0; index < network.layers.size(); ++index) {
    for (const frontends::TensorId id : network.layers[index].outputs) add_row(id, index);
  }
  return rows;
}

}  // namespace tosafuzz::triage
