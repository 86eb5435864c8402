#pragma once

#include <memory>

#include "tosa/tensor.h"

// Between tensors and the bytes of a .tosa file: row-major, little-endian, int4 two to a byte with the first in the low
// half, int48 in six bytes.
namespace tosafuzz::tosa {

int64_t packed_size(const TensorType& type);

/// Writes packed_size() bytes.
void pack(const Tensor& tensor, uint8_t* destination);
Bytes pack(const Tensor& tensor);

/// Trailing bytes are ignored, since writers pad; too few are kBadInput. If `owner` keeps `bytes` alive, the tensor
/// views them in place wherever it can.
Tensor unpack(TensorType type, ByteView bytes, const std::shared_ptr<const void>& owner = nullptr);

}  // namespace tosafuzz::tosa
