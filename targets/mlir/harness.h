#pragma once

#include <span>
#include <string>

#include "tosa/graph.h"

// The code that feeds inputs to a lowered graph, and returns its outputs. It is written in the LLVM dialect and added
// after the passes have run, so that no pass can break it.
namespace tosafuzz::targets::mlir {

/// The types of a graph's inputs and outputs.
struct Ends {
  explicit Ends(const tosa::Graph& graph);

  std::vector<tosa::TensorType> inputs;
  std::vector<tosa::TensorType> outputs;
};

/// Prints the function `entry`, which calls `main` for each message as targets/process.h describes them.
std::string print_harness(const Ends& ends);

Bytes request_for(std::span<const tosa::Tensor> inputs);
/// Splits an answer into tensors of these types. Returns nothing if its size does not match them.
std::optional<std::vector<tosa::Tensor>> outputs_in(ByteView answer, std::span<const tosa::TensorType> types);

/// Makes a tensor of elements in memory whose bits beyond the type's own are undefined.
tosa::Tensor tensor_in_memory(const tosa::TensorType& type, ByteView bytes);

}  // namespace tosafuzz::targets::mlir
