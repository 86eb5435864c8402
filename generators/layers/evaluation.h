#pragma once

#include <functional>

#include "frontends/lowering.h"
#include "kernels/path.h"

// Networks on the oracle, one layer at a time. Values are as frontends::tosa_type_of() says. These throw the verdict.
namespace tosafuzz::generators {

/// `operand` gives each that is no constant.
std::vector<tosa::Tensor> evaluate_layer(const frontends::Network& network, size_t index,
                                         const std::function<tosa::Tensor(frontends::TensorId)>& operand,
                                         frontends::Rounding rounding, kernels::Path path = kernels::Path::kVector);

/// By tensor. Constants are left empty.
std::vector<tosa::Tensor> evaluate_layers(const frontends::Network& network, std::span<const tosa::Tensor> inputs,
                                          frontends::Rounding rounding);

}  // namespace tosafuzz::generators
