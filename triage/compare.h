#pragma once

#include <optional>
#include <span>
#include <string>

#include "tosa/tensor.h"

namespace tosafuzz::triage {

/// Nothing if the tensors are equal. Otherwise how many elements differ, and the first with both of its values.
std::optional<std::string> difference(const tosa::Tensor& expected, const tosa::Tensor& actual);

/// The same for the first output that differs, of as many on both sides.
std::optional<std::string> difference(std::span<const tosa::Tensor> expected, std::span<const tosa::Tensor> actual);

/// The same against a case's expected_K.npy files, where it has them.
std::optional<std::string> difference(std::span<const std::optional<tosa::Tensor>> stored,
                                      std::span<const tosa::Tensor> actual);

}  // namespace tosafuzz::triage
