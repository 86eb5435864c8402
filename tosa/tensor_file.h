#pragma once

#include <filesystem>

#include "tosa/tensor.h"

namespace tosafuzz::tosa {

/// Reads a .npy file, or raw little-endian elements of the width they have there. Every value must fit `type`.
Tensor read_tensor(const std::filesystem::path& path, const TensorType& type);

/// Writes a .npy file with the element type that Arm's tools use.
void write_tensor(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace tosafuzz::tosa
