#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/tflite.h"
#include "tosa/tensor.h"
#include "tosafuzz/layers.h"

// Naming, cutting and converting the networks of tosafuzz/layers.h.
namespace tosafuzz::frontends {

/// The custom layer for PyTorch's quantisation, which takes halves to even. Options::list has its least and greatest
/// result.
inline constexpr std::string_view kTorchQuantize = "quantize_per_tensor";

/// "CONV_2D"
std::string name_of(const Layer& layer);

inline bool is_handle(const TensorInfo& tensor) { return tensor.type == kResource; }
/// Whether layers hand the tensor to each other, so that it is no constant, handle or state.
inline bool is_flowing(const TensorInfo& tensor) {
  return !tensor.data && tensor.variable.empty() && !is_handle(tensor);
}
/// Whether the layer, or one that it calls, reads or writes what lasts from one invocation to the next.
bool has_state(const Network& network, const Layer& layer);

/// The name of the TOSA variable behind a handle or a tensor of state.
std::string variable_name(const TensorInfo& tensor);
/// A variable's value before anything is written to it: its zero point, as in TensorFlow Lite Micro.
Bytes initial_bytes(const TensorInfo& tensor);

/// One line for each input and layer, and one for the outputs. A subgraph follows its layer, indented.
std::string describe(const Network& network);

struct Part {
  Network network;
  /// For each of its tensors, that of the whole.
  std::vector<TensorId> origins;
};

/// The layers with these indices, which must rise. What they take from others becomes an input. Their outputs are the
/// results that none of them reads, or that are outputs of the whole. Handles and state are neither.
Part part_of(const Network& network, std::span<const size_t> layers);

/// How a TOSA graph holds the tensor at its ends: uint8 as the same bits, and int64 as int32. Throws kUnsupported.
tosa::TensorType tosa_type_of(const TensorInfo& tensor);
/// Between that form and the one inside a graph, where uint8 is held as int8, less 128. The change is its own inverse.
tosa::Tensor held(const TensorInfo& tensor, const tosa::Tensor& value);
/// Between the tensor's own bytes and the form at a graph's ends.
tosa::Tensor from_bytes(const TensorInfo& tensor, ByteView bytes);
Bytes to_bytes(NumberType type, const tosa::Tensor& value);

}  // namespace tosafuzz::frontends
