#include "targets/wrong_element.h"

#include <algorithm>

#include "oracle/bounds/acceptance.h"
#include "oracle/interpreter.h"

namespace tosafuzz::targets {

std::optional<WrongElement> first_wrong_element(const tosa::Graph& graph, std::span<const tosa::Tensor> inputs,
                                                std::span<const tosa::Tensor> outputs) {
  const std::vector<std::optional<oracle::Deviation>> deviations = oracle::deviations(graph, inputs, outputs);
  for (size_t k = 0; k < deviations.size(); ++k) {
    const std::optional<oracle::Deviation>& deviation = deviations[k];
    if (!deviation) continue;
    const oracle::Bounded right = oracle::Interpreter(graph.variables, {.bounds = true}).run(graph, inputs)[k];
    WrongElement wrong{k, deviation->first, right.value[deviation->first]};
    if (right.bounds && !right.bounds->is_unsigned) wrong.allowed = right.bounds->spans[wrong.index];
    return wrong;
  }
  return std::nullopt;
}

bool has_other_meaning(const Result<tosa::Graph>& made, const tosa::Graph& original,
                       std::span<const tosa::Tensor> inputs) {
  if (!made) return false;
  const Result<std::vector<tosa::Tensor>> outputs = oracle::run(*made, inputs, kernels::Path::kPlain, tosa::kNoLevel);
  if (!outputs) return outputs.error().kind() == ErrorKind::kUnpredictable;
  const auto has_type = [&](const tosa::Tensor& output, tosa::ValueId id) {
    return output.type() == original.type(id);
  };
  return !std::ranges::equal(*outputs, original.outputs, has_type) || first_wrong_element(original, inputs, *outputs);
}

}  // namespace tosafuzz::targets
