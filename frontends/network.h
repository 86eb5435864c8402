#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/tflite.h"
#include "tosa/tensor.h"
#include "tosafuzz/layers.h"

// Naming, cutting and converting the networks of tosafuzz/layers.h.
namespace tosafuzz::frontends {

/// "CONV_2D"
std::string name_of(const Layer& layer);

/// One line for each input and layer, and one for the outputs.
std::string describe(const Network& network);

struct Part {
  Network network;
  /// For each of its tensors, that of the whole.
  std::vector<TensorId> origins;
};

/// The layers with these indices, which must rise. What they take from others becomes an input. Their outputs are the
/// results that none of them reads, or that are outputs of the whole.
Part part_of(const Network& network, std::span<const size_t> layers);

/// How a TOSA graph holds the tensor at its ends: uint8 as the same bits, and int64 as int32. Throws kUnsupported.
tosa::TensorType tosa_type_of(const TensorInfo& tensor);
/// Between the tensor's own bytes and that form.
tosa::Tensor from_bytes(const TensorInfo& tensor, ByteView bytes);
Bytes to_bytes(NumberType type, const tosa::Tensor& value);

}  // namespace tosafuzz::frontends
