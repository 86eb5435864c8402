#include "generators/layers/evaluation.h"

#include "oracle/oracle.h"

namespace tosafuzz::generators {

std::vector<tosa::Tensor> evaluate_layer(const frontends::Network& network, size_t index,
                                         const std::function<tosa::Tensor(frontends::TensorId)>& operand,
                                         frontends::Rounding rounding, kernels::Path path) {
  const auto [alone, origins] = part_of(network, {&index, 1});
  const tosa::Graph graph = lower(alone, rounding).graph;
  std::vector<tosa::Tensor> inputs;
  inputs.reserve(alone.inputs.size());
  for (const frontends::TensorId id : alone.inputs) inputs.push_back(operand(origins[id]));
  return value_or_throw(oracle::run(graph, inputs, path));
}

std::vector<tosa::Tensor> evaluate_layers(const frontends::Network& network, std::span<const tosa::Tensor> inputs,
                                          frontends::Rounding rounding) {
  std::vector<tosa::Tensor> values(network.tensors.size());
  for (size_t i = 0; i < inputs.size(); ++i) values[network.inputs[i]] = inputs[i];
  for (size_t index = 0; index < network.layers.size(); ++index) {
    const auto results = evaluate_layer(network, index, [&](frontends::TensorId id) { return values[id]; }, rounding);
    for (size_t i = 0; i < results.size(); ++i) values[network.layers[index].outputs[i]] = results[i];
  }
  return values;
}

}  // namespace tosafuzz::generators
