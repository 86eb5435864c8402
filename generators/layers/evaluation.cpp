#include "generators/layers/evaluation.h"

#include <utility>

#include "tosa/invocations.h"

namespace tosafuzz::generators {

std::vector<tosa::Tensor> LayerEvaluator::evaluate(size_t index, const OperandSource& operand,
                                                   frontends::Rounding rounding, oracle::State& state,
                                                   kernels::Path path) {
  auto found = layers_.find({index, rounding});
  if (found == layers_.end()) {
    const auto [alone, origins] = part_of(network_, {&index, 1});
    LoweredLayer made{lower(alone, rounding).graph};
    for (const frontends::TensorId id : alone.inputs) made.operands.push_back(origins[id]);
    found = layers_.emplace(std::pair(index, rounding), std::move(made)).first;
  }
  LoweredLayer& layer = found->second;
  std::vector<tosa::Tensor> inputs;
  inputs.reserve(layer.operands.size());
  for (const frontends::TensorId id : layer.operands) inputs.push_back(operand(id));
  // Preparing pays only for a layer that runs again.
  if (path == kernels::Path::kPlain || !std::exchange(layer.has_run, true)) {
    return value_or_throw(oracle::run(layer.graph, inputs, path, tosa::kLevel8K, 1, &state));
  }
  if (!layer.prepared) layer.prepared = value_or_throw(oracle::Prepared::make(layer.graph));
  return value_or_throw(layer.prepared->run(inputs, 1, &state));
}

std::vector<tosa::Tensor> values_of_inputs(const frontends::Network& network, std::span<const tosa::Tensor> inputs) {
  std::vector<tosa::Tensor> values(network.tensors.size());
  for (size_t i = 0; i < inputs.size(); ++i) values[network.inputs[i]] = inputs[i];
  return values;
}

std::vector<tosa::Tensor> evaluate_layers(const frontends::Network& network, std::span<const tosa::Tensor> inputs,
                                          frontends::Rounding rounding) {
  LayerEvaluator evaluator(network);
  oracle::State state;
  tosa::Graph ends;
  for (const frontends::TensorId id : network.inputs) {
    ends.inputs.push_back(ends.add_value({{}, tosa_type_of(network.tensors[id])}));
  }
  return invoke_all(ends, inputs, [&](std::span<const tosa::Tensor> own) {
    std::vector<tosa::Tensor> values = values_of_inputs(network, own);
    for (size_t index = 0; index < network.layers.size(); ++index) {
      const auto results =
          evaluator.evaluate(index, [&](frontends::TensorId id) { return values[id]; }, rounding, state);
      for (size_t i = 0; i < results.size(); ++i) values[network.layers[index].outputs[i]] = results[i];
    }
    return values;
  });
}

}  // namespace tosafuzz::generators
