#pragma once

#include <map>
#include <span>
#include <vector>

#include "formats/error.h"
#include "kernels/path.h"
#include "tosa/graph.h"

// What a graph means, as the TOSA 1.0.2 specification says it.
namespace tosafuzz::oracle {

using kernels::Path;

/// The values of variables, by name, between one invocation and the next. One that is missing has its initial value.
using State = std::map<std::string, tosa::Tensor>;

/// Verifies the graph and computes its outputs. An error is the verdict: kInvalid, kUnpredictable or kUnsupported; or
/// kBadInput if the inputs do not fit the graph. A float is each operator's float64 result, rounded to nearest; see
/// bounds/acceptance.h for what else is right. Large convolutions are shared among `threads`. Stacked inputs give
/// stacked outputs. The run starts from `state` and updates it, if that is not null.
Result<std::vector<tosa::Tensor>> run(const tosa::Graph& graph, std::span<const tosa::Tensor> inputs,
                                      Path path = Path::kVector, const tosa::Level& level = tosa::kLevel8K,
                                      int threads = 1, State* state = nullptr);

/// The result of one simple node that the verifier accepts, given the values of its operands.
Result<tosa::Tensor> evaluate(const tosa::Node& node, std::span<const tosa::Tensor* const> operands,
                              const tosa::TensorType& result, Path path = Path::kVector);

}  // namespace tosafuzz::oracle
