#pragma once

#include <filesystem>

#include "tosa/tensor.h"

namespace tosafuzz::tosa {

/// Reads a .npy file, a .json file of Arm's suite, or raw little-endian elements of the width they have in a .npy file.
/// Every value must fit `type`, whose open sizes the file decides.
Tensor read_tensor(const std::filesystem::path& path, const TensorType& type, bool is_unsigned = false);
Tensor parse_tensor(Bytes file, const std::filesystem::path& extension, const TensorType& type,
                    bool is_unsigned = false);
Tensor tensor_of(formats::Array array, const TensorType& type, bool is_unsigned = false);

/// Writes a .npy file with the element type that Arm's tools use.
void write_tensor(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace tosafuzz::tosa
