#pragma once

#include <filesystem>

#include "tosa/graph.h"
#include "tosa/tensor.h"

namespace tosafuzz::tosa {

/// TOSA's integers have no sign, but the numbers in a file do. This says which numbers a tensor takes.
enum class Sign : uint8_t {
  kSigned,
  kUnsigned,
  kEither,    // Both readings of its bits.
  kSameBits,  // For a result: signed numbers, and the bits of unsigned ones of its own width.
};

/// For an input of this graph.
inline Sign sign_of(const Graph& graph, ValueId input) {
  return is_unsigned(graph, input) ? Sign::kEither : Sign::kSigned;
}

/// Reads a .npy file, an .npz file of one array, a .json file of nested lists or of Arm's suite, or raw little-endian
/// elements of the width they have in a .npy file. Every value must fit `type` exactly, whose open sizes the file
/// decides.
Tensor read_tensor(const std::filesystem::path& path, const TensorType& type, Sign sign = Sign::kSameBits);
Tensor parse_tensor(Bytes file, const std::filesystem::path& extension, const TensorType& type,
                    Sign sign = Sign::kSameBits);
Tensor tensor_of(formats::Array array, const TensorType& type, Sign sign = Sign::kSameBits);

/// The array in a file of one of those kinds, as it is stored. Raw bytes and flat lists get the type's shape.
formats::Array parse_array(Bytes file, const std::filesystem::path& extension, const TensorType& type, Sign sign);

/// Writes a .npy file with the element type that Arm's tools use.
void write_tensor(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace tosafuzz::tosa
