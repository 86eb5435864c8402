#pragma once

#include <functional>
#include <map>

#include "frontends/lowering.h"
#include "oracle/prepared.h"

// Networks on the oracle, one layer at a time. Values are as frontends::tosa_type_of() says. These throw the verdict.
namespace tosafuzz::generators {

/// Gives the value of an operand that is no constant, handle or state.
using OperandSource = std::function<tosa::Tensor(frontends::TensorId)>;

/// Lowers each layer once for each rounding, however often it is evaluated. The network must outlive this.
class LayerEvaluator {
 public:
  explicit LayerEvaluator(const frontends::Network& network) : network_(network) {}

  /// The layer starts from `state` and updates it. VAR_HANDLE gives no result.
  std::vector<tosa::Tensor> evaluate(size_t index, const OperandSource& operand, frontends::Rounding rounding,
                                     oracle::State& state, kernels::Path path = kernels::Path::kVector);

 private:
  struct LoweredLayer {
    tosa::Graph graph;
    std::vector<frontends::TensorId> operands;
    std::optional<oracle::Prepared> prepared;
    bool has_run = false;
  };

  const frontends::Network& network_;
  std::map<std::pair<size_t, frontends::Rounding>, LoweredLayer> layers_;
};

/// The values of the network's inputs, by tensor, with all others left empty.
std::vector<tosa::Tensor> values_of_inputs(const frontends::Network& network, std::span<const tosa::Tensor> inputs);

/// By tensor, and stacked if the inputs are. Constants, handles and state are left empty.
std::vector<tosa::Tensor> evaluate_layers(const frontends::Network& network, std::span<const tosa::Tensor> inputs,
                                          frontends::Rounding rounding);

}  // namespace tosafuzz::generators
